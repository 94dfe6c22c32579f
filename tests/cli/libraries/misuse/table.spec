// Writing back a value that was read loses a concurrent update.
// refuted: stability bump bump
@import Table;

@init
type Key;

@variables
var t: Table Key int;

@operations

procedure bump(k: Key)
    modifies t;
    let seen = t[k];
    ensures t == old(t)[k := seen + 1];
