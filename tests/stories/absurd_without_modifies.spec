// result: faulty
// refuted: absurdity visit; totality visit
@variables
var visits: int;
@operations
procedure visit() ensures visits == old(visits) + 1;
