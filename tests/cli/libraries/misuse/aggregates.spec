// A row that is inserted twice is counted once.
// refuted: safety insert
@import Aggregates, Table;

@init
type Key;

@variables
var rows: Table Key bool;
var size: int;

@invariant
countOf(rows) == size;

@operations

procedure insert(k: Key)
    modifies rows, size;
    ensures rows == old(rows)[k := true] && size == old(size) + 1;
