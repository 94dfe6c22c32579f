// Tournaments have a limited number of places, and begin only with two players or more.
// Two entries can take the last place, and a player can leave just as play begins.
@import Table, Aggregates;

@init
type Player;
type Tournament;
const PLACES: int;
axiom PLACES >= 2;

@variables
var begun: Table Tournament bool;
var entered: Table Tournament (Table Player bool);

@invariant
forall t: Tournament :: countOf(entered[t]) <= PLACES;
forall t: Tournament :: begun[t] ==> countOf(entered[t]) >= 2;

@start
allAre(begun, false);
forall t: Tournament :: allAre(entered[t], false);

@operations

procedure enter(t: Tournament, p: Player)
    requires countOf(entered[t]) < PLACES;
{ entered[t][p] := true; }

procedure leave(t: Tournament, p: Player)
    requires !begun[t];
{ entered[t][p] := false; }

procedure begin(t: Tournament)
    requires countOf(entered[t]) >= 2;
{ begun[t] := true; }
