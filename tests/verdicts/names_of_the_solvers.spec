// result: conflicts
// refuted: stability push push
@init
type String;
type Array;
type Int;
const and: String;
function select(store: String): Array;
function distinct(x: Int): bool;
@variables
var pop: [Array]int;
@equals [Array]int @as @this == @other;
@invariant
pop[select(and)] <= 1;
@operations
procedure push(ite: Int, is: String)
    modifies pop;
    requires distinct(ite) && pop[select(is)] < 1;
    ensures pop == old(pop)[select(is) := old(pop)[select(is)] + 1];
