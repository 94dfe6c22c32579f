// Hermitage's G2: two calls find no row that matches, and each inserts one.
// read_committed: insert insert
// repeatable_read: insert insert
@import Table, Option;
@init type Id;
@variables var value: Table Id (Option int);
@operations
procedure insert({:fresh} id: Id)
    requires forall other: Id :: value[other] is Some ==> value[other]->value mod 3 != 0;
{ value[id] := Some(30); }
