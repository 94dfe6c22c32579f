// Insertions and removals need no lock, and the order stays total.
@import OrderedList;

@init
type Line;

@variables
var text: OrderedList Line;

@invariant
listIsValid(text);

@operations

procedure insert({:fresh} line: Line, {:fresh} at: ListPosition, after: Line)
    requires listCanInsert(text, line, at) && listIsAfter(text, at, after);
{ text := listInsert(text, line, at); }

procedure remove(line: Line)
    requires listHad(text, line);
{ text := listRemove(text, line); }

@examples

example (first: Line, new: Line, at: ListPosition)
    given listCanInsert(text, new, at) && listIsAfter(text, at, first);
    call insert(new, at, first) alongside remove(first);
    expect listHas(text, new) && !listHas(text, first) && listPrecedes(text, first, new);
