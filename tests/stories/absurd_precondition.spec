// result: faulty
// refuted: absurdity refund; opposition refund refund
@variables
var paid: int;
@invariant
paid >= 0;
@operations
procedure refund(amount: int)
    modifies paid;
    requires amount > 0;
    requires paid + amount <= 0;
    ensures paid == old(paid) - amount;
