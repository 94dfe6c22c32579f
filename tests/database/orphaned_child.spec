// A parent goes while a child is added.
// read_committed: attach remove
// repeatable_read: attach remove
@import Table, Option;
@init type Folder; type File;
@variables var live: Table Folder bool; var folder: Table File (Option Folder);
@invariant forall f: File :: folder[f] is Some ==> live[folder[f]->value];
@operations
procedure attach({:fresh} f: File, d: Folder) requires live[d]; { folder[f] := Some(d); }
procedure remove(d: Folder)
    requires forall f: File :: folder[f] != Some(d);
{ live[d] := false; }
