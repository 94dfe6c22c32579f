@init
type Key;

@variables
var tokens: [Key]int;

@equals [Key]int @as @this == @other;

@invariant
forall k: Key :: 0 <= tokens[k] && tokens[k] <= 3;

@operations

procedure take(k: Key)
    modifies tokens;
    requires tokens[k] > 1;
    ensures tokens == old(tokens)[k := old(tokens)[k] - 1];

procedure refill(k: Key)
    modifies tokens;
    ensures tokens[k] >= old(tokens)[k] && tokens[k] <= 3;
    ensures forall j: Key :: j != k ==> tokens[j] == old(tokens)[j];
