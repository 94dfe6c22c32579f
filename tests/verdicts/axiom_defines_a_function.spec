// result: conflicts
// refuted: stability pay pay
// No finite table meets the axiom, so it must be read as a body.
@init
function withFee(price: int): int;
axiom (forall price: int :: withFee(price) == price + 1);

@variables
var credit: int;

@invariant
credit >= 0;

@operations
procedure pay(price: int)
    modifies credit;
    requires price > 0 && credit >= withFee(price);
    ensures credit == old(credit) - withFee(price);
