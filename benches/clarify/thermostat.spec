@init
type Room;

@variables
var target: [Room]int;
var heating: [Room]bool;

@equals [Room]int @as @this == @other;
@equals [Room]bool @as @this == @other;

@invariant
forall r: Room :: target[r] >= 5;

@operations

procedure adjust(r: Room, degrees: int)
    modifies target;
    requires degrees >= 5;
    ensures target[r] == degrees;

procedure switchOn(r: Room)
    modifies heating;
    ensures heating == old(heating)[r := true];
