// All updates commute, and enabling wins over disabling.
@import EnableWinsFlag;

@variables
var f: EnableWinsFlag;
var lawful: bool;

@invariant
lawful;

@operations

procedure on()
    modifies f;
    ensures enable(f, old(f));

procedure off()
    modifies f;
    ensures disable(f, old(f));

procedure laws(f0: EnableWinsFlag, f1: EnableWinsFlag, f2: EnableWinsFlag)
    modifies lawful;
    requires initialiseFlag(f0) && enable(f1, f0) && disable(f2, f1);
    ensures lawful == (!status(f0) && status(f2));
