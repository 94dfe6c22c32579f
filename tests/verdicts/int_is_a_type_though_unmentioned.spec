// result: safe
@variables
var ok: bool;
@invariant
ok;
@operations
procedure look() modifies ok;
    ensures ok == (exists <a> x: a, y: a, z: a :: x != y && y != z && x != z);
