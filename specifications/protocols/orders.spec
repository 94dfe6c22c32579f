// The life of an order: it is created, filled and placed, and then either cancelled or shipped.

@init
type Order;
type Product;
datatype Stage { UNUSED, DRAFT, PLACED, CANCELLED, SHIPPED }

@variables
var stage: [Order]Stage;
var quantity: [Order, Product]int;

@equals [Order]Stage @as @this == @other;
@equals [Order, Product]int @as @this == @other;

@invariant
forall o: Order, p: Product :: quantity[o, p] >= 0;

@start
forall o: Order :: stage[o] == UNUSED;
forall o: Order, p: Product :: quantity[o, p] == 0;

@operations

procedure create(order: Order)
    requires stage[order] == UNUSED;
{ stage[order] := DRAFT; }

procedure addItem(order: Order, product: Product, count: int)
    requires stage[order] == DRAFT && count > 0;
{ quantity[order, product] := quantity[order, product] + count; }

procedure place(order: Order)
    requires stage[order] == DRAFT && (exists p: Product :: quantity[order, p] > 0);
{ stage[order] := PLACED; }

procedure cancel(order: Order)
    requires stage[order] == PLACED;
{ stage[order] := CANCELLED; }

procedure ship(order: Order)
    requires stage[order] == PLACED;
{ stage[order] := SHIPPED; }
