// result: conflicts
// refuted: commutativity allow forbid
// The two keys are written differently, and are one map.
@init
type Right;
const READ, WRITE: Right;
const NONE: [Right]bool;
@variables
var allowed: [[Right]bool]bool;
@equals [[Right]bool]bool @as @this == @other;
@operations
procedure allow() modifies allowed; ensures allowed == old(allowed)[NONE[READ := true][WRITE := true] := true];
procedure forbid() modifies allowed; ensures allowed == old(allowed)[NONE[WRITE := true][READ := true] := false];
