// result: faulty
// refuted: safety next
@variables
var serial: int;
@invariant
serial <= 18446744073709551616;
@operations
procedure next() modifies serial; ensures serial == old(serial) + 1;
