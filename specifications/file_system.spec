// Folders form a tree, and every file is in a folder. Moving folder A into B and moving B into A
// are each allowed, but together they make a cycle that is cut off from the root.
// A file cannot make a cycle: only two moves of the same file conflict.
@import Table, Tree;

@init
type Folder;
type File;
const ROOT: Folder;

@variables
var parent: Table Folder Folder;
var above: Tree Folder;
var stored: Table File bool;
var home: Table File Folder;

@invariant
treeIsAcyclic(above);
treeHasRoot(above, ROOT);
treeHasParents(above, ROOT, parent);

@start
allAre(parent, ROOT) && treeIsFlat(above, ROOT);
allAre(stored, false) && allAre(home, ROOT);

@operations

procedure createFile({:fresh} file: File, target: Folder)
    requires !stored[file];
{ stored[file], home[file] := true, target; }

procedure moveFile(file: File, target: Folder)
    requires stored[file];
{ home[file] := target; }

procedure moveFolder(folder: Folder, target: Folder)
    requires !treeWithin(above, target, folder);
{
    parent[folder] := target;
    above := treeMove(above, folder, target);
}
