// Writes commute. A write replaces what it has seen, and concurrent writes both remain.
@import MvRegister;

@init
type Text;
type Tag;

@variables
var r: MvRegister Text Tag;
var lawful: bool;

@invariant
lawful;

@operations

procedure write(x: Text, {:fresh} tag: Tag, seen: [Tag]bool)
    modifies r;
    requires mvCanWrite(r, tag, seen);
    requires {:origin} mvSeesAll(r, seen);
    ensures r == mvWrite(old(r), x, tag, seen);

procedure laws(r0: MvRegister Text Tag, x: Text, y: Text, a: Tag, b: Tag, seen: [Tag]bool)
    modifies lawful;
    requires x != y && a != b && mvSeesAll(r0, seen);
    requires mvCanWrite(r0, a, seen) && mvCanWrite(r0, b, seen);
    ensures
        lawful
            == (
                !mvHolds(mvWrite(r0, x, a, seen), y)
                && mvHolds(mvWrite(mvWrite(r0, x, a, seen), y, b, seen), x)
                && mvHolds(mvWrite(mvWrite(r0, x, a, seen), y, b, seen), y)
            );
