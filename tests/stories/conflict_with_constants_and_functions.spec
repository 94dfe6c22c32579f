// result: conflicts
// refuted: stability pack pack
@init
type Crate;
const LIMIT: int;
function weight(c: Crate): int;
axiom (forall c: Crate :: weight(c) > 0);
@variables
var load: int;
@invariant
load <= LIMIT;
@operations
procedure pack(c: Crate)
    modifies load;
    requires load + weight(c) <= LIMIT;
    ensures load == old(load) + weight(c);
