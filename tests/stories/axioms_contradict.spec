// result: faulty
// refuted: axioms; absurdity board; opposition board board
@init
const SEATS: int;
const CREW: int;
axiom CREW >= 2;
axiom SEATS < 2;
@variables
var aboard: int;
@invariant
CREW <= aboard && aboard <= SEATS;
@operations
procedure board() modifies aboard; ensures aboard == old(aboard) + 1;
