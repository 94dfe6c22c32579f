/// A counter that only grows. Each replica counts in a slot of its own.
@type datatype
@name Gcounter

@content

/// The count of each replica, by its number.
type Gcounter = [int]int;

/// The replicas are numbered from 0 to `replicas - 1`.
const replicas: int;

/// `after` is `before` with one more in the slot of `replica`.
/// Require `0 <= replica && replica < replicas`, or `value` does not count it.
function inc(after: Gcounter, before: Gcounter, replica: int): bool {
    after == before[replica := before[replica] + 1]
}

/// The total of the slots from `from` up to the last replica's.
function sum(c: Gcounter, from: int): int {
    if from >= replicas then 0 else c[from] + sum(c, from + 1)
}

/// The total of all replicas' slots.
function value(c: Gcounter): int { sum(c, 0) }

/// The two counters agree in every slot.
function counterEquals(x: Gcounter, y: Gcounter): bool { x == y }

/// Every slot is zero.
function counterReset(c: Gcounter): bool { (forall replica: int :: c[replica] == 0) }

@equals counterEquals(@this, @other);
