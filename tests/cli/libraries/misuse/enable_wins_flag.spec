// Disabling does not lower the flag.
// refuted: safety stop
@import EnableWinsFlag;

@variables
var f: EnableWinsFlag;
var stopped: bool;

@invariant
stopped ==> !status(f);

@operations

procedure stop()
    modifies f, stopped;
    ensures disable(f, old(f)) && stopped;
