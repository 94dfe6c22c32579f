// result: faulty
// refuted: safety decrement
// The parameter may be `width`.
@init
type Field a;
const unique width: Field int;
const unique visible: Field bool;
@variables
var pane: <a>[Field a]a;
@equals <a>[Field a]a @as @this == @other;
@invariant
pane[width] >= 0;
@operations
procedure decrement(f: Field int) modifies pane; ensures pane == old(pane)[f := old(pane)[f] - 1];
procedure show(f: Field bool) modifies pane; ensures pane == old(pane)[f := true];
