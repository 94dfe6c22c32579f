// Two writes to one entry do not commute.
// refuted: commutativity write write
@import Map1K;

@init
type Key;

@variables
var m: [Key]int;

@equals [Key]int @as map1KEquals(@this, @other);

@operations

procedure write(a: Key, x: int)
    modifies m;
    ensures map1KSet(a, x, m, old(m));
