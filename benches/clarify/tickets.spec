@init
type Ticket;

@variables
var resolved: [Ticket]bool;
var priority: [Ticket]int;

@equals [Ticket]bool @as @this == @other;
@equals [Ticket]int @as @this == @other;

@operations

procedure resolve(t: Ticket)
    modifies resolved, priority;
    requires !resolved[t];
    ensures resolved == old(resolved)[t := true];

procedure escalate(t: Ticket)
    modifies priority;
    ensures priority == old(priority)[t := old(priority)[t] + 1];
