// That an element is present is not stable.
// refuted: stability take take
@import TwoPhaseSet;

@init
type Item;

@variables
var s: TwoPhaseSet Item;

@operations

procedure take(e: Item)
    modifies s;
    requires twoPhaseContains(s, e);
    ensures s == twoPhaseRemove(old(s), e);
