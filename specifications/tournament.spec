// Tournaments have a limited number of places, and begin only with two players or more.
// Two entries can take the last place, and a player can leave just as play begins.
@import Table, Aggregates, Relations;

@init
type Player;
type Tournament;
const PLACES: int;
axiom PLACES >= 2;

@variables
var member: Table Player bool;
var announced: Table Tournament bool;
var begun: Table Tournament bool;
var entered: Table Tournament (Table Player bool);

@invariant
joins(entered, announced, member);
forall t: Tournament :: countOf(entered[t]) <= PLACES;
forall t: Tournament :: begun[t] ==> countOf(entered[t]) >= 2;

@start
allAre(member, false) && allAre(announced, false) && allAre(begun, false);
forall t: Tournament :: allAre(entered[t], false);

@operations

procedure signUp(p: Player)
    modifies member;
    ensures member == old(member)[p := true];

procedure announce(t: Tournament)
    modifies announced;
    ensures announced == old(announced)[t := true];

procedure enter(t: Tournament, p: Player)
    modifies entered;
    requires announced[t] && member[p];
    requires countOf(entered[t]) < PLACES;
    ensures entered == putAt(old(entered), t, p, true);

procedure leave(t: Tournament, p: Player)
    modifies entered;
    requires entered[t][p] && !begun[t];
    ensures entered == putAt(old(entered), t, p, false);

procedure begin(t: Tournament)
    modifies begun;
    requires countOf(entered[t]) >= 2;
    ensures begun == old(begun)[t := true];
