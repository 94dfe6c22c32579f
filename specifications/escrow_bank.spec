// bank.spec with each balance split into a share for every branch. A branch pays out only from its
// own share, so spending at different branches needs no lock and no account is overdrawn.
// The price is that a branch may have to wait for another to hand over some of its share.
@import Table, BoundedCounter;

@init
type Account;
type Branch;

@variables
var funds: Table Account (BoundedCounter Branch);

@invariant
forall a: Account :: boundedIsValid(funds[a]);
forall a: Account :: boundedValue(funds[a]) >= 0;

@start
forall a: Account :: boundedIsNew(funds[a]);

@operations

procedure deposit(a: Account, amount: int, {:replica} here: Branch)
    requires amount > 0;
{ funds[a] := boundedIncrement(funds[a], here, amount); }

procedure spend(a: Account, amount: int, {:replica} here: Branch)
    requires boundedCanSpend(funds[a], here, amount);
{ funds[a] := boundedDecrement(funds[a], here, amount); }

procedure handOver(a: Account, amount: int, {:replica} here: Branch, there: Branch)
    requires boundedCanSpend(funds[a], here, amount);
{ funds[a] := boundedTransfer(funds[a], here, there, amount); }
