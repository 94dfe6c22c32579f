// result: faulty
// refuted: safety board; stability board depart
@variables
var gateOpen: bool;
var departed: bool;
var waiting: bool;
@invariant
departed ==> !waiting;
@start
!gateOpen && !departed && !waiting;
@operations
procedure open()
    modifies gateOpen;
    requires {:origin} !departed;
    ensures gateOpen;
procedure board()
    modifies waiting;
    requires {:origin} gateOpen && !departed;
    ensures waiting;
procedure depart()
    modifies departed;
    requires !waiting;
    ensures departed;
