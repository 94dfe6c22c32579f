// SmallBank: each customer has a savings and a checking account, and the books always balance.
// Deposits never wait for each other. Whatever takes money out, or acts on a balance that it has
// read, needs coordination for that customer.
@import Table, Aggregates;

@init
type Customer;

@variables
var savings: Table Customer int;
var checking: Table Customer int;
/// All the money that the bank holds for its customers.
var holdings: int;

@invariant
forall c: Customer :: savings[c] >= 0;
forall c: Customer :: checking[c] >= 0;
sumOf(savings) + sumOf(checking) == holdings;

@start
allAre(savings, 0) && allAre(checking, 0) && holdings == 0;

@operations

procedure depositChecking(c: Customer, amount: int)
    requires amount > 0;
{
    checking[c] := checking[c] + amount;
    holdings := holdings + amount;
}

/// A deposit, or with a negative amount a withdrawal.
procedure transactSavings(c: Customer, amount: int)
    requires savings[c] + amount >= 0;
{
    savings[c] := savings[c] + amount;
    holdings := holdings + amount;
}

procedure writeCheck(c: Customer, amount: int)
    requires amount > 0 && checking[c] >= amount;
{
    checking[c] := checking[c] - amount;
    holdings := holdings - amount;
}

procedure sendPayment(payer: Customer, payee: Customer, amount: int)
    requires payer != payee && amount > 0 && checking[payer] >= amount;
{
    checking[payer] := checking[payer] - amount;
    checking[payee] := checking[payee] + amount;
}

/// Moves all that one customer has into another's checking account.
procedure amalgamate(source: Customer, target: Customer)
    requires source != target;
    let saved = savings[source];
    let current = checking[source];
{
    savings[source] := savings[source] - saved;
    checking[source] := checking[source] - current;
    checking[target] := checking[target] + saved + current;
}
