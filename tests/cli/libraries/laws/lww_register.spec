// Writes commute. The later time wins, and in a tie the higher writer.
@import LwwRegister;

@variables
var r: LwwRegister;
var lawful: bool;

@invariant
lawful;

@operations

procedure write(x: int, time: int, {:replica} writer: int)
    modifies r;
    ensures r == lwwWrite(old(r), x, time, writer);

procedure laws(new: LwwRegister, x: int, y: int)
    modifies lawful;
    requires lwwIsNew(new);
    ensures
        lawful
            == (
                lwwRead(lwwWrite(lwwWrite(new, x, 2, 1), y, 1, 2)) == x
                && lwwRead(lwwWrite(lwwWrite(new, x, 1, 1), y, 1, 2)) == y
            );
