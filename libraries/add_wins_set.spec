/// A set in which an addition beats every removal, earlier or later.
/// Both only leave a mark, so they commute.
/// It never forgets an element: for a set from which one can be removed, see `OrSet`.
@type datatype
@name AddWinsSet

@content

/// The elements that were ever added, and those that were ever removed.
type AddWinsSet = [AddWinsSetSelector]<a>[a]bool;

/// Names one of the two halves.
type AddWinsSetSelector;

/// The half that records additions.
const unique AddWinsSetAdd: AddWinsSetSelector;

/// The half that records removals.
const unique AddWinsSetRemove: AddWinsSetSelector;

/// There is no third half.
axiom (forall half: AddWinsSetSelector :: half == AddWinsSetAdd || half == AddWinsSetRemove);

/// `after` is `before` with `element` marked as added.
function add<a>(element: a, after: AddWinsSet, before: AddWinsSet): bool {
    after == before[AddWinsSetAdd := before[AddWinsSetAdd][element := true]]
}

/// `after` is `before` with `element` marked as removed.
function remove<a>(element: a, after: AddWinsSet, before: AddWinsSet): bool {
    after == before[AddWinsSetRemove := before[AddWinsSetRemove][element := true]]
}

/// `element` was added. Removals are not consulted.
function inSet<a>(element: a, set: AddWinsSet): bool { set[AddWinsSetAdd][element] }

/// Nothing was ever added or removed.
function isEmptySet(set: AddWinsSet): bool {
    (forall <a> element: a :: !set[AddWinsSetAdd][element] && !set[AddWinsSetRemove][element])
}

/// The two sets agree in both halves.
function setequals(x: AddWinsSet, y: AddWinsSet): bool { x == y }

@equals setequals(@this, @other);
