// result: faulty
// refuted: equals
@variables
var level: int;
@equals int @as @this mod 2 == @other mod 2;
@invariant
level >= 0;
@operations
procedure fill() modifies level; ensures level == old(level) + 1;
