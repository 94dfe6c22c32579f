// result: faulty
// refuted: completeness clear; commutativity clear clear
// Only the entries whose two keys have one type are fixed.
@variables
var link: <a, b>[a, b]bool;
@equals <a, b>[a, b]bool @as @this == @other;
@operations
procedure clear() modifies link; ensures forall <a> x: a, y: a :: !link[x, y];
