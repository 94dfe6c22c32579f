// result: conflicts
// refuted: stability pay pay
// Nothing ever adds credit, which the invariant does not say.
@variables
var credit: int;
@invariant
credit >= 0;
@start
credit == 0;
@operations
procedure pay() modifies credit; requires credit > 0; ensures credit == old(credit) - 1;
