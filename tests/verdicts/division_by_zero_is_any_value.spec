// result: faulty
// refuted: safety reset
@variables
var share: int;
@invariant
share >= 0;
@operations
procedure reset() modifies share; ensures share == 1 div 0;
