// result: faulty
// refuted: totality join
// The guard stands under the quantifier's `&&`, so the effect says that everybody is `who`.
@init
type Guest;
@variables
var here: [Guest]bool;
@equals [Guest]bool @as @this == @other;
@operations
procedure join(who: Guest) modifies here; ensures forall g: Guest :: g == who && here[g];
