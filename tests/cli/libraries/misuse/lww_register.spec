// Without `{:replica}`, two writes can tie.
// refuted: commutativity write write
@import LwwRegister;

@variables
var r: LwwRegister;

@operations

procedure write(x: int, time: int, writer: int)
    modifies r;
    ensures r == lwwWrite(old(r), x, time, writer);
