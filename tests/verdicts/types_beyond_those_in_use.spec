// result: faulty
// refuted: completeness clear; commutativity clear clear
// The effect fixes the entries of every type that the spec names, and there are more.
@variables
var bag: <a>[a]bool;
@equals <a>[a]bool @as @this == @other;
@operations
procedure clear()
    modifies bag;
    ensures (forall i: int :: !bag[i]) && (forall b: bool :: !bag[b]) && (forall r: real :: !bag[r]);
