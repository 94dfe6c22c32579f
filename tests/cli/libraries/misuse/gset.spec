// That an element is absent is not stable.
// refuted: stability claim claim
@import Gset;

@init
type Item;

@variables
var s: Gset;

@operations

procedure claim(e: Item)
    modifies s;
    requires !gsetContains(e, s);
    ensures gsetAdd(e, s, old(s));
