// result: safe
// refuted: nothing
@variables
var peak: int;
@operations
procedure see(n: int)
    modifies peak;
    ensures peak >= n && peak >= old(peak) && (peak == n || peak == old(peak));
