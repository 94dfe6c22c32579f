// Increments commute, and each adds one to the value.
@import Gcounter;

@variables
var clicks: Gcounter;
var tally: int;

@invariant
value(clicks) == tally;

@operations

procedure click(r: int)
    modifies clicks, tally;
    requires 0 <= r && r < replicas;
    ensures inc(clicks, old(clicks), r) && tally == old(tally) + 1;
