// Two writes to one entry do not commute.
// refuted: commutativity write write
@import Map2K;

@init
type Key;

@variables
var m: [Key, Key]int;

@equals [Key, Key]int @as map2KEquals(@this, @other);

@operations

procedure write(a: Key, b: Key, x: int)
    modifies m;
    ensures map2KSet(a, b, x, m, old(m));
