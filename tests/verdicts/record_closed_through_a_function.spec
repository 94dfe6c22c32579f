// result: safe
@init
type Field a;
const unique size: Field int;
const unique lit: Field bool;
function isKnown<a>(f: Field a): bool { f != size ==> f == lit }
axiom (forall <a> f: Field a :: isKnown(f));
const ONE, TWO: <a>[Field a]a;
axiom ONE[size] == TWO[size] && ONE[lit] == TWO[lit];
@variables
var ok: bool;
@invariant
ok;
@operations
procedure compare() modifies ok; ensures ok == (ONE == TWO);
