// A lower bound on the value is not stable, even for different replicas.
// refuted: stability down down
@import PnCounter;

@init
type Site;

@variables
var c: PnCounter Site;

@invariant
pnValue(c) >= 0;

@operations

procedure down({:replica} r: Site)
    modifies c;
    requires pnValue(c) > 0;
    ensures c == pnDecrement(old(c), r, 1);
