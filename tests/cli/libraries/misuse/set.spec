// An addition and a removal of one element do not commute.
// refuted: commutativity put take
@import Set;

@init
type Item;

@variables
var s: Set;

@operations

procedure put(e: Item)
    modifies s;
    ensures setAdd(e, s, old(s));

procedure take(e: Item)
    modifies s;
    ensures setRemove(e, s, old(s));
