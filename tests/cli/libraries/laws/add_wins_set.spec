// All updates commute, and an addition wins over a removal.
@import AddWinsSet;

@init
type Item;

@variables
var s: AddWinsSet;
var lawful: bool;

@invariant
lawful;

@operations

procedure put(e: Item)
    modifies s;
    ensures add(e, s, old(s));

procedure take(e: Item)
    modifies s;
    ensures remove(e, s, old(s));

procedure laws(e: Item, s0: AddWinsSet, s1: AddWinsSet, s2: AddWinsSet)
    modifies lawful;
    requires add(e, s1, s0) && remove(e, s2, s1);
    ensures lawful == (inSet(e, s2) && !isEmptySet(s2));
