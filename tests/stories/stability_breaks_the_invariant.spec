// result: conflicts
// refuted: stability leave leave
@init
type Doctor;
@variables
var onCall: [Doctor]bool;
@equals [Doctor]bool @as @this == @other;
@invariant
exists d: Doctor :: onCall[d];
@start
forall d: Doctor :: onCall[d];
@operations
procedure leave(me: Doctor, cover: Doctor)
    modifies onCall;
    requires me != cover && onCall[cover];
    ensures onCall == old(onCall)[me := false];
