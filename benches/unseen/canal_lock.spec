// A canal lock run from two control cabins: two gates, and a chamber that is filled or drained a step at a time.
@init
const TOP: int;
axiom TOP == 4;

@variables
var level: int;
var upperOpen: bool;
var lowerOpen: bool;

@invariant
0 <= level && level <= TOP;
upperOpen ==> level == TOP;
lowerOpen ==> level == 0;

@start
level == 0 && !upperOpen && !lowerOpen;

@operations

procedure fill()
    modifies level;
    requires !upperOpen && !lowerOpen && level < TOP;
    ensures level == old(level) + 1;

procedure drain()
    modifies level;
    requires !upperOpen && !lowerOpen && level > 0;
    ensures level == old(level) - 1;

procedure openUpper()
    modifies upperOpen;
    requires level == TOP;
    ensures upperOpen;

procedure openLower()
    modifies lowerOpen;
    requires level == 0;
    ensures lowerOpen;

procedure closeGates()
    modifies upperOpen, lowerOpen;
    ensures !upperOpen && !lowerOpen;
