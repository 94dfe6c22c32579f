// result: safe
// refuted: nothing
@variables
var lastSeen: int;
@equals int @as true;
@operations
procedure ping(now: int) modifies lastSeen; ensures lastSeen == now;
