// Hermitage's G0: two calls write the same two rows.
// read_committed:
// repeatable_read:
@import Table;
@init type Id;
@variables var left, right: int;
@invariant left == right;
@operations
procedure set(n: int) { left := n; right := n; }
