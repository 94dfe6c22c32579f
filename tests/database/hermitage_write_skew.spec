// Hermitage's G2-item: two calls read two rows, and each writes another of them.
// read_committed: take take
// repeatable_read: take take
@import Table;
@variables var value: Table bool int;
@invariant value[true] + value[false] >= 0;
@operations
procedure take(side: bool) requires value[true] + value[false] > 0; { value[side] := value[side] - 1; }
