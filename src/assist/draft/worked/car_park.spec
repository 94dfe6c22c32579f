// A car park has a fixed number of spaces. Cars enter and leave one at a time, and there are never
// more cars than spaces.

@init
const SPACES: int;
axiom SPACES > 0;

@variables
var cars: int;

@invariant
0 <= cars && cars <= SPACES;

@start
cars == 0;

@operations

procedure enter()
    requires cars < SPACES;
{ cars := cars + 1; }

procedure leave()
    requires cars > 0;
{ cars := cars - 1; }
