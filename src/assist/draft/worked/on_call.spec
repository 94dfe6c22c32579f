// Doctors go on and off call, and at least one is always on call. We count how many shifts each
// doctor has begun.

@import Table;

@init
type Doctor;

@variables
var onCall: Table Doctor bool;
var shifts: Table Doctor int;

@invariant
exists d: Doctor :: onCall[d];

@operations

procedure goOn(d: Doctor)
    modifies onCall, shifts;
    requires !onCall[d];
    ensures onCall == old(onCall)[d := true];
    ensures shifts == addAt(old(shifts), d, 1);

procedure goOff(d: Doctor)
    modifies onCall;
    requires exists other: Doctor :: other != d && onCall[other];
    ensures onCall == old(onCall)[d := false];
