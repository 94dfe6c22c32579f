// Additions commute, and so do removals. The later of the two decides.
@import Set;

@init
type Item;

@variables
var growing: Set;
var shrinking: Set;
var lawful: bool;

@invariant
lawful;

@operations

procedure put(e: Item)
    modifies growing;
    ensures setAdd(e, growing, old(growing));

procedure take(e: Item)
    modifies shrinking;
    ensures setRemove(e, shrinking, old(shrinking));

procedure laws(e: Item, s0: Set, s1: Set, s2: Set)
    modifies lawful;
    requires setAdd(e, s1, s0) && setRemove(e, s2, s1);
    ensures lawful == (setIn(e, s1) && !setIn(e, s2) && setIn(7, s2) == setIn(7, s0));
