// result: conflicts
// refuted: stability 取る 取る
/* Block comments /* nest */ too. */
@init
type Полка;
@variables
var απόθεμα: [Полка]int;
@equals [Полка]int @as @this == @other;
@invariant
∀ п: Полка :: απόθεμα[п] ≥ 0 ∧ ¬(απόθεμα[п] ≤ −1);
@operations
procedure 取る(п: Полка)
    modifies απόθεμα;
    requires απόθεμα[п] ≠ 0;
    ensures απόθεμα == old(απόθεμα)[п := old(απόθεμα)[п] − 1];
