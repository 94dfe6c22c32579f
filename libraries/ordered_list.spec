/// A list in which each element keeps its position, so that concurrent edits shift nothing.
/// Positions are fractions, and there is always another between two. An insertion takes a
/// `{:fresh}` element and a `{:fresh}` position.
@type datatype
@name OrderedList

@content

/// A place in the order. To make it unique, end the fraction with digits of the replica's own.
datatype ListPosition { ListPosition(rank: real) }

/// A removed element keeps its position, so that one can still insert beside it.
datatype ListSlot { ListUnused, ListPlaced(position: ListPosition, isShown: bool) }

/// A list of elements of type `e`.
type OrderedList e = [e]ListSlot;

/// `list` with `element` at `position`. Require `listCanInsert`.
function listInsert<e>(list: OrderedList e, element: e, position: ListPosition): OrderedList e {
    list[element := ListPlaced(position, true)]
}

/// `element` and `position` are both new.
function listCanInsert<e>(list: OrderedList e, element: e, position: ListPosition): bool {
    list[element] is ListUnused
    && (forall other: e :: list[other] is ListPlaced ==> list[other]->position != position)
}

/// `position` comes after `element`. Check it with `requires`, since it stays true.
function listIsAfter<e>(list: OrderedList e, position: ListPosition, element: e): bool {
    list[element] is ListPlaced && list[element]->position->rank < position->rank
}

/// `position` comes before `element`.
function listIsBefore<e>(list: OrderedList e, position: ListPosition, element: e): bool {
    list[element] is ListPlaced && position->rank < list[element]->position->rank
}

/// `list` without `element`. Require `listHad`.
function listRemove<e>(list: OrderedList e, element: e): OrderedList e {
    list[element := ListPlaced(list[element]->position, false)]
}

/// `element` has been inserted, and may have been removed.
function listHad<e>(list: OrderedList e, element: e): bool { list[element] is ListPlaced }

/// `element` is in the list.
function listHas<e>(list: OrderedList e, element: e): bool {
    list[element] is ListPlaced && list[element]->isShown
}

/// Both have been inserted, and `first` comes before `second`.
function listPrecedes<e>(list: OrderedList e, first: e, second: e): bool {
    listHad(list, second) && listIsAfter(list, list[second]->position, first)
}

/// No two elements have one position. Put this in the invariant.
function listIsValid<e>(list: OrderedList e): bool {
    (forall a: e, b: e ::
        a != b && listHad(list, a) && listHad(list, b) ==> list[a]->position != list[b]->position
    )
}

/// Nothing has been inserted.
function listIsNew<e>(list: OrderedList e): bool {
    (forall element: e :: list[element] is ListUnused)
}

@equals @this == @other;
