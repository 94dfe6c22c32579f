// result: faulty
// refuted: start
@variables
var free: int;
var used: int;
@invariant
free >= 0 && used >= 0;
@start
used == 0;
@operations
procedure grow() modifies free; ensures free == old(free) + 1;
