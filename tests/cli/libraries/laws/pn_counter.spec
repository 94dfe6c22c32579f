// All updates commute, and the value follows them.
@import PnCounter;

@init
type Site;

@variables
var c: PnCounter Site;
var net: int;
var lawful: bool;

@invariant
pnValue(c) == net;
lawful;

@operations

procedure up(r: Site, n: int)
    modifies c, net;
    ensures c == pnIncrement(old(c), r, n) && net == old(net) + n;

procedure down(r: Site, n: int)
    modifies c, net;
    ensures c == pnDecrement(old(c), r, n) && net == old(net) - n;

procedure laws(new: PnCounter Site)
    modifies lawful;
    requires pnIsNew(new);
    ensures lawful == (pnValue(new) == 0);
