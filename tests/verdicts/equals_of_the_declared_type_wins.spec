// result: conflicts
// refuted: commutativity setExact setExact
@init
type Hint = int;
@variables
var hint: Hint;
var exact: int;
@equals Hint @as true;
@equals int @as @this == @other;
@operations
procedure setHint(n: int) modifies hint; ensures hint == n;
procedure setExact(n: int) modifies exact; ensures exact == n;
