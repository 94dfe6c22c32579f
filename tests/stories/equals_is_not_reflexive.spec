// result: faulty
// refuted: equals
@variables
var version: int;
@equals int @as @this == @other && @this != 0;
@operations
procedure look();
