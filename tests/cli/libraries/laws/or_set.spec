// All updates commute. A removal forgets the element, but a concurrent or later addition wins.
@import OrSet;

@init
type Item;
type Tag;

@variables
var s: OrSet Item Tag;
var lawful: bool;

@invariant
lawful;

@operations

procedure put(e: Item, {:fresh} tag: Tag)
    modifies s;
    requires orCanAdd(s, e, tag);
    ensures s == orAdd(old(s), e, tag);

procedure take(e: Item, seen: [Tag]bool)
    modifies s;
    requires orCanRemove(s, e, seen);
    requires {:origin} orSeesAll(s, e, seen);
    ensures s == orRemove(old(s), e, seen);

procedure laws(s0: OrSet Item Tag, e: Item, tag: Tag, seen: [Tag]bool)
    modifies lawful;
    requires orCanAdd(s0, e, tag) && orCanRemove(s0, e, seen) && orSeesAll(s0, e, seen);
    ensures
        lawful
            == (
                !orContains(orRemove(s0, e, seen), e)
                && orContains(orRemove(orAdd(s0, e, tag), e, seen), e)
                && orContains(orAdd(orRemove(s0, e, seen), e, tag), e)
            );
