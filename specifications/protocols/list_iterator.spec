// A cursor between the elements of a list, after Java's ListItr. `last` is the position of the element that the latest
// move passed over, or -1. A move off either end passes over nothing.

@variables
var size: int;
var cursor: int;
var last: int;

@invariant 0 <= cursor && cursor <= size;
    last == -1 || (0 <= last && last < size);

@start cursor == 0 && size >= 0 && last == -1;

@operations

procedure next()
    modifies cursor, last;
    ensures if old(cursor) < size then last == old(cursor) && cursor == old(cursor) + 1
        else last == -1 && cursor == old(cursor);

procedure previous()
    modifies cursor, last;
    ensures last == old(cursor) - 1;
    ensures cursor == (if old(cursor) > 0 then old(cursor) - 1 else 0);

procedure add()
    modifies size, cursor, last;
    ensures size == old(size) + 1 && cursor == old(cursor) + 1 && last == -1;

procedure remove()
    modifies size, cursor, last;
    requires last != -1;
    ensures size == old(size) - 1 && cursor == old(last) && last == -1;

/// Replaces the element at `last`, which changes no position.
procedure set()
    requires last != -1;
