// result: faulty
// refuted: safety load
@init
type Lift;
function inRange(kilos: int): bool { 0 <= kilos && kilos <= 3 }
@variables
var weight: [Lift]int;
@equals [Lift]int @as @this == @other;
@invariant
forall l: Lift :: inRange(weight[l]);
@start
forall l: Lift :: weight[l] == 0;
@operations
procedure load(lift: Lift)
    modifies weight;
    ensures weight == old(weight)[lift := old(weight)[lift] + 2];
