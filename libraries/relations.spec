/// The constraints of a relational schema.
/// The rows that exist are a map from key to `bool`, and a column is a map from key to value.
@type unit
@name Relations

@content

/// A foreign key: in every row, `column` names one of `targets`.
function references<k, t>(rows: [k]bool, column: [k]t, targets: [t]bool): bool {
    (forall key: k :: rows[key] ==> targets[column[key]])
}

/// A join table: every pair links one of `lefts` to one of `rights`.
function joins<l, r>(pairs: [l][r]bool, lefts: [l]bool, rights: [r]bool): bool {
    (forall left: l, right: r :: pairs[left][right] ==> lefts[left] && rights[right])
}

/// A unique index: no two rows have the same value in `column`.
function isUnique<k, v>(rows: [k]bool, column: [k]v): bool {
    (forall one: k, other: k ::
        rows[one] && rows[other] && column[one] == column[other] ==> one == other
    )
}

/// No row has `value` in `column`. Require it to insert a unique value, or to delete a target.
function isUnused<k, v>(rows: [k]bool, column: [k]v, value: v): bool {
    (forall key: k :: rows[key] ==> column[key] != value)
}

/// Every key in `some` is in `all`.
function isSubset<k>(some: [k]bool, all: [k]bool): bool {
    (forall key: k :: some[key] ==> all[key])
}

/// No key is in both.
function areDisjoint<k>(one: [k]bool, other: [k]bool): bool {
    (forall key: k :: !(one[key] && other[key]))
}
