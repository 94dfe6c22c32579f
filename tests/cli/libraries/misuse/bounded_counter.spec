// Without `{:replica}`, two calls can spend one share.
// refuted: stability down down
@import BoundedCounter;

@init
type Site;

@variables
var c: BoundedCounter Site;

@invariant
boundedIsValid(c);

@operations

procedure down(r: Site, n: int)
    modifies c;
    requires boundedCanSpend(c, r, n);
    ensures c == boundedDecrement(old(c), r, n);
