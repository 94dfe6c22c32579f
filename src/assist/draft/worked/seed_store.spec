// A store keeps packets of seed by variety. Growers donate packets and request them. The stock of
// a variety never falls below zero.

@import Table;

@init
type Variety;

@variables
var packets: Table Variety int;

@invariant
forall v: Variety :: packets[v] >= 0;

@start
allAre(packets, 0);

@operations

procedure donate(v: Variety, count: int)
    modifies packets;
    requires count > 0;
    ensures packets == addAt(old(packets), v, count);

procedure request(v: Variety, count: int)
    modifies packets;
    requires count > 0 && packets[v] >= count;
    ensures packets == addAt(old(packets), v, -count);
