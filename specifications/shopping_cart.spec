// Each shopper's cart is a plain set of products from the catalogue.
// Adding and removing one product do not commute, so two devices can end up with different carts.
// See shopping_cart_or_set.spec for a cart that converges by itself.
@import Table;

@init
type Shopper;
type Product;

@variables
var listed: Table Product bool;
var cart: Table Shopper (Table Product bool);

@invariant
forall s: Shopper, p: Product :: cart[s][p] ==> listed[p];

@start
allAre(listed, false);
forall s: Shopper :: allAre(cart[s], false);

@operations

procedure list(p: Product)
{ listed[p] := true; }

procedure addItem(s: Shopper, p: Product)
    requires listed[p];
{ cart[s][p] := true; }

procedure removeItem(s: Shopper, p: Product)
    requires {:origin} cart[s][p];
{ cart[s][p] := false; }
