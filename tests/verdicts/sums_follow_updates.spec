// result: conflicts
// refuted: stability grant grant
@init
type Team;
function {:builtin "sum"} total<k>(m: [k]int): int;
@variables
var budget: [Team]int;
@equals [Team]int @as @this == @other;
@invariant
total(budget) <= 2;
@operations
procedure grant(t: Team) modifies budget; requires total(budget) < 2; ensures budget == old(budget[t := budget[t] + 1]);
procedure cut(t: Team) modifies budget; ensures budget == old(budget[t := budget[t] - 1]);
