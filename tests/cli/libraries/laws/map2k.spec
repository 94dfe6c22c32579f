// Increments commute. A write is read back, and keeps the other entries.
@import Map2K;

@init
type Key;

@variables
var m: [Key, Key]int;
var lawful: bool;

@equals [Key, Key]int @as map2KEquals(@this, @other);

@invariant
lawful;

@operations

procedure bump(a: Key, b: Key)
    modifies m;
    ensures map2KSet(a, b, old(m)[a, b] + 1, m, old(m));

procedure laws(a: Key, b: Key, other: Key, x: int, m0: [Key, Key]int, m1: [Key, Key]int)
    modifies lawful;
    requires other != b;
    requires map2KSet(a, b, x, m1, m0);
    ensures
        lawful
            == (
                m1[a, b] == x
                && m1[a, other] == m0[a, other]
                && (map2KEquals(m0, m1) <==> m0[a, b] == x)
            );
