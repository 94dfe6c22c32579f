// A move keeps a tree a tree, and puts the node under its target. Two moves can make a cycle.
// refuted: stability move move
// refuted: commutativity move move
@import Tree;

@init
type Node;
const ROOT: Node;

@variables
var t: Tree Node;
var lawful: bool;

@invariant
treeIsAcyclic(t);
treeHasRoot(t, ROOT);
treeIsLinear(t);
lawful;

@operations

procedure move(n: Node, target: Node)
    modifies t;
    requires !treeWithin(t, target, n);
    ensures t == treeMove(old(t), n, target);

procedure laws(n: Node, target: Node, flat: Tree Node)
    modifies lawful;
    requires treeIsFlat(flat, ROOT);
    ensures
        lawful
            == (
                treeIsAcyclic(flat)
                && treeHasRoot(flat, ROOT)
                && treeMove(flat, n, target)[target, n]
            );
