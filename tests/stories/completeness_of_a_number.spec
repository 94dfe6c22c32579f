// result: faulty
// refuted: completeness tick; commutativity tick tick
@variables
var clock: int;
@operations
procedure tick() modifies clock; ensures clock > old(clock);
