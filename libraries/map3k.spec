/// Writes to, and comparisons of, maps with three keys.
@type unit
@name Map3K

@content

/// `after` is `before` with `value` at `key1, key2, key3`; every other entry is kept.
function map3KSet<k1, k2, k3, v>(
    key1: k1,
    key2: k2,
    key3: k3,
    value: v,
    after: [k1, k2, k3]v,
    before: [k1, k2, k3]v
): bool { after == before[key1, key2, key3 := value] }

/// The two maps agree at every key.
function map3KEquals<k1, k2, k3, v>(x: [k1, k2, k3]v, y: [k1, k2, k3]v): bool { x == y }
