// Names are text in the SQL.
// read_committed: drop' drop'
// repeatable_read:
@import Table;
@init type select; const unique it's: select;
@variables var order', user: Table select int;
@invariant order'[it's] >= 0;
@operations
procedure drop'(from: select) requires order'[from] > 0; { order'[from] := order'[from] - 1; user[from] := 1; }
