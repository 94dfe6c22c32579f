// result: safe
// refuted: nothing
@variables
var bag: <a>[a]bool;
@equals <a>[a]bool @as @this == @other;
@operations
procedure clear() modifies bag; ensures forall <a> x: a :: !bag[x];
