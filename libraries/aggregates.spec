/// Sums and counts over the keys of a map.
/// Using one says that the key type is finite. Proofs hold for every size.
/// The key type is `bool` or a declared type, never `int`, `real` or a map.
@type unit
@name Aggregates

@content

/// The sum of all entries.
function {:builtin "sum"} sumOf<k>(amounts: [k]int): int;

/// The sum of the entries whose keys are in `rows`.
function sumWhere<k>(rows: [k]bool, amounts: [k]int): int {
    sumOf((lambda key: k :: if rows[key] then amounts[key] else 0))
}

/// How many keys are in `rows`.
function countOf<k>(rows: [k]bool): int { sumOf((lambda key: k :: if rows[key] then 1 else 0)) }

/// How many keys in `rows` have `value` in `column`.
function countWith<k, v>(rows: [k]bool, column: [k]v, value: v): int {
    countOf((lambda key: k :: rows[key] && column[key] == value))
}
