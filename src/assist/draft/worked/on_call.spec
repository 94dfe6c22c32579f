// Doctors go on and off call, and at least one is always on call. A doctor can go on call only
// while the rota is open, but closing the rota need not wait for those who are just doing so.

@import Table, Aggregates;

@init
type Doctor;

@variables
var onCall: Table Doctor bool;
var rotaOpen: bool;

@invariant
countOf(onCall) >= 1;

@start
rotaOpen && countOf(onCall) == 1;

@operations

procedure goOn(d: Doctor)
    requires {:origin} rotaOpen;
{ onCall[d] := true; }

procedure goOff(d: Doctor)
    requires onCall[d] && countOf(onCall) >= 2;
{ onCall[d] := false; }

procedure closeRota()
{ rotaOpen := false; }
