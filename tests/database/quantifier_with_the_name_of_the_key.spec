// The `k` of `isAnyOn` is not the statement's, so its reads are of other rows.
// read_committed: toggle toggle
@import Table;
@init type Lamp;
@variables var level: Table Lamp int;
function isAnyOn(): bool { exists k: Lamp :: level[k] > 0 }
@invariant forall a: Lamp, b: Lamp :: level[a] == level[b];
@operations
procedure toggle() { forall k: Lamp { level[k] := if isAnyOn() then 0 else 1; } }
