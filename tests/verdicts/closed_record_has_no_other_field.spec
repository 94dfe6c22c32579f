// result: safe
// refuted: nothing
@init
type Field a;
const unique width: Field int;
const unique visible: Field bool;
axiom (forall <a> f: Field a :: f == width || f == visible);
@variables
var pane: <a>[Field a]a;
@equals <a>[Field a]a @as @this == @other;
@operations
procedure reset() modifies pane; ensures pane[width] == 0 && !pane[visible];
