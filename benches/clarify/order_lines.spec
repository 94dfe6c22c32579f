@init
type Product;

@variables
var quantity: [Product]int;

@equals [Product]int @as @this == @other;

@invariant
forall p: Product :: quantity[p] >= 0;

@operations

procedure order(p: Product, n: int)
    modifies quantity;
    requires n > 0;
    ensures quantity == old(quantity)[p := n];

procedure cancel(p: Product)
    modifies quantity;
    ensures quantity == old(quantity)[p := 0];
