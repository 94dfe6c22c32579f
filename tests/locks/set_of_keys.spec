// A booking takes several seats at once.
@init
type Seat;
@variables
var holders: [Seat]int;
@equals [Seat]int @as @this == @other;
@invariant
forall s: Seat :: holders[s] <= 1;
@operations
procedure book(wanted: [Seat]bool)
    modifies holders;
    requires forall s: Seat :: wanted[s] ==> holders[s] == 0;
    ensures forall s: Seat :: holders[s] == old(holders)[s] + (if wanted[s] then 1 else 0);
