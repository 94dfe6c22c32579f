// result: conflicts
// refuted: stability lend lend; commutativity lend lend
// The member is a key of no map, and only says which copies count.
@import Table, Aggregates;
@init
type Copy;
type Member;
@variables
var lent: Table Copy bool;
var borrower: Table Copy Member;
@invariant
forall m: Member :: countWith(lent, borrower, m) <= 3;
@operations
procedure lend(c: Copy, m: Member)
    modifies lent, borrower;
    requires !lent[c] && countWith(lent, borrower, m) < 3;
    ensures lent == old(lent[c := true]) && borrower == old(borrower[c := m]);
