// An auction site in the style of RUBiS: nicknames are unique, and a closed lot goes to its highest
// bid. Bids never wait for each other, but closing a lot conflicts with bidding on it.
// See auction_sealed.spec for a close that needs no lock.
@import Table, Option, MaxRegister;

@init
type User;
type Nickname;
type Lot;

@variables
/// `None` until the user registers.
var nickname: Table User (Option Nickname);
/// Each user's highest bid on a lot, or 0.
var bids: Table Lot (Table User MaxRegister);
/// `None` while the lot is open.
var winner: Table Lot (Option User);

@invariant
/// Nicknames are unique.
forall u: User, v: User :: u != v && nickname[u] is Some ==> nickname[u] != nickname[v];
forall l: Lot, u: User :: bids[l][u] >= 0;
/// Bidders are registered.
forall l: Lot, u: User :: bids[l][u] > 0 ==> nickname[u] is Some;
/// The winner has bid.
forall l: Lot :: winner[l] is Some ==> bids[l][winner[l]->value] > 0;
/// Nobody has outbid the winner.
forall l: Lot, u: User :: winner[l] is Some ==> bids[l][u] <= bids[l][winner[l]->value];

@start
allAre(nickname, None) && allAre(winner, None);
forall l: Lot :: allAre(bids[l], 0);

@operations

procedure register({:fresh} u: User, name: Nickname)
    requires nickname[u] is None && (forall v: User :: nickname[v] != Some(name));
{ nickname[u] := Some(name); }

procedure bid(l: Lot, u: User, amount: int)
    requires nickname[u] is Some && winner[l] is None && amount > 0;
{ bids[l][u] := maxWrite(bids[l][u], amount); }

procedure close(l: Lot, best: User)
    requires winner[l] is None && bids[l][best] > 0;
    requires forall u: User :: bids[l][u] <= bids[l][best];
{ winner[l] := Some(best); }
