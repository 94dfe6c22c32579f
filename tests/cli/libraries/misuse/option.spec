// Nothing is known of the value of `None`.
// refuted: safety clear
@import Option;

@variables
var limit: Option int;

@invariant
limit->value >= 0;

@operations

procedure clear()
{ limit := None; }
