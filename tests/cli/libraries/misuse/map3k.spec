// Two writes to one entry do not commute.
// refuted: commutativity write write
@import Map3K;

@init
type Key;

@variables
var m: [Key, Key, Key]int;

@equals [Key, Key, Key]int @as map3KEquals(@this, @other);

@operations

procedure write(a: Key, b: Key, c: Key, x: int)
    modifies m;
    ensures map3KSet(a, b, c, x, m, old(m));
