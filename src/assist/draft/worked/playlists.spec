// Artists publish songs, and listeners put them on playlists. A playlist holds only published
// songs, so a song can be retracted only while it is on none.

@import Table;

@init
type Song;
type Playlist;

@variables
var published: Table Song bool;
var holds: Table Playlist (Table Song bool);

@invariant
forall p: Playlist, s: Song :: holds[p][s] ==> published[s];

@operations

procedure publish(s: Song)
    modifies published;
    ensures published == old(published)[s := true];

procedure append(p: Playlist, s: Song)
    modifies holds;
    requires published[s];
    ensures holds == putAt(old(holds), p, s, true);

procedure retract(s: Song)
    modifies published;
    requires forall p: Playlist :: !holds[p][s];
    ensures published == old(published)[s := false];
