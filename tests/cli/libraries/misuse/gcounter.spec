// An upper bound on the value is not stable.
// refuted: stability click click
@import Gcounter;

@variables
var clicks: Gcounter;

@invariant
value(clicks) <= 1;

@operations

procedure click(r: int)
    modifies clicks;
    requires value(clicks) < 1;
    ensures inc(clicks, old(clicks), r);
