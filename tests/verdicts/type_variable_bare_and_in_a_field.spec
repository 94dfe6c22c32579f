// result: faulty
// refuted: safety insert
// No field has the type int, and the invariant still speaks of the set's integers.
@import Set;
@init
type Field a;
@variables
var members: Set;
@invariant
forall <a> x: a, f: Field a :: !members[x];
@operations
procedure insert() modifies members; ensures setAdd(5, members, old(members));
