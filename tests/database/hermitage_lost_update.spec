// Hermitage's P4: two calls read a row, and write it from what they have read.
// read_committed: add add
// repeatable_read:
@import Table;
@init type Id;
@variables var value: Table Id int;
@operations
procedure add(id: Id) let seen = value[id]; { value[id] := seen + 1; }
