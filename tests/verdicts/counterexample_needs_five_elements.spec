// result: faulty
// refuted: safety seat
@init
type Guest;
@variables
var seated: [Guest]bool;
@equals [Guest]bool @as @this == @other;
@invariant
exists a: Guest, b: Guest, c: Guest, d: Guest :: forall g: Guest :: seated[g] ==> g == a || g == b || g == c || g == d;
@operations
procedure seat(g: Guest) modifies seated; ensures seated == old(seated)[g := true];
