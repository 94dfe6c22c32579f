// A version column is no guard if some call lowers it. The race takes three calls.
// read_committed: edit undo
// repeatable_read:
@import Table;
@init type Id;
@variables var text, version: Table Id int;
@operations
procedure edit(page: Id)
    let seen = version[page];
    let draft = text[page];
    requires {:locked} version[page] == seen;
{ version[page] := version[page] + 1; text[page] := draft + 1; }
procedure undo(page: Id) { version[page] := version[page] - 1; }
