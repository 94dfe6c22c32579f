// Writes commute, and the greater value wins.
@import MaxRegister;

@variables
var r: MaxRegister;
var lawful: bool;

@invariant
lawful;

@operations

procedure write(x: int)
    modifies r;
    ensures r == maxWrite(old(r), x);

procedure laws(low: int, high: int)
    modifies lawful;
    requires low <= high;
    ensures lawful == (maxWrite(low, high) == high && maxWrite(high, low) == high);
