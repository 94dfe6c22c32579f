// A store keeps packets of seed by variety, with room for 500 in all. Growers donate packets and
// request them. The stock of a variety never falls below zero.

@import Table, Aggregates;

@init
type Variety;

@variables
var packets: Table Variety int;

@invariant
forall v: Variety :: packets[v] >= 0;
sumOf(packets) <= 500;

@start
allAre(packets, 0);

@operations

procedure donate(v: Variety, count: int)
    requires count > 0 && sumOf(packets) + count <= 500;
{ packets[v] := packets[v] + count; }

procedure request(v: Variety, count: int)
    requires count > 0 && packets[v] >= count;
{ packets[v] := packets[v] - count; }
