// Pouring from one vat into another needs room in the one and wine in the other.
@init
type Vat;
@variables
var litres: [Vat]int;
var tasted: [Vat]bool;
@equals [Vat]int @as @this == @other;
@equals [Vat]bool @as @this == @other;
@invariant
forall v: Vat :: 0 <= litres[v] && litres[v] <= 100;
@operations
procedure bottle(vat: Vat)
    modifies litres;
    requires litres[vat] > 0;
    ensures litres == old(litres[vat := litres[vat] - 1]);
procedure pour(from: Vat, to: Vat)
    modifies litres;
    requires from != to && litres[from] > 0 && litres[to] < 100;
    ensures litres == old(litres[from := litres[from] - 1][to := litres[to] + 1]);
procedure taste(vat: Vat) modifies tasted; ensures tasted == old(tasted)[vat := true];
