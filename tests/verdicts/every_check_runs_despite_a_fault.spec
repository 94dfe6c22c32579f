// result: faulty
// refuted: safety set; commutativity set set
@variables
var n: int;
@invariant
n >= 0;
@operations
procedure set(to: int) modifies n; ensures n == to;
