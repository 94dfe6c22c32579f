// A move under one of its own descendants makes a cycle.
// refuted: safety move
// refuted: commutativity move move
@import Tree;

@init
type Node;

@variables
var t: Tree Node;

@invariant
treeIsAcyclic(t);

@operations

procedure move(n: Node, target: Node)
    modifies t;
    requires n != target;
    ensures t == treeMove(old(t), n, target);
