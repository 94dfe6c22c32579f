// The one counterexample must hold a value of every shape.
@init
const EXACT, HUGE: int;
const HALF, THIRD: real;
function f(n: int): int;
axiom EXACT == 9007199254740992 && HUGE == -EXACT - 1 && HALF == 0.5 && THIRD == 1 / 3;
@variables
var grid: [int, bool]int;
var rows: [int][int]int;
var bag: <a>[a]bool;
var fine: bool;
@equals [int, bool]int @as @this == @other;
@equals [int][int]int @as @this == @other;
@equals <a>[a]bool @as @this == @other;
@invariant
fine;
@operations
procedure fail()
    modifies fine;
    requires grid[1, true] == 2 && grid[1, false] == 0 && rows[1][2] == 3 && bag[4];
    requires f(5) == 6 && f(6) == 7;
    ensures !fine;
