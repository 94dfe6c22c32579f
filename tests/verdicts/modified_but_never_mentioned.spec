// result: faulty
// refuted: completeness count; commutativity count count
@variables
var hits: int;
var misses: int;
@operations
procedure count() modifies hits, misses; ensures hits == old(hits) + 1;
