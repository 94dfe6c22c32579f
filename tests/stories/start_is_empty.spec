// result: faulty
// refuted: start
@variables
var free: int;
@start
free > 5;
free < 3;
@operations
procedure grow() modifies free; ensures free == old(free) + 1;
