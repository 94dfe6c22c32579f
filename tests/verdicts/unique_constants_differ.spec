// result: conflicts
// refuted: commutativity north elsewhere; commutativity south elsewhere
@init
type Gate;
const unique NORTH, SOUTH: Gate;
const SOME: Gate;
@variables
var code: [Gate]int;
@equals [Gate]int @as @this == @other;
@operations
procedure north() modifies code; ensures code == old(code)[NORTH := 1];
procedure south() modifies code; ensures code == old(code)[SOUTH := 2];
procedure elsewhere() modifies code; ensures code == old(code)[SOME := 3];
