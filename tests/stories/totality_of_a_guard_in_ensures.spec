// result: faulty
// refuted: totality halve
@variables
var dose: int;
@operations
procedure halve() modifies dose; ensures dose + dose == old(dose);
