/// Writes to, and comparisons of, maps with one key.
@type unit
@name Map1K

@content

/// `after` is `before` with `value` at `key`; every other entry is kept.
function map1KSet<k, v>(key: k, value: v, after: [k]v, before: [k]v): bool {
    after == before[key := value]
}

/// The two maps agree at every key.
function map1KEquals<k, v>(x: [k]v, y: [k]v): bool { x == y }
