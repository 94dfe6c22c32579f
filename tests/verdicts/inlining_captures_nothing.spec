// result: faulty
// refuted: safety lift
// If the caller's `k` met the function's, the invariant would say `rank[k] <= rank[k]`.
@init
type Team;
function isTop(m: [Team]int, t: Team): bool { (forall k: Team :: m[k] <= m[t]) }
@variables
var rank: [Team]int;
@equals [Team]int @as @this == @other;
@invariant
forall k: Team :: isTop(rank, k);
@operations
procedure lift(k: Team) modifies rank; ensures rank == old(rank)[k := old(rank)[k] + 1];
