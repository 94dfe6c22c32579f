// The life of an order: it is created, filled and placed, and then either cancelled or shipped.

@init
type Order;
type Product;
type Stage;
const unique UNUSED, DRAFT, PLACED, CANCELLED, SHIPPED: Stage;

@variables
var stage: [Order]Stage;
var quantity: [Order, Product]int;

@equals [Order]Stage @as @this == @other;
@equals [Order, Product]int @as @this == @other;

@invariant forall o: Order, p: Product :: quantity[o, p] >= 0;

@start forall o: Order :: stage[o] == UNUSED;
    forall o: Order, p: Product :: quantity[o, p] == 0;

@operations

procedure create(order: Order)
    modifies stage;
    requires stage[order] == UNUSED;
    ensures stage == old(stage)[order := DRAFT];

procedure addItem(order: Order, product: Product, count: int)
    modifies quantity;
    requires stage[order] == DRAFT && count > 0;
    ensures quantity == old(quantity)[order, product := old(quantity)[order, product] + count];

procedure place(order: Order)
    modifies stage;
    requires stage[order] == DRAFT && (exists p: Product :: quantity[order, p] > 0);
    ensures stage == old(stage)[order := PLACED];

procedure cancel(order: Order)
    modifies stage;
    requires stage[order] == PLACED;
    ensures stage == old(stage)[order := CANCELLED];

procedure ship(order: Order)
    modifies stage;
    requires stage[order] == PLACED;
    ensures stage == old(stage)[order := SHIPPED];
