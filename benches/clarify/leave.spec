@init
type Worker;

@variables
var daysLeft: [Worker]int;

@equals [Worker]int @as @this == @other;

@invariant
forall w: Worker :: daysLeft[w] >= 0;

@operations

procedure book(w: Worker, first: int, last: int)
    modifies daysLeft;
    requires first < last && last - first < daysLeft[w];
    ensures daysLeft == old(daysLeft)[w := old(daysLeft)[w] - (last - first + 1)];

procedure grant(w: Worker, days: int)
    modifies daysLeft;
    requires daysLeft[w] + days >= 0;
    ensures daysLeft == old(daysLeft)[w := old(daysLeft)[w] + days];
