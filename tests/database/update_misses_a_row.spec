// An update of many rows does not see one that begins to match.
// read_committed: archive start
// repeatable_read: archive start
@import Table;
@init type Id;
@variables var stage: Table Id int; var closed: bool;
@invariant closed ==> (forall id: Id :: stage[id] != 1);
@operations
procedure archive() { closed := true; stage := (lambda id: Id :: if stage[id] == 1 then 2 else stage[id]); }
procedure start(id: Id) requires !closed; { stage[id] := 1; }
