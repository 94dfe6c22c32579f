// Artists upload new songs, and listeners put them on playlists. A playlist holds only live songs.
// A song's artist may retract it, which takes it off every playlist.

@import Table, Option;

@init
type Song, Artist, Playlist;
datatype Status { Absent, Live, Retracted }
datatype Track { Track(status: Status, artist: Option Artist) }

@variables
var tracks: Table Song Track;
var holds: Table Playlist (Table Song bool);

@invariant
forall p: Playlist, s: Song :: holds[p][s] ==> tracks[s]->status is Live;

@start
allAre(tracks, Track(Absent, None));
forall p: Playlist :: allAre(holds[p], false);

@operations

procedure upload({:fresh} s: Song, a: Artist)
    requires tracks[s]->status is Absent;
{ tracks[s] := Track(Live, Some(a)); }

procedure append(p: Playlist, s: Song)
    requires tracks[s]->status is Live;
{ holds[p][s] := true; }

procedure retract(s: Song, a: Artist)
    requires tracks[s]->artist == Some(a);
{
    tracks[s]->status := Retracted;
    forall p: Playlist { holds[p][s] := false; }
}
