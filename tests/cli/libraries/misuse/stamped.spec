// Without `{:fresh}`, two writes can tie.
// refuted: commutativity write write
@import Stamped;

@variables
var level: Stamped int;

@operations

procedure write(new: int, stamp: Stamp)
{ level := stampedWrite(level, new, stamp); }
