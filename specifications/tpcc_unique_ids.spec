// tpcc.spec with order identifiers that are unique but not sequential, such as UUIDs.
// New orders and payments need no coordination. Only two deliveries of one order conflict, since
// its customer would be billed twice.
@import Table, Aggregates, Relations;

@init
type District;
type Customer;
type Order;

@variables
var warehouseTakings: int;
var districtTakings: Table District int;
var balance: Table Customer int;
var placed: Table Order bool;
var delivered: Table Order bool;
var buyer: Table Order Customer;
var price: Table Order int;

@invariant
warehouseTakings == sumOf(districtTakings);
isSubset(delivered, placed);
forall o: Order :: placed[o] ==> price[o] > 0;

@start
warehouseTakings == 0 && allAre(districtTakings, 0) && allAre(balance, 0);
allAre(placed, false) && allAre(delivered, false) && allAre(price, 0);

@operations

procedure newOrder({:fresh} o: Order, c: Customer, amount: int)
    requires !placed[o] && amount > 0;
{ placed[o], buyer[o], price[o] := true, c, amount; }

procedure payment(d: District, c: Customer, amount: int)
    requires amount > 0;
{
    warehouseTakings := warehouseTakings + amount;
    districtTakings[d] := districtTakings[d] + amount;
    balance[c] := balance[c] - amount;
}

procedure delivery(o: Order)
    requires placed[o] && !delivered[o];
{
    delivered[o] := true;
    balance[buyer[o]] := balance[buyer[o]] + price[o];
}
