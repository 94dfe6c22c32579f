// result: conflicts
// refuted: stability before close; stability close after
@variables
var closed: bool;
@operations
procedure before() requires !closed;
procedure close() modifies closed; ensures closed;
procedure after() requires !closed;
