// result: safe
// refuted: nothing
@init
type Part;
function digest(m: [Part]bool): int;
@variables
var parts: [Part]bool;
var checksum: int;
@equals [Part]bool @as forall p: Part :: @this[p] == @other[p];
@invariant
checksum == digest(parts);
@operations
procedure add(p: Part)
    modifies parts, checksum;
    ensures parts == old(parts)[p := true] && checksum == digest(parts);
