// Second-hand listings, paid for from a wallet.
@import Table;

@init
type Listing, User;
datatype Phase { Unlisted, ForSale, Sold, Withdrawn }

@variables
var wallet: Table User int;
var suspended: Table User bool;
var phase: Table Listing Phase;
var seller: Table Listing User;
var price: Table Listing int;

@invariant
forall u: User :: wallet[u] >= 0;
forall l: Listing :: price[l] >= 0;

@start allAre(wallet, 0) && allAre(suspended, false) && allAre(phase, Unlisted) && allAre(price, 0);

@operations

procedure topUp(u: User, amount: int)
    requires amount > 0;
{ wallet[u] := wallet[u] + amount; }

procedure suspend(u: User)
{ suspended[u] := true; }

procedure list({:fresh} l: Listing, u: User, ask: int)
    requires phase[l] is Unlisted && !suspended[u] && ask > 0;
{ phase[l], seller[l], price[l] := ForSale, u, ask; }

procedure discount(l: Listing, u: User, ask: int)
    requires seller[l] == u && ask > 0;
{ price[l] := ask; }

procedure buy(l: Listing, u: User)
    requires phase[l] is ForSale && price[l] <= wallet[u];
{
    phase[l] := Sold;
    wallet[u] := wallet[u] - price[l];
    wallet[seller[l]] := wallet[seller[l]] + price[l];
}

procedure withdraw(l: Listing, u: User)
    requires phase[l] is ForSale;
{ phase[l] := Withdrawn; }
