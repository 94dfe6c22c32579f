// A phone call is charged to the plan that its line belongs to, and lines move between plans.
@init
type Line;
type Plan;
@variables
var planOf: [Line]Plan;
var minutes: [Plan]int;
@equals [Line]Plan @as @this == @other;
@equals [Plan]int @as @this == @other;
@invariant
forall p: Plan :: minutes[p] >= 0;
@operations
procedure talk(line: Line)
    modifies minutes;
    requires minutes[planOf[line]] > 0;
    ensures minutes == old(minutes[planOf[line] := minutes[planOf[line]] - 1]);
procedure topUp(plan: Plan)
    modifies minutes;
    ensures minutes == old(minutes[plan := minutes[plan] + 60]);
