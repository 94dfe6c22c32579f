// That an element is present is not stable.
// refuted: stability take take
@import RemWinsSet;

@init
type Item;

@variables
var s: RemWinsSet;

@operations

procedure take(e: Item)
    modifies s;
    requires remWinsSetIn(e, s);
    ensures remWinsSetRemove(e, s, old(s));
