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
    modifies checking, holdings;
    requires amount > 0;
    ensures checking == addAt(old(checking), c, amount);
    ensures holdings == old(holdings) + amount;

/// A deposit, or with a negative amount a withdrawal.
procedure transactSavings(c: Customer, amount: int)
    modifies savings, holdings;
    requires savings[c] + amount >= 0;
    ensures savings == addAt(old(savings), c, amount);
    ensures holdings == old(holdings) + amount;

procedure writeCheck(c: Customer, amount: int)
    modifies checking, holdings;
    requires amount > 0 && checking[c] >= amount;
    ensures checking == addAt(old(checking), c, -amount);
    ensures holdings == old(holdings) - amount;

procedure sendPayment(payer: Customer, payee: Customer, amount: int)
    modifies checking;
    requires payer != payee && amount > 0 && checking[payer] >= amount;
    ensures checking == addAt(addAt(old(checking), payer, -amount), payee, amount);

/// Moves all that one customer has into another's checking account.
procedure amalgamate(source: Customer, target: Customer)
    modifies savings, checking;
    requires source != target;
    let saved = savings[source];
    let current = checking[source];
    ensures savings == addAt(old(savings), source, -saved);
    ensures checking == addAt(addAt(old(checking), source, -current), target, saved + current);
