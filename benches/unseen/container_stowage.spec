// The stowage plan of a container ship, edited by several planners.
// No hold is overweight, and dangerous goods go only in ventilated holds.
@import Table, Aggregates;

@init
type Box;
type Hold;
const LIMIT: int;
axiom LIMIT > 0;
function weight(b: Box): int;
function dangerous(b: Box): bool;
axiom forall b: Box :: weight(b) > 0;

@variables
var aboard: Table Box bool;
var holdOf: Table Box Hold;
var load: Table Hold int;
var ventilated: Table Hold bool;

@invariant
forall h: Hold :: load[h] <= LIMIT;
forall h: Hold ::
    load[h] == sumOf((lambda b: Box :: if aboard[b] && holdOf[b] == h then weight(b) else 0));
forall b: Box :: aboard[b] && dangerous(b) ==> ventilated[holdOf[b]];

@start
allAre(aboard, false) && allAre(load, 0) && allAre(ventilated, false);

@operations

procedure stow(b: Box, h: Hold)
    modifies aboard, holdOf, load;
    requires !aboard[b] && load[h] + weight(b) <= LIMIT;
    requires dangerous(b) ==> ventilated[h];
    ensures aboard == old(aboard[b := true]);
    ensures holdOf == old(holdOf[b := h]);
    ensures load == addAt(old(load), h, weight(b));

procedure discharge(b: Box, h: Hold)
    modifies aboard, load;
    requires aboard[b] && holdOf[b] == h;
    ensures aboard == old(aboard[b := false]);
    ensures load == addAt(old(load), h, -weight(b));

procedure startFans(h: Hold)
    modifies ventilated;
    ensures ventilated == old(ventilated[h := true]);

procedure stopFans(h: Hold)
    modifies ventilated;
    requires forall b: Box :: aboard[b] && holdOf[b] == h ==> !dangerous(b);
    ensures ventilated == old(ventilated[h := false]);
