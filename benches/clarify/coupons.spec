@init
type Basket;

@variables
var due: [Basket]int;

@equals [Basket]int @as @this == @other;

@invariant
forall b: Basket :: due[b] >= 0;

@operations

procedure add(b: Basket, price: int)
    modifies due;
    requires price > 0;
    ensures due == old(due)[b := old(due)[b] + price];

procedure redeem(b: Basket, worth: int)
    modifies due;
    requires worth > 0;
    ensures due == old(due)[b := if worth > old(due)[b] then 0 else old(due)[b] - worth];
