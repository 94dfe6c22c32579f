/// A set that only grows, so all its updates commute.
@type datatype
@name Gset

@content

/// Holds elements of any type.
type Gset = <a>[a]bool;

/// `after` is `before` with `element` in it.
function gsetAdd<a>(element: a, after: Gset, before: Gset): bool {
    after == before[element := true]
}

/// `element` is in the set.
function gsetContains<a>(element: a, set: Gset): bool { set[element] }

/// The two sets have the same elements, of every type.
function gsetEquals(x: Gset, y: Gset): bool { x == y }

/// The set has no element of any type.
function gsetEmpty(set: Gset): bool { (forall <a> element: a :: !set[element]) }

@equals gsetEquals(@this, @other);
