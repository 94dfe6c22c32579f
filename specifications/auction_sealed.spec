// auction.spec's bidding, with a close in two steps that needs no lock. Each region seals the lot
// for its own bidders. Once a replica has seen every seal it has seen every bid, and can settle.
// The price is that a lot stays unsettled while a region is cut off.
@import Table, MaxRegister;

@init
type Region;
type Lot;

@variables
var highest: Table Lot MaxRegister;
var sealed: Table Lot (Table Region bool);
var settled: Table Lot bool;
var price: Table Lot int;

@invariant
forall l: Lot :: highest[l] >= 0;
forall l: Lot, r: Region :: settled[l] ==> sealed[l][r];
forall l: Lot :: settled[l] ==> price[l] == highest[l];

@start
allAre(highest, 0) && allAre(settled, false) && allAre(price, 0);
forall l: Lot :: allAre(sealed[l], false);

@operations

procedure bid(l: Lot, amount: int, {:replica} here: Region)
    requires !sealed[l][here] && amount > 0;
{ highest[l] := maxWrite(highest[l], amount); }

procedure seal(l: Lot, {:replica} here: Region)
{ sealed[l][here] := true; }

procedure settle(l: Lot)
    requires allAre(sealed[l], true);
    let final = highest[l];
{ settled[l], price[l] := true, final; }
