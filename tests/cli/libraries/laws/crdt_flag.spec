// Raising commutes with itself. A new flag is lowered.
@import CrdtFlag;

@variables
var f: CrdtFlag;
var lawful: bool;

@invariant
lawful;

@operations

procedure raise()
    modifies f;
    ensures setFlag(f);

procedure laws(new: CrdtFlag, raised: CrdtFlag)
    modifies lawful;
    requires initialiseFlag(new) && setFlag(raised);
    ensures lawful == (!status(new) && status(raised));
