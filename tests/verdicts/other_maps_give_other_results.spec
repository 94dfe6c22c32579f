// result: faulty
// refuted: safety add
@init
type Part;
function digest(m: [Part]bool): int;
@variables
var parts: [Part]bool;
var checksum: int;
@equals [Part]bool @as @this == @other;
@invariant
checksum == digest(parts);
@operations
procedure add(p: Part) modifies parts; ensures parts == old(parts)[p := true];
