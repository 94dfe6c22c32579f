// result: conflicts
// refuted: stability pour pour
// No integer lies between 0 and 1.
@variables
var litres: real;
@invariant
litres < 1.0;
@operations
procedure pour(more: real)
    modifies litres;
    requires 0.0 < more && more < 1 / 3 && litres + more < 1.0;
    ensures litres == old(litres) + more;
