// Hermitage's G-single: a report reads one row before a transfer, and one after.
// read_committed: move report
// repeatable_read:
@import Table;
@init type Id;
@variables var value: Table Id int;
@operations
procedure move(from: Id, to: Id) { value[from] := value[from] - 2; value[to] := value[to] + 2; }
procedure report(one: Id, other: Id) let first = value[one]; let second = value[other]; { }
