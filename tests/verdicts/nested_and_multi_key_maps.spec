// result: conflicts
// refuted: commutativity mark wipe
@init
type Row;
type Column;
type Sheet = [Row][Column]bool;
@variables
var marked: Sheet;
var edits: [Row, Column]int;
@equals [Row][Column]bool @as @this == @other;
@equals [Row, Column]int @as @this == @other;
@invariant
forall r: Row, c: Column :: edits[r, c] >= 0 && (marked[r][c] ==> edits[r, c] > 0);
@operations
procedure mark(r: Row, c: Column)
    modifies marked, edits;
    ensures marked == old(marked[r := marked[r][c := true]]);
    ensures edits == old(edits[r, c := edits[r, c] + 1]);
procedure wipe(r: Row) modifies marked; ensures marked == old(marked)[r := (lambda c: Column :: false)];
