// result: safe
// A cache of jobs exists, and what it holds is a known job.
@init
type Job;
type Cache a;
@variables
var held: <a>[Cache a]a;
var known: <a>[a]bool;
var hasWork: bool;
@equals <a>[Cache a]a @as @this == @other;
@equals <a>[a]bool @as @this == @other;
@invariant
forall <a> c: Cache a :: known[held[c]];
hasWork ==> (exists j: Job :: known[j]);
@operations
procedure wake() modifies hasWork; ensures hasWork;
