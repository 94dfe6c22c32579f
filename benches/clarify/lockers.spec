@init
type Locker;
type Guest;

@variables
var taken: [Locker]bool;
var guestOf: [Locker]Guest;

@equals [Locker]bool @as @this == @other;
@equals [Locker]Guest @as @this == @other;

@operations

procedure claim(l: Locker, g: Guest)
    modifies taken, guestOf;
    ensures taken == old(taken)[l := true];
    ensures guestOf == old(guestOf)[l := g];

procedure vacate(l: Locker, g: Guest)
    modifies taken;
    requires taken[l];
    ensures taken == old(taken)[l := false];
