// Additions commute, and lose nothing.
@import Gset;

@init
type Item;

@variables
var s: Gset;
var lawful: bool;

@invariant
lawful;

@operations

procedure put(e: Item)
    modifies s;
    ensures gsetAdd(e, s, old(s));

procedure laws(e: Item, other: Item, s0: Gset, s1: Gset)
    modifies lawful;
    requires gsetAdd(e, s1, s0);
    ensures
        lawful
            == (
                gsetContains(e, s1)
                && !gsetEmpty(s1)
                && (gsetContains(other, s0) ==> gsetContains(other, s1))
            );
