/// A hierarchy without cycles, kept as the relation between each node and its ancestors.
/// Every value of the node type is in the tree; leave those that are not in use under the root.
@type datatype
@name Tree

@content

/// `tree[a, d]` says that `a` is above `d`, at any distance.
type Tree n = [n, n]bool;

/// No node is above itself, and what is above a node is above its descendants too.
function treeIsAcyclic<n>(tree: Tree n): bool {
    (forall a: n :: !tree[a, a])
    && (forall a: n, b: n, c: n :: tree[a, b] && tree[b, c] ==> tree[a, c])
}

/// `root` is above every other node.
function treeHasRoot<n>(tree: Tree n, root: n): bool {
    (forall a: n :: a != root ==> tree[root, a])
}

/// The ancestors of every node but the root are its `parent` and the ancestors of that.
/// With `treeIsAcyclic`, following `parent` meets no node twice before it reaches the root.
/// The root's own `parent` is free, and may be any node: stop there, or state it yourself.
function treeHasParents<n>(tree: Tree n, root: n, parent: [n]n): bool {
    (forall a: n, d: n :: d != root ==> (tree[a, d] <==> treeWithin(tree, parent[d], a)))
}

/// A node's ancestors form one chain. Use this in a model that keeps no `parent`.
function treeIsLinear<n>(tree: Tree n): bool {
    (forall a: n, b: n, c: n :: tree[a, c] && tree[b, c] ==> a == b || tree[a, b] || tree[b, a])
}

/// `node` is `top`, or is below it.
function treeWithin<n>(tree: Tree n, node: n, top: n): bool { node == top || tree[top, node] }

/// `tree` with `node`, and all that is below it, moved under `target`.
/// Require `!treeWithin(tree, target, node)`, or the move makes a cycle. It updates no `parent`.
function treeMove<n>(tree: Tree n, node: n, target: n): Tree n {
    (lambda a: n, d: n ::
        if treeWithin(tree, d, node) then
            treeWithin(tree, target, a) || (treeWithin(tree, a, node) && tree[a, d])
        else
            tree[a, d]
    )
}

/// Every other node is directly under the root.
function treeIsFlat<n>(tree: Tree n, root: n): bool {
    (forall a: n, d: n :: tree[a, d] <==> a == root && d != root)
}

@equals @this == @other;
