// Neither operation conflicts with itself, so either may be the one that shares the lock.
@init
type Feature;
@variables
var on: [Feature]bool;
@equals [Feature]bool @as @this == @other;
@operations
procedure enable(f: Feature) modifies on; ensures on == old(on)[f := true];
procedure disable(f: Feature) modifies on; ensures on == old(on)[f := false];
