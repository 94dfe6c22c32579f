// result: faulty
// refuted: completeness switchOn; commutativity switchOn switchOn
@init
type Lamp;
@variables
var lit: [Lamp]bool;
@equals [Lamp]bool @as @this == @other;
@operations
procedure switchOn(lamp: Lamp) modifies lit; ensures lit[lamp];
