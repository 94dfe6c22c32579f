// result: conflicts
// refuted: commutativity merge replace; commutativity replace replace
@init
type Node;
@variables
var seen: [Node]bool;
@equals [Node]bool @as @this == @other;
@operations
procedure merge(news: [Node]bool) modifies seen; ensures seen == (lambda n: Node :: old(seen)[n] || news[n]);
procedure replace(news: [Node]bool) modifies seen; ensures seen == news;
