// result: faulty
// refuted: equals
@variables
var version: int;
@equals int @as @this <= @other;
@operations
procedure bump() modifies version; ensures version == old(version) + 1;
