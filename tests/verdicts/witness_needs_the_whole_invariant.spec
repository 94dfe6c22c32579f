// result: faulty
// refuted: absurdity rare; opposition rare rare; opposition rare common
// Only the chain through `b` and `c` rules out `a > 5`.
@variables
var a: int;
var b: int;
var c: int;
@invariant
a <= b;
b <= c;
c <= 5;
@operations
procedure rare() requires a > 5;
procedure common() requires a > 4;
