@init
type Driver;

@variables
var fastest: int;
var holder: Driver;

@invariant
fastest > 0;

@operations

procedure finishLap(d: Driver, time: int)
    modifies fastest, holder;
    requires time > 0;
    ensures fastest == (if time < old(fastest) then time else old(fastest));
    ensures holder == (if time <= old(fastest) then d else old(holder));
