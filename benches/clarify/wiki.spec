@init
type Page;
type Author;

@variables
var locked: [Page]bool;
var admin: [Author]bool;
var revision: [Page]int;

@equals [Page]bool @as @this == @other;
@equals [Author]bool @as @this == @other;
@equals [Page]int @as @this == @other;

@invariant
forall p: Page :: revision[p] >= 0;

@operations

procedure edit(p: Page, a: Author)
    modifies revision;
    requires !locked[p] || admin[a];
    ensures revision == old(revision)[p := old(revision)[p] + 1];

procedure lock(p: Page, a: Author)
    modifies locked;
    requires admin[a];
    ensures locked == old(locked)[p := true];
