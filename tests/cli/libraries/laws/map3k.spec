// Increments commute. A write is read back, and keeps the other entries.
@import Map3K;

@init
type Key;

@variables
var m: [Key, Key, Key]int;
var lawful: bool;

@equals [Key, Key, Key]int @as map3KEquals(@this, @other);

@invariant
lawful;

@operations

procedure bump(a: Key, b: Key, c: Key)
    modifies m;
    ensures map3KSet(a, b, c, old(m)[a, b, c] + 1, m, old(m));

procedure laws(
    a: Key,
    b: Key,
    c: Key,
    other: Key,
    x: int,
    m0: [Key, Key, Key]int,
    m1: [Key, Key, Key]int
)
    modifies lawful;
    requires other != c;
    requires map3KSet(a, b, c, x, m1, m0);
    ensures
        lawful
            == (
                m1[a, b, c] == x
                && m1[a, b, other] == m0[a, b, other]
                && (map3KEquals(m0, m1) <==> m0[a, b, c] == x)
            );
