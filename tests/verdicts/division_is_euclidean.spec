// result: safe
// refuted: nothing
@variables
var slot: int;
@invariant
0 <= slot && slot < 3;
-7 div 2 == -4 && -7 mod 2 == 1 && 7 div -2 == -3 && 7 mod -2 == 1 && int(-0.5) == -1;
@operations
procedure turn(by: int) modifies slot; ensures slot == (old(slot) + by) mod 3;
