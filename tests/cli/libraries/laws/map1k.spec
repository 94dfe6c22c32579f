// Increments commute. A write is read back, and keeps the other entries.
@import Map1K;

@init
type Key;

@variables
var m: [Key]int;
var lawful: bool;

@equals [Key]int @as map1KEquals(@this, @other);

@invariant
lawful;

@operations

procedure bump(a: Key)
    modifies m;
    ensures map1KSet(a, old(m)[a] + 1, m, old(m));

procedure laws(a: Key, other: Key, x: int, m0: [Key]int, m1: [Key]int)
    modifies lawful;
    requires other != a;
    requires map1KSet(a, x, m1, m0);
    ensures
        lawful == (m1[a] == x && m1[other] == m0[other] && (map1KEquals(m0, m1) <==> m0[a] == x));
