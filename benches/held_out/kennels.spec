// A boarding kennel, written with `ensures`: dogs are booked, vaccinated and given a pen.
@import Table, Aggregates;

@init
type Dog, Pen;
datatype Stay { Home, Booked, Boarding }
const PLACES: int;
axiom PLACES > 0;

@variables
var stay: Table Dog Stay;
var vaccinated: Table Dog bool;
var penOf: Table Dog Pen;
var occupied: Table Pen bool;
var taken: int;

@invariant
taken <= PLACES;
taken == countOf((lambda d: Dog :: stay[d] != Home));
forall d: Dog :: stay[d] is Boarding ==> vaccinated[d];
forall d: Dog :: stay[d] is Boarding ==> occupied[penOf[d]];
forall d, e: Dog :: d != e && stay[d] is Boarding && stay[e] is Boarding ==> penOf[d] != penOf[e];

@start allAre(stay, Home) && allAre(vaccinated, false) && allAre(occupied, false) && taken == 0;

@operations

procedure vaccinate(d: Dog)
    modifies vaccinated;
    ensures vaccinated == old(vaccinated[d := true]);

procedure book(d: Dog)
    modifies stay, taken;
    requires stay[d] is Home;
    requires taken < PLACES;
    ensures stay == old(stay[d := Booked]);
    ensures taken == old(taken) + 1;

procedure cancel(d: Dog)
    modifies stay, taken;
    requires stay[d] is Booked;
    ensures stay == old(stay[d := Home]);
    ensures taken == old(taken) - 1;

procedure dropOff(d: Dog, p: Pen)
    modifies stay, penOf, occupied;
    requires stay[d] is Booked;
    requires vaccinated[d];
    requires !occupied[p];
    ensures stay == old(stay[d := Boarding]);
    ensures penOf == old(penOf[d := p]);
    ensures occupied == old(occupied[p := true]);

procedure move(d: Dog, to: Pen)
    modifies penOf, occupied;
    requires stay[d] is Boarding;
    requires !occupied[to];
    ensures penOf == old(penOf[d := to]);
    ensures occupied == old(occupied[penOf[d] := false][to := true]);

procedure pickUp(d: Dog)
    modifies stay, occupied, taken;
    requires stay[d] is Boarding;
    ensures stay == old(stay[d := Home]);
    ensures occupied == old(occupied[penOf[d] := false]);
    ensures taken == old(taken) - 1;
