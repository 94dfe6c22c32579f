// A transfer keeps the sum. A new row adds one to a count, and its amount to a sum.
@import Aggregates, Table;

@init
type Key;

@variables
var t: Table Key int;
var lawful: bool;

@invariant
sumOf(t) == 0;
lawful;

@operations

procedure transfer(a: Key, b: Key, n: int)
    modifies t;
    ensures t == addAt(addAt(old(t), a, -n), b, n);

procedure laws(k: Key, rows: [Key]bool, m: [Key]int)
    modifies lawful;
    requires !rows[k];
    ensures
        lawful
            == (
                countOf(rows) >= 0
                && countOf(rows[k := true]) == countOf(rows) + 1
                && sumWhere(rows[k := true], m) == sumWhere(rows, m) + m[k]
                && countWith(rows, m, 3) <= countOf(rows)
            );
