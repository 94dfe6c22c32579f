/// Writes to, and comparisons of, maps with two keys.
@type unit
@name Map2K

@content

/// `after` is `before` with `value` at `key1, key2`; every other entry is kept.
function map2KSet<k1, k2, v>(
    key1: k1,
    key2: k2,
    value: v,
    after: [k1, k2]v,
    before: [k1, k2]v
): bool { after == before[key1, key2 := value] }

/// The two maps agree at every key.
function map2KEquals<k1, k2, v>(x: [k1, k2]v, y: [k1, k2]v): bool { x == y }
