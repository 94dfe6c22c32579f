@init
type Ticket;
@variables
var priority: [Ticket]int;
@equals [Ticket]int @as @this == @other;
@operations
procedure open({:fresh} id: Ticket, level: int)
    modifies priority;
    requires priority[id] == 0 && level > 0;
    ensures priority == old(priority)[id := level];
