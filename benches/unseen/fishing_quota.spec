// A fishery's catch quota, split among ports. Each port books landings against its own share and may cede some to another.
@import Table, Aggregates;

@init
type Port;

@variables
var share: Table Port int;
var landed: Table Port int;
var allowed: int;

@invariant
forall p: Port :: landed[p] >= 0;
forall p: Port :: landed[p] <= share[p];
sumOf(share) == allowed;

@start
allAre(share, 0) && allAre(landed, 0) && allowed == 0;

@operations

procedure allot(p: Port, tonnes: int)
    modifies share, allowed;
    requires tonnes > 0;
    ensures share == addAt(old(share), p, tonnes);
    ensures allowed == old(allowed) + tonnes;

procedure land({:replica} here: Port, tonnes: int)
    modifies landed;
    requires tonnes > 0 && landed[here] + tonnes <= share[here];
    ensures landed == addAt(old(landed), here, tonnes);

procedure cede({:replica} here: Port, to: Port, tonnes: int)
    modifies share;
    requires here != to && tonnes > 0 && landed[here] + tonnes <= share[here];
    ensures share == addAt(addAt(old(share), here, -tonnes), to, tonnes);
