@variables
var spare: int;
@invariant
spare >= 0;
@operations
procedure lend() modifies spare; requires spare > 0; ensures spare == old(spare) - 1;
procedure buy() modifies spare; ensures spare == old(spare) + 1;
