// shopping_cart.spec with each cart as an observed-remove set. A removal cancels only the additions
// that the shopper has seen, so a concurrent addition wins and nothing needs a lock.
@import Table, OrSet;

@init
type Shopper;
type Product;
type Tag;

@variables
var listed: Table Product bool;
var cart: Table Shopper (OrSet Product Tag);

@invariant
forall s: Shopper, p: Product :: orContains(cart[s], p) ==> listed[p];

@start
allAre(listed, false);
forall s: Shopper :: orIsNew(cart[s]);

@operations

procedure list(p: Product)
{ listed[p] := true; }

procedure addItem(s: Shopper, p: Product, {:fresh} tag: Tag)
    requires listed[p] && orCanAdd(cart[s], p, tag);
{ cart[s] := orAdd(cart[s], p, tag); }

procedure removeItem(s: Shopper, p: Product, seen: [Tag]bool)
    requires orCanRemove(cart[s], p, seen);
    requires {:origin} orContains(cart[s], p) && orSeesAll(cart[s], p, seen);
{ cart[s] := orRemove(cart[s], p, seen); }
