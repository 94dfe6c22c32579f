/// An observed-remove set. Each addition has a tag of its own, and a removal cancels only the tags
/// that its caller has seen. So an addition wins over a concurrent removal, and an element can
/// return. An addition takes a `{:fresh}` tag; a removal takes the tags as a parameter of type
/// `[t]bool`.
@type datatype
@name OrSet

@content

/// For each element of type `e`, the tags of type `t` that were added, and those that were removed.
type OrSet e t = [OrHalf][e][t]bool;

/// Names one of the two halves.
type OrHalf;

/// The half that records additions.
const unique OrAdded: OrHalf;

/// The half that records removals.
const unique OrRemoved: OrHalf;

/// There is no third half.
axiom (forall half: OrHalf :: half == OrAdded || half == OrRemoved);

/// `set` with `element` added under `tag`. Require `orCanAdd`.
function orAdd<e, t>(set: OrSet e t, element: e, tag: t): OrSet e t {
    set[OrAdded := set[OrAdded][element := set[OrAdded][element][tag := true]]]
}

/// `tag` has never been used for `element`.
/// Concurrent calls keep this true if `tag` is `{:fresh}` and removals require `orCanRemove`.
function orCanAdd<e, t>(set: OrSet e t, element: e, tag: t): bool {
    !set[OrAdded][element][tag] && !set[OrRemoved][element][tag]
}

/// `set` without the additions of `element` whose tags are in `seen`. Require `orCanRemove`.
function orRemove<e, t>(set: OrSet e t, element: e, seen: [t]bool): OrSet e t {
    set[
        OrRemoved := set[OrRemoved][
            element := (lambda tag: t :: set[OrRemoved][element][tag] || seen[tag])
        ]
    ]
}

/// `element` was added under every tag in `seen`. Once true, this stays true.
function orCanRemove<e, t>(set: OrSet e t, element: e, seen: [t]bool): bool {
    (forall tag: t :: seen[tag] ==> set[OrAdded][element][tag])
}

/// `seen` has every tag that keeps `element` in the set. Check it with `requires {:origin}`.
function orSeesAll<e, t>(set: OrSet e t, element: e, seen: [t]bool): bool {
    (forall tag: t :: set[OrAdded][element][tag] && !set[OrRemoved][element][tag] ==> seen[tag])
}

/// Some addition of `element` has not been removed.
function orContains<e, t>(set: OrSet e t, element: e): bool {
    (exists tag: t :: set[OrAdded][element][tag] && !set[OrRemoved][element][tag])
}

/// Nothing was ever added or removed.
function orIsNew<e, t>(set: OrSet e t): bool {
    (forall element: e, tag: t :: orCanAdd(set, element, tag))
}

@equals @this == @other;
