// result: faulty
// refuted: equals
@variables
var degrees: int;
@equals int @as @this - @other <= 1 && @other - @this <= 1;
@operations
procedure warm() modifies degrees; ensures degrees == old(degrees) + 1;
