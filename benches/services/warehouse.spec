// Order fulfilment over several warehouses, in 24 operations. It is written as a schema is: a table for each column.
@import Table, Relations, Aggregates;

@init
type Customer;
type Product;
type Barcode;
type Depot;
type Order;
type Picker;
type Purchase;

type Stage;
const unique Absent, Placed, Reserved, Picking, Shipped, Returned, Cancelled: Stage;
axiom forall s: Stage ::
    s == Absent
    || s == Placed
    || s == Reserved
    || s == Picking
    || s == Shipped
    || s == Returned
    || s == Cancelled;

type Supply;
const unique NotOrdered, Expected, Received: Supply;
axiom forall s: Supply :: s == NotOrdered || s == Expected || s == Received;

function holdsStock(s: Stage): bool { s == Reserved || s == Picking }
function isOpen(s: Stage): bool { s == Placed || holdsStock(s) }

@variables
var customers: Table Customer bool;
var creditLimit: Table Customer int;
var owed: Table Customer int;
var products: Table Product bool;
var barcode: Table Product Barcode;
var price: Table Product int;
var depots: Table Depot bool;
var lockers: Table Depot int;
var staff: Table Depot (Table Picker bool);
var available: Table Depot (Table Product int);
var stage: Table Order Stage;
var buyer: Table Order Customer;
var item: Table Order Product;
var quantity: Table Order int;
var charge: Table Order int;
var source: Table Order Depot;
var picker: Table Order Picker;
var supply: Table Purchase Supply;
var supplyDepot: Table Purchase Depot;
var supplyItem: Table Purchase Product;
var supplyQuantity: Table Purchase int;

@invariant
forall c: Customer :: 0 <= owed[c] && owed[c] <= creditLimit[c];
forall c: Customer :: owed[c] > 0 ==> customers[c];
isUnique(products, barcode);
forall p: Product :: products[p] ==> price[p] > 0;
forall d: Depot, p: Product :: available[d][p] >= 0;
forall d: Depot, p: Product :: available[d][p] > 0 ==> depots[d] && products[p];
// Each picker needs a locker, and works in one open depot.
forall d: Depot :: countOf(staff[d]) <= lockers[d];
forall d: Depot, w: Picker :: staff[d][w] ==> depots[d];
forall d: Depot, e: Depot, w: Picker :: staff[d][w] && staff[e][w] ==> d == e;
forall o: Order :: stage[o] != Absent ==> quantity[o] > 0 && charge[o] > 0;
forall o: Order :: isOpen(stage[o]) ==> customers[buyer[o]] && products[item[o]];
forall o: Order :: holdsStock(stage[o]) ==> depots[source[o]];
// A picker works on one order at a time, in the depot that holds it.
forall o: Order :: stage[o] == Picking ==> staff[source[o]][picker[o]];
forall o: Order, q: Order ::
    stage[o] == Picking && stage[q] == Picking && picker[o] == picker[q] ==> o == q;
forall s: Purchase ::
    supply[s] == Expected
    ==> depots[supplyDepot[s]] && products[supplyItem[s]] && supplyQuantity[s] > 0;

@start
allAre(customers, false) && allAre(creditLimit, 0) && allAre(owed, 0);
allAre(products, false) && allAre(depots, false) && allAre(lockers, 0);
forall d: Depot :: allAre(staff[d], false) && allAre(available[d], 0);
allAre(stage, Absent) && allAre(supply, NotOrdered);

@operations

procedure register({:fresh} c: Customer)
    modifies customers;
    requires !customers[c];
    ensures customers == old(customers)[c := true];

procedure closeAccount(c: Customer)
    modifies customers;
    requires customers[c] && owed[c] == 0;
    requires forall o: Order :: isOpen(stage[o]) ==> buyer[o] != c;
    ensures customers == old(customers)[c := false];

procedure extendCredit(c: Customer, amount: int)
    modifies creditLimit;
    requires {:origin} customers[c];
    requires amount > 0;
    ensures creditLimit == addAt(old(creditLimit), c, amount);

procedure cutCredit(c: Customer, amount: int)
    modifies creditLimit;
    requires amount > 0 && owed[c] <= creditLimit[c] - amount;
    ensures creditLimit == addAt(old(creditLimit), c, -amount);

procedure pay(c: Customer, amount: int)
    modifies owed;
    requires 0 < amount && amount <= owed[c];
    ensures owed == addAt(old(owed), c, -amount);

procedure addProduct({:fresh} p: Product, code: Barcode, cents: int)
    modifies products, barcode, price;
    requires !products[p] && isUnused(products, barcode, code) && cents > 0;
    ensures products == old(products)[p := true];
    ensures barcode == old(barcode)[p := code];
    ensures price == old(price)[p := cents];

procedure relabel(p: Product, code: Barcode)
    modifies barcode;
    requires products[p] && isUnused(products, barcode, code);
    ensures barcode == old(barcode)[p := code];

procedure reprice(p: Product, cents: int)
    modifies price;
    requires products[p] && cents > 0;
    ensures price == old(price)[p := cents];

procedure discontinue(p: Product)
    modifies products;
    requires products[p];
    requires forall d: Depot :: available[d][p] == 0;
    requires forall o: Order :: isOpen(stage[o]) ==> item[o] != p;
    requires forall s: Purchase :: supply[s] == Expected ==> supplyItem[s] != p;
    ensures products == old(products)[p := false];

procedure openDepot({:fresh} d: Depot)
    modifies depots;
    requires !depots[d];
    ensures depots == old(depots)[d := true];

procedure addLockers(d: Depot, n: int)
    modifies lockers;
    requires depots[d] && n > 0;
    ensures lockers == addAt(old(lockers), d, n);

procedure hire(d: Depot, w: Picker)
    modifies staff;
    requires depots[d] && countOf(staff[d]) < lockers[d];
    requires forall e: Depot :: !staff[e][w];
    ensures staff == putAt(old(staff), d, w, true);

procedure dismiss(d: Depot, w: Picker)
    modifies staff;
    requires staff[d][w];
    requires forall o: Order :: stage[o] == Picking ==> picker[o] != w;
    ensures staff == putAt(old(staff), d, w, false);

procedure orderSupply({:fresh} s: Purchase, d: Depot, p: Product, n: int)
    modifies supply, supplyDepot, supplyItem, supplyQuantity;
    requires supply[s] == NotOrdered && depots[d] && products[p] && n > 0;
    ensures supply == old(supply)[s := Expected];
    ensures supplyDepot == old(supplyDepot)[s := d];
    ensures supplyItem == old(supplyItem)[s := p];
    ensures supplyQuantity == old(supplyQuantity)[s := n];

procedure receiveSupply(s: Purchase)
    modifies supply, available;
    let d = supplyDepot[s];
    let p = supplyItem[s];
    let n = supplyQuantity[s];
    requires supply[s] == Expected;
    ensures supply == old(supply)[s := Received];
    ensures available == old(putAt(available, d, p, available[d][p] + n));

procedure writeOff(d: Depot, p: Product, n: int)
    modifies available;
    requires 0 < n && n <= available[d][p];
    ensures available == old(putAt(available, d, p, available[d][p] - n));

procedure transfer(from: Depot, to: Depot, p: Product, n: int)
    modifies available;
    requires from != to && depots[to] && 0 < n && n <= available[from][p];
    ensures
        available
            == old(
                available[from := addAt(available[from], p, -n)][to := addAt(available[to], p, n)]
            );

procedure place({:fresh} o: Order, c: Customer, p: Product, n: int, total: int)
    modifies stage, buyer, item, quantity, charge;
    requires stage[o] == Absent && customers[c] && products[p] && n > 0 && total > 0;
    requires {:origin} total >= price[p];
    ensures stage == old(stage)[o := Placed];
    ensures buyer == old(buyer)[o := c];
    ensures item == old(item)[o := p];
    ensures quantity == old(quantity)[o := n];
    ensures charge == old(charge)[o := total];

procedure cancel(o: Order)
    modifies stage;
    requires stage[o] == Placed;
    ensures stage == old(stage)[o := Cancelled];

procedure reserve(o: Order, d: Depot)
    modifies stage, source, available;
    let p = item[o];
    let n = quantity[o];
    requires stage[o] == Placed && available[d][p] >= n;
    ensures stage == old(stage)[o := Reserved];
    ensures source == old(source)[o := d];
    ensures available == old(putAt(available, d, p, available[d][p] - n));

procedure release(o: Order)
    modifies stage, available;
    let d = source[o];
    let p = item[o];
    let n = quantity[o];
    requires stage[o] == Reserved;
    ensures stage == old(stage)[o := Placed];
    ensures available == old(putAt(available, d, p, available[d][p] + n));

procedure startPicking(o: Order, w: Picker)
    modifies stage, picker;
    requires stage[o] == Reserved && staff[source[o]][w];
    requires forall q: Order :: stage[q] == Picking ==> picker[q] != w;
    ensures stage == old(stage)[o := Picking];
    ensures picker == old(picker)[o := w];

procedure ship(o: Order)
    modifies stage, owed;
    let c = buyer[o];
    let total = charge[o];
    requires stage[o] == Picking && owed[c] + total <= creditLimit[c];
    ensures stage == old(stage)[o := Shipped];
    ensures owed == addAt(old(owed), c, total);

procedure takeBack(o: Order, d: Depot)
    modifies stage, available;
    let p = item[o];
    let n = quantity[o];
    requires stage[o] == Shipped && depots[d] && products[p];
    ensures stage == old(stage)[o := Returned];
    ensures available == old(putAt(available, d, p, available[d][p] + n));
