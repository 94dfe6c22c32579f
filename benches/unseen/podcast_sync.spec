// A podcast player that syncs between a listener's devices: known episodes, the furthest position heard, and bookmarks.
@import Table, MaxRegister, TwoPhaseSet;

@init
type Episode;
function length(e: Episode): int;
axiom forall e: Episode :: length(e) > 0;

@variables
var feed: TwoPhaseSet Episode;
var heard: Table Episode MaxRegister;
var bookmarks: Table Episode (Table int bool);

@invariant
forall e: Episode :: 0 <= heard[e] && heard[e] <= length(e);
forall e: Episode :: heard[e] > 0 ==> twoPhaseWasAdded(feed, e);
forall e: Episode, second: int :: bookmarks[e][second] ==> 0 < second && second <= heard[e];

@start
twoPhaseIsNew(feed) && allAre(heard, 0);
forall e: Episode, second: int :: !bookmarks[e][second];

@operations

procedure fetch(e: Episode)
    modifies feed;
    ensures feed == twoPhaseAdd(old(feed), e);

procedure archive(e: Episode)
    modifies feed;
    requires twoPhaseWasAdded(feed, e);
    ensures feed == twoPhaseRemove(old(feed), e);

procedure listen(e: Episode, second: int)
    modifies heard;
    requires twoPhaseWasAdded(feed, e) && 0 < second && second <= length(e);
    requires {:origin} twoPhaseContains(feed, e);
    ensures heard == old(heard[e := maxWrite(heard[e], second)]);

procedure bookmark(e: Episode, second: int)
    modifies bookmarks;
    requires 0 < second && second <= heard[e];
    ensures bookmarks == putAt(old(bookmarks), e, second, true);
