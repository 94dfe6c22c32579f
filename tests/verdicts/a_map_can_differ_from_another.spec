// result: faulty
// refuted: completeness shuffle; commutativity shuffle shuffle
// Some outcome always exists, though the effect names none.
@init
type Shelf;
type Book;
@variables
var copies: [Shelf][Book]int;
@equals [Shelf][Book]int @as @this == @other;
@operations
procedure shuffle(s: Shelf, b: Book)
    modifies copies;
    ensures copies != old(copies[s := copies[s][b := copies[s][b] + 1]]);
