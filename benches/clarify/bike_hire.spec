@init
type Bike;
type Rider;

@variables
var out: [Bike]bool;
var broken: [Bike]bool;
var owed: [Rider]int;

@equals [Bike]bool @as @this == @other;
@equals [Rider]int @as @this == @other;

@invariant
forall r: Rider :: owed[r] >= 0;

@operations

procedure hire(b: Bike, r: Rider)
    modifies out;
    requires !out[b] && owed[r] == 0;
    ensures out == old(out)[b := true];

procedure giveBack(b: Bike, r: Rider, minutes: int)
    modifies out, owed;
    requires out[b] && minutes > 0;
    ensures out == old(out)[b := false];
    ensures owed == old(owed)[r := old(owed)[r] + minutes];

procedure report(b: Bike)
    modifies broken;
    ensures broken == old(broken)[b := true];

procedure settle(r: Rider, cents: int)
    modifies owed;
    requires cents <= owed[r];
    ensures owed == old(owed)[r := old(owed)[r] - cents];
