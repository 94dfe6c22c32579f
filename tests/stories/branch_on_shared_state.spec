// result: safe
// refuted: nothing
@variables
var samples: int;
@invariant
samples >= 0;
@operations
procedure take()
    modifies samples;
    ensures samples == (if old(samples) > 0 then old(samples) - 1 else 0);
