// result: faulty
// refuted: safety four
@init
function isEven(n: int): bool { if n <= 0 then true else isOdd(n - 1) }
function isOdd(n: int): bool { if n <= 0 then false else isEven(n - 1) }
@variables
var a: bool;
var b: bool;
@invariant
a && b;
@operations
procedure three() modifies a; ensures a == isOdd(3);
procedure four() modifies b; ensures b == isOdd(4);
