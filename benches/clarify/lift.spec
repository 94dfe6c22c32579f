@init
const LIMIT: int;
axiom LIMIT > 0;

@variables
var riders: int;

@invariant
0 <= riders && riders <= LIMIT;

@operations

procedure board(n: int)
    modifies riders;
    requires n > 0 && riders + n < LIMIT;
    ensures riders == old(riders) + n;

procedure alight(n: int)
    modifies riders;
    requires n > 0 && n <= riders;
    ensures riders == old(riders) - n;
