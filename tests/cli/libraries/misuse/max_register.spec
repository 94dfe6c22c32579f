// A reset does not commute with a write.
// refuted: commutativity write reset
@import MaxRegister;

@variables
var r: MaxRegister;

@operations

procedure write(x: int)
    modifies r;
    ensures r == maxWrite(old(r), x);

procedure reset()
    modifies r;
    ensures r == 0;
