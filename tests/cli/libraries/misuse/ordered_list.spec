// Without `{:fresh}`, two insertions can take one position.
// refuted: stability insert insert
@import OrderedList;

@init
type Line;

@variables
var text: OrderedList Line;

@operations

procedure insert({:fresh} line: Line, at: ListPosition)
    requires listCanInsert(text, line, at);
{ text := listInsert(text, line, at); }
