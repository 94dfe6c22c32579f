// result: faulty
// refuted: equals
@variables
var draft: int;
var published: bool;
@equals int @as true;
@operations
procedure publish() modifies published; ensures published == (old(draft) > 0);
