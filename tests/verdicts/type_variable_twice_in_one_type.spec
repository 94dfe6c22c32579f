// result: faulty
// refuted: safety widen
// The invariant allows a cast between two types, and only within one is it known to be exact.
@init
type Cast a b;
@variables
var exact: <a, b>[Cast a b]bool;
var trustsAll: bool;
@equals <a, b>[Cast a b]bool @as @this == @other;
@invariant
forall <a> c: Cast a a :: exact[c];
trustsAll ==> (forall <a, b> c: Cast a b :: exact[c]);
@operations
procedure widen() modifies trustsAll; ensures trustsAll;
