// result: faulty
// refuted: safety activate
// The invariant speaks of `Id Person`, though no set holds a Person.
@init
type Person;
type Id a;
function idOf<a>(x: a): Id a;
const ANN: Person;
@variables
var active: <a>[Id a]bool;
@equals <a>[Id a]bool @as @this == @other;
@invariant
forall <a> x: a :: !active[idOf(x)];
@operations
procedure activate(id: Id Person) modifies active; ensures active == old(active)[id := true];
