/// A set in which an element is added, then perhaps removed, and never comes back.
/// All updates commute, and a removal wins.
@type datatype
@name TwoPhaseSet

@content

/// The elements of type `e` that were ever added, and those that were ever removed.
type TwoPhaseSet e = [TwoPhaseHalf][e]bool;

/// Names one of the two halves.
type TwoPhaseHalf;

/// The half that records additions.
const unique TwoPhaseAdded: TwoPhaseHalf;

/// The half that records removals.
const unique TwoPhaseRemoved: TwoPhaseHalf;

/// There is no third half.
axiom (forall half: TwoPhaseHalf :: half == TwoPhaseAdded || half == TwoPhaseRemoved);

/// `set` with `element` added. That has no visible effect once it has been removed.
function twoPhaseAdd<e>(set: TwoPhaseSet e, element: e): TwoPhaseSet e {
    set[TwoPhaseAdded := set[TwoPhaseAdded][element := true]]
}

/// `set` with `element` removed for good. Require `twoPhaseWasAdded`.
function twoPhaseRemove<e>(set: TwoPhaseSet e, element: e): TwoPhaseSet e {
    set[TwoPhaseRemoved := set[TwoPhaseRemoved][element := true]]
}

/// `element` was added and not removed. A concurrent removal makes this false.
function twoPhaseContains<e>(set: TwoPhaseSet e, element: e): bool {
    set[TwoPhaseAdded][element] && !set[TwoPhaseRemoved][element]
}

/// `element` was added, whether or not it was removed since. Once true, this stays true.
function twoPhaseWasAdded<e>(set: TwoPhaseSet e, element: e): bool { set[TwoPhaseAdded][element] }

/// Nothing was ever added or removed.
function twoPhaseIsNew<e>(set: TwoPhaseSet e): bool {
    (forall element: e :: !set[TwoPhaseAdded][element] && !set[TwoPhaseRemoved][element])
}

@equals @this == @other;
