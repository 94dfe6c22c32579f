// A shared board that people edit offline.
@import Table;

@init
type Lane;
type Card;
type User;
type Text;

@variables
var laneExists: Table Lane bool;
var laneName: Table Lane Text;
var cardExists: Table Card bool;
var laneOf: Table Card Lane;
var title: Table Card Text;
var votes: Table Card int;
var watches: Table User (Table Card bool);

@invariant
/// Each card lies in a lane that exists.
forall c: Card :: cardExists[c] ==> laneExists[laneOf[c]];

@start
allAre(laneExists, false) && allAre(cardExists, false);

@operations

procedure createLane(l: Lane)
    requires !laneExists[l];
{ laneExists[l] := true; }

procedure renameLane(l: Lane, name: Text)
    requires laneExists[l];
{ laneName[l] := name; }

// Only an empty lane may go.
procedure deleteLane(l: Lane)
    requires forall c: Card :: cardExists[c] ==> laneOf[c] != l;
{ laneExists[l] := false; }

procedure createCard(c: Card, l: Lane)
    requires !cardExists[c] && laneExists[l];
{
    cardExists[c] := true;
    laneOf[c] := l;
}

procedure moveCard(c: Card, to: Lane)
    requires cardExists[c] && laneExists[to];
{ laneOf[c] := to; }

procedure renameCard(c: Card, new: Text)
    requires cardExists[c];
{ title[c] := new; }

procedure deleteCard(c: Card)
{ cardExists[c] := false; }

procedure vote(c: Card)
    let seen = votes[c];
{ votes[c] := seen + 1; }

procedure watch(u: User, c: Card)
{ watches[u][c] := true; }

procedure unwatch(u: User, c: Card)
{ watches[u][c] := false; }
