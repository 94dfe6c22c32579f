// A railway interlocking: routes reserve track sections, a signal clears only for a set route, and sections close for works.
@import Table;

@init
type Route;
type Section;
const uses: [Route, Section]bool;

@variables
var isSet: Table Route bool;
var green: Table Route bool;
var closed: Table Section bool;

@invariant
forall r: Route, q: Route, s: Section ::
    r != q && isSet[r] && isSet[q] ==> !(uses[r, s] && uses[q, s]);
forall r: Route :: green[r] ==> isSet[r];
forall r: Route, s: Section :: isSet[r] && uses[r, s] ==> !closed[s];

@start
allAre(isSet, false) && allAre(green, false) && allAre(closed, false);

@operations

procedure setRoute(r: Route)
    modifies isSet;
    requires !isSet[r];
    requires forall s: Section :: uses[r, s] ==> !closed[s];
    requires forall q: Route, s: Section :: isSet[q] && uses[q, s] ==> !uses[r, s];
    ensures isSet == old(isSet[r := true]);

procedure clearSignal(r: Route)
    modifies green;
    requires isSet[r];
    ensures green == old(green[r := true]);

procedure releaseRoute(r: Route)
    modifies isSet, green;
    requires isSet[r];
    ensures isSet == old(isSet[r := false]);
    ensures green == old(green[r := false]);

procedure closeSection(s: Section)
    modifies closed;
    requires forall r: Route :: isSet[r] ==> !uses[r, s];
    ensures closed == old(closed[s := true]);

procedure reopenSection(s: Section)
    modifies closed;
    requires closed[s];
    ensures closed == old(closed[s := false]);
