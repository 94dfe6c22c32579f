// Additions commute. A write is read back, and keeps the other entries.
@import Table;

@init
type Key;

@variables
var t: Table Key int;
var lawful: bool;

@invariant
lawful;

@operations

procedure bump(k: Key, n: int)
    modifies t;
    ensures t == addAt(old(t), k, n);

procedure laws(a: Key, b: Key, grid: Table Key (Table Key int))
    modifies lawful;
    requires a != b && allAre(grid[a], 0);
    ensures
        lawful
            == (
                putAt(grid, a, b, 5)[a][b] == 5
                && putAt(grid, a, b, 5)[a][a] == 0
                && putAt(grid, a, b, 5)[b] == grid[b]
                && addAt(grid[a], b, 2)[b] == 2
            );
