// Each region sends messages out of a quota of its own.
@init
type Region;
@variables
var quota: [Region]int;
@equals [Region]int @as @this == @other;
@invariant
forall r: Region :: quota[r] >= 0;
@operations
procedure send({:replica} here: Region)
    modifies quota;
    requires quota[here] > 0;
    ensures quota == old(quota[here := quota[here] - 1]);
