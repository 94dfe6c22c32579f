// An auction site in the style of RUBiS: nicknames are unique, and a closed lot goes to its highest
// bid. Bids never wait for each other, but closing a lot conflicts with bidding on it.
// See auction_sealed.spec for a close that needs no lock.
@import Table, Relations, MaxRegister;

@init
type User;
type Nickname;
type Lot;

@variables
var registered: Table User bool;
var nickname: Table User Nickname;
/// Each user's highest bid on a lot, or 0.
var bids: Table Lot (Table User MaxRegister);
var closed: Table Lot bool;
var winner: Table Lot User;

@invariant
isUnique(registered, nickname);
forall l: Lot, u: User :: bids[l][u] >= 0;
forall l: Lot, u: User :: bids[l][u] > 0 ==> registered[u];
forall l: Lot :: closed[l] ==> bids[l][winner[l]] > 0;
forall l: Lot, u: User :: closed[l] ==> bids[l][u] <= bids[l][winner[l]];

@start
allAre(registered, false) && allAre(closed, false);
forall l: Lot :: allAre(bids[l], 0);

@operations

procedure register({:fresh} u: User, name: Nickname)
    modifies registered, nickname;
    requires !registered[u] && isUnused(registered, nickname, name);
    ensures registered == old(registered)[u := true];
    ensures nickname == old(nickname)[u := name];

procedure bid(l: Lot, u: User, amount: int)
    modifies bids;
    requires registered[u] && !closed[l] && amount > 0;
    ensures bids == old(putAt(bids, l, u, maxWrite(bids[l][u], amount)));

procedure close(l: Lot, best: User)
    modifies closed, winner;
    requires !closed[l] && bids[l][best] > 0;
    requires forall u: User :: bids[l][u] <= bids[l][best];
    ensures closed == old(closed)[l := true];
    ensures winner == old(winner)[l := best];
