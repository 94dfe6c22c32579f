// A reset leaves the value open.
// refuted: completeness reset
// refuted: commutativity reset reset
@import CrdtFlag;

@variables
var f: CrdtFlag;

@operations

procedure reset()
    modifies f;
    ensures resetFlag(f);
