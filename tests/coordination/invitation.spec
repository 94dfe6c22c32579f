// The effect converges, and the answer to the caller is what two replicas can both give.
@init
type Code;
@variables
var spent: [Code]bool;
@equals [Code]bool @as @this == @other;
@operations
procedure accept(code: Code)
    modifies spent;
    let admitted = !spent[code];
    ensures spent == old(spent)[code := true];
