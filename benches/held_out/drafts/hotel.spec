// Guests check in, run up a bill, and check out.
@import Table, Option;

@init
type Room, Guest;

@variables
var guest: Table Room (Option Guest);
var clean, blocked: Table Room bool;
var bill: Table Room int;

@invariant forall r: Room :: blocked[r] ==> guest[r] is None;

@start allAre(guest, None) && allAre(clean, true) && allAre(blocked, false) && allAre(bill, 0);

@operations

procedure checkIn(r: Room, g: Guest)
    requires guest[r] is None && !blocked[r];
{ guest[r] := Some(g); }

procedure charge(r: Room, amount: int)
    requires guest[r] is Some;
{ bill[r] := bill[r] + amount; }

procedure settle(r: Room, amount: int)
    requires amount > 0 && amount <= bill[r];
{ bill[r] := bill[r] - amount; }

procedure checkOut(r: Room, g: Guest)
    requires guest[r] is Some;
{ guest[r], clean[r] := None, false; }

procedure tidy(r: Room)
    requires !clean[r];
{ clean[r] := true; }

procedure block(r: Room)
    requires guest[r] is None;
{ blocked[r] := true; }

procedure unblock(r: Room)
    requires blocked[r];
{ blocked[r] := false; }
