// result: safe
// refuted: nothing
// The two keys are written differently, and are one map.
@init
type Right;
const READ, WRITE: Right;
const NONE: [Right]bool;
@variables
var granted: [[Right]bool]bool;
var agrees: bool;
@equals [[Right]bool]bool @as @this == @other;
@invariant
agrees;
@operations
procedure compare()
    modifies agrees;
    ensures agrees == (granted[NONE[READ := true][WRITE := true]] == granted[NONE[WRITE := true][READ := true]]);
