// The set never forgets, so a removal does not take an element out.
// refuted: safety ban
@import AddWinsSet;

@init
type Item;

@variables
var s: AddWinsSet;
var banned: bool;

@invariant
banned ==> (forall e: Item :: !inSet(e, s));

@operations

procedure ban(e: Item)
    modifies s, banned;
    requires (forall other: Item :: inSet(other, s) ==> other == e);
    ensures remove(e, s, old(s)) && banned;
