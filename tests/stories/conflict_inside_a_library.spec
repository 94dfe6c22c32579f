// result: conflicts
// refuted: stability untag pin
// refuted: commutativity tag untag
@import Set;
@init
type Label;
@variables
var labels: Set;
var pinned: [Label]bool;
@equals [Label]bool @as @this == @other;
@invariant
forall l: Label :: pinned[l] ==> setIn(l, labels);
@operations
procedure tag(l: Label) modifies labels; ensures setAdd(l, labels, old(labels));
procedure untag(l: Label)
    modifies labels;
    requires !pinned[l];
    ensures setRemove(l, labels, old(labels));
procedure pin(l: Label)
    modifies pinned;
    requires setIn(l, labels);
    ensures pinned == old(pinned)[l := true];
