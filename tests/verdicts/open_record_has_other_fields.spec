// result: faulty
// refuted: completeness reset; commutativity reset reset
@init
type Field a;
const unique width: Field int;
const unique visible: Field bool;
@variables
var pane: <a>[Field a]a;
@equals <a>[Field a]a @as @this == @other;
@operations
procedure reset() modifies pane; ensures pane[width] == 0 && !pane[visible];
