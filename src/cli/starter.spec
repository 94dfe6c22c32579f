// A shop whose warehouses never sell more than they hold. Change it into your own design.
// `cec check` proves it, `cec locks` finds the coordination that it needs, and `cec libraries`
// lists what you can import.
@import Table;

// Types, constants and functions. Values of a declared type can only be compared.
@init
type Product;
type Warehouse;

// The state. Every replica holds all of it.
@variables
var stock: Table Product (Table Warehouse int);

// What must always be true, at every replica.
@invariant
/// No warehouse sells more than it holds.
forall p: Product, w: Warehouse :: stock[p][w] >= 0;

// The first state.
@start
forall p: Product :: allAre(stock[p], 0);

// A call checks its `requires` at one replica. Its body then runs at all of them,
// on the state that it meets there.
@operations

procedure restock(p: Product, w: Warehouse, units: int)
    requires units > 0;
{ stock[p][w] := stock[p][w] + units; }

// `{:replica}` says that concurrent calls come from different warehouses.
// Delete it and check again, to see two sales take the last unit.
procedure sell(p: Product, {:replica} here: Warehouse, units: int)
    requires units > 0 && stock[p][here] >= units;
{ stock[p][here] := stock[p][here] - units; }
