// A version column that every writer raises.
// read_committed:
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
procedure clear(page: Id) { version[page] := version[page] + 1; text[page] := 0; }
