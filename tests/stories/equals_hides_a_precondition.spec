// result: faulty
// refuted: equals
@init
type Door;
const FRONT: Door;
@variables
var open: [Door]bool;
@equals [Door]bool @as @this[FRONT] == @other[FRONT];
@operations
procedure enter(door: Door) requires open[door];
