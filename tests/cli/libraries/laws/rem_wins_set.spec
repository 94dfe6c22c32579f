// All updates commute, and a removal wins over an addition.
@import RemWinsSet;

@init
type Item;

@variables
var s: RemWinsSet;
var lawful: bool;

@invariant
lawful;

@operations

procedure put(e: Item)
    modifies s;
    ensures remWinsSetAdd(e, s, old(s));

procedure take(e: Item)
    modifies s;
    ensures remWinsSetRemove(e, s, old(s));

procedure laws(e: Item, s0: RemWinsSet, s1: RemWinsSet, s2: RemWinsSet)
    modifies lawful;
    requires remWinsSetRemove(e, s1, s0) && remWinsSetAdd(e, s2, s1);
    ensures lawful == (!remWinsSetIn(e, s2));
