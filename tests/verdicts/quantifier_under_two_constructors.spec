// result: safe
// unknown: axioms
// No finite model can vouch for the axiom. It speaks of `a = int` only through a type inside a type.
@init
type Box a;
function sealed<a>(box: Box a): bool;
const PARCEL: Box (Box int);
axiom (forall <a> box: Box (Box a) :: sealed(box));
@variables
var ok: bool;
@invariant
ok;
@operations
procedure inspect() modifies ok; ensures ok == sealed(PARCEL);
