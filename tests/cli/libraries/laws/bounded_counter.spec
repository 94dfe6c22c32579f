// All updates commute, and the value follows them and is never negative.
@import BoundedCounter;

@init
type Site;

@variables
var c: BoundedCounter Site;
var net: int;

@invariant
boundedIsValid(c);
boundedValue(c) == net;
net >= 0;

@operations

procedure up(r: Site)
    modifies c, net;
    ensures c == boundedIncrement(old(c), r, 1) && net == old(net) + 1;

procedure down({:replica} r: Site, n: int)
    modifies c, net;
    requires boundedCanSpend(c, r, n);
    ensures c == boundedDecrement(old(c), r, n) && net == old(net) - n;

procedure give({:replica} r: Site, to: Site, n: int)
    modifies c;
    requires boundedCanSpend(c, r, n);
    ensures c == boundedTransfer(old(c), r, to, n);
