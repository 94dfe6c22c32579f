// result: faulty
// refuted: safety drain
// Taken as an axiom it would be false, and prove anything.
@init
type Tank;
type Levels = [Tank]int;
axiom (forall m: Levels, t: Tank :: {m[t]} m[t] >= 0);
@variables
var level: Levels;
@equals Levels @as @this == @other;
@operations
procedure fill(t: Tank) modifies level; ensures level == old(level)[t := old(level)[t] + 1];
procedure drain(t: Tank) modifies level; ensures level == old(level)[t := old(level)[t] - 1];
