// result: safe
@init
function triangle(n: int): int { if n <= 0 then 0 else n + triangle(n - 1) }
@variables
var pins: int;
@invariant
pins == 10;
@operations
procedure reset() modifies pins; ensures pins == triangle(4);
