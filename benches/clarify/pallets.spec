@init
type Depot;

@variables
var pallets: [Depot]int;

@equals [Depot]int @as @this == @other;

@invariant
forall d: Depot :: pallets[d] >= 0;

@operations

procedure receive(d: Depot, n: int)
    modifies pallets;
    requires n > 0;
    ensures pallets == old(pallets)[d := old(pallets)[d] + n];

procedure ship(from: Depot, to: Depot, n: int)
    modifies pallets;
    requires n > 0 && pallets[from] >= n;
    ensures pallets == old(pallets[from := pallets[from] - n][to := pallets[to] + n]);
