@init
type Card;

@variables
var credit: [Card]int;

@equals [Card]int @as @this == @other;

@invariant
forall c: Card :: credit[c] >= 0;

@operations

procedure load(c: Card, cents: int)
    modifies credit;
    requires cents >= 0;
    ensures credit == old(credit)[c := old(credit)[c] + cents];

procedure pay(c: Card, cents: int)
    modifies credit;
    requires credit[c] >= cents;
    ensures credit == old(credit)[c := old(credit)[c] - cents];
