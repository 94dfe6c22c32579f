// result: faulty
// refuted: example 2 stamp; example 3 stamp; example 4 stamp; example 5 stamp
@variables
var stamps: int;
@invariant
stamps >= 0;
@operations
procedure stamp(n: int) modifies stamps; requires n > 0; ensures stamps == old(stamps) + n;
@examples
example given stamps == 1; call stamp(2); call stamp(3); expect stamps == old(stamps) + 5;
example given stamps == 1; call stamp(2); expect stamps == 2;
example call stamp(1); refused;
example call stamp(0); expect stamps == old(stamps);
example given stamps < 0; call stamp(1); expect stamps == 0;
example call stamp(0); refused;
