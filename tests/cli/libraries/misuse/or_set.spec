// A removal of the tags that each replica finds, not of those that its caller saw, diverges.
// refuted: commutativity put take
@import OrSet;

@init
type Item;
type Tag;

@variables
var s: OrSet Item Tag;

@operations

procedure put(e: Item, {:fresh} tag: Tag)
    modifies s;
    requires orCanAdd(s, e, tag);
    ensures s == orAdd(old(s), e, tag);

procedure take(e: Item)
    modifies s;
    ensures s == old(orRemove(s, e, s[OrAdded][e]));
