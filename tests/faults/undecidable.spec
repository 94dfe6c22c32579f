// Safe, since no two positive cubes add up to a cube, which is beyond any solver.
@variables
var found: bool;
@operations
procedure reset() modifies found; ensures !found;
procedure try(x: int, y: int, z: int)
    modifies found;
    requires x > 0 && y > 0 && z > 0;
    ensures found == (old(found) || x * x * x + y * y * y == z * z * z);
