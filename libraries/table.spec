/// A map that is compared entry by entry, so that a variable needs no `@equals`.
/// Its values may be of any type, other replicated data types and tables included.
/// Write one entry with `ensures t == old(t[key := value]);`, which keeps all the others.
@type datatype
@name Table

@content

/// A value of type `v` for every key of type `k`.
type Table k v = [k]v;

/// `table` with `amount` added to the entry at `key`. Additions commute.
function addAt<k>(table: Table k int, key: k, amount: int): Table k int {
    table[key := table[key] + amount]
}

/// A table of tables, with `value` at `[row][column]`.
function putAt<r, c, v>(table: Table r (Table c v), row: r, column: c, value: v): Table r (Table c
    v) { table[row := table[row][column := value]] }

/// Every entry is `value`.
function allAre<k, v>(table: Table k v, value: v): bool { (forall key: k :: table[key] == value) }

@equals @this == @other;
