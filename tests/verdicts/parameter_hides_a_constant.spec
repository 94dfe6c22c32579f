// result: faulty
// refuted: safety add
@init
const step: int;
axiom step == 1;
@variables
var n: int;
@invariant
n >= 0;
@operations
procedure add(step: int) modifies n; ensures n == old(n) + step;
procedure next() modifies n; ensures n == old(n) + step;
