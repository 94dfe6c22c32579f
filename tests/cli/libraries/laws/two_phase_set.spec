// All updates commute, and a removal wins for good.
@import TwoPhaseSet;

@init
type Item;

@variables
var s: TwoPhaseSet Item;
var lawful: bool;

@invariant
lawful;

@operations

procedure put(e: Item)
    modifies s;
    ensures s == twoPhaseAdd(old(s), e);

procedure take(e: Item)
    modifies s;
    requires twoPhaseWasAdded(s, e);
    ensures s == twoPhaseRemove(old(s), e);

procedure laws(e: Item, new: TwoPhaseSet Item, any: TwoPhaseSet Item)
    modifies lawful;
    requires twoPhaseIsNew(new);
    ensures
        lawful
            == (
                twoPhaseContains(twoPhaseAdd(new, e), e)
                && !twoPhaseContains(twoPhaseAdd(twoPhaseRemove(any, e), e), e)
            );
