/// A plain set. Adding and removing the same element do not commute.
@type datatype
@name Set

@content

/// Holds elements of any type.
type Set = <a>[a]bool;

/// `after` is `before` with `element` in it.
function setAdd<a>(element: a, after: Set, before: Set): bool { after == before[element := true] }

/// `after` is `before` without `element`.
function setRemove<a>(element: a, after: Set, before: Set): bool {
    after == before[element := false]
}

/// `element` is in the set.
function setIn<a>(element: a, set: Set): bool { set[element] }

@equals @this == @other;
