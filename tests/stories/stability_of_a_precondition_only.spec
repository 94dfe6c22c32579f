// result: conflicts
// refuted: stability claim claim
@init
type Prize;
@variables
var claimed: [Prize]bool;
@equals [Prize]bool @as @this == @other;
@operations
procedure claim(prize: Prize)
    modifies claimed;
    requires !claimed[prize];
    ensures claimed == old(claimed)[prize := true];
