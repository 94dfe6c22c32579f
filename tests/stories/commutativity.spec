// result: conflicts
// refuted: commutativity mute unmute
@init
type Channel;
@variables
var muted: [Channel]bool;
@equals [Channel]bool @as @this == @other;
@operations
procedure mute(c: Channel) modifies muted; ensures muted == old(muted)[c := true];
procedure unmute(c: Channel) modifies muted; ensures muted == old(muted)[c := false];
