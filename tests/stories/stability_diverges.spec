// result: conflicts
// refuted: stability assign assign; commutativity assign assign
@variables
var desk: int;
@operations
procedure assign(n: int) modifies desk; requires desk == 0; ensures desk == n;
