// result: conflicts
// refuted: stability seal write
// `ship` is never enabled together with `write`, but `seal` can enable it behind a write's back.
// refuted: opposition write ship
@variables
var sealed: bool;
var shipped: bool;
var pages: int;
var shippedPages: int;
@invariant
shipped ==> sealed && shippedPages == pages;
@operations
procedure seal() modifies sealed; ensures sealed;
procedure write() modifies pages; requires !sealed; ensures pages == old(pages) + 1;
procedure ship()
    modifies shipped, shippedPages;
    requires sealed;
    ensures shipped && shippedPages == old(pages);
