// TPC-C's new-order, payment and delivery, for one warehouse, with its consistency conditions.
// Order numbers have no gaps, so new orders need coordination in each district, and so do
// deliveries, which take the oldest order. Payments need none. See tpcc_unique_ids.spec for less.
@import Table, Aggregates;

@init
type District;
type Customer;

@variables
var warehouseTakings: int;
var districtTakings: Table District int;
var balance: Table Customer int;
var nextOrder: Table District int;
var nextDelivery: Table District int;
var placed: Table District (Table int bool);

@invariant
warehouseTakings == sumOf(districtTakings);
forall d: District :: 0 <= nextDelivery[d];
forall d: District :: nextDelivery[d] <= nextOrder[d];
forall d: District, n: int :: placed[d][n] <==> 0 <= n && n < nextOrder[d];

@start
warehouseTakings == 0 && allAre(districtTakings, 0) && allAre(balance, 0);
allAre(nextOrder, 0) && allAre(nextDelivery, 0);
forall d: District :: allAre(placed[d], false);

@operations

procedure newOrder(d: District)
    let number = nextOrder[d];
{
    placed[d][number] := true;
    nextOrder[d] := nextOrder[d] + 1;
}

procedure payment(d: District, c: Customer, amount: int)
    requires amount > 0;
{
    warehouseTakings := warehouseTakings + amount;
    districtTakings[d] := districtTakings[d] + amount;
    balance[c] := balance[c] - amount;
}

/// Delivers the district's oldest open order, and bills its customer.
procedure delivery(d: District, c: Customer, price: int)
    let number = nextDelivery[d];
    requires placed[d][number] && price > 0;
{
    nextDelivery[d] := nextDelivery[d] + 1;
    balance[c] := balance[c] + price;
}
