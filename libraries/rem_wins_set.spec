/// A set in which a removal beats every addition, earlier or later.
/// Both only leave a mark, so they commute.
@type datatype
@name RemWinsSet

@content

/// The elements that were ever added, and those that were ever removed.
type RemWinsSet = [RemWinsSetSelector]<a>[a]bool;

/// Names one of the two halves.
type RemWinsSetSelector;

/// The half that records additions.
const unique RemWinsSetAdd: RemWinsSetSelector;

/// The half that records removals.
const unique RemWinsSetRemove: RemWinsSetSelector;

/// There is no third half.
axiom (forall half: RemWinsSetSelector :: half == RemWinsSetAdd || half == RemWinsSetRemove);

/// `after` is `before` with `element` marked as added.
function remWinsSetAdd<a>(element: a, after: RemWinsSet, before: RemWinsSet): bool {
    after == before[RemWinsSetAdd := before[RemWinsSetAdd][element := true]]
}

/// `after` is `before` with `element` marked as removed.
function remWinsSetRemove<a>(element: a, after: RemWinsSet, before: RemWinsSet): bool {
    after == before[RemWinsSetRemove := before[RemWinsSetRemove][element := true]]
}

/// `element` was added and never removed.
function remWinsSetIn<a>(element: a, set: RemWinsSet): bool {
    set[RemWinsSetAdd][element] && !set[RemWinsSetRemove][element]
}

@equals @this == @other;
