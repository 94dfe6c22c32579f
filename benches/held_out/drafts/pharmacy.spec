// Prescriptions are filled from stock, a number of times.
@import Table;

@init
type Script, Patient, Drug;
datatype Status { Unwritten, Valid, Revoked }

@variables
var stock: Table Drug int;
var recalled: Table Drug bool;
var status: Table Script Status;
var patient: Table Script Patient;
var drug: Table Script Drug;
var refills: Table Script int;

@invariant
forall d: Drug :: stock[d] >= 0;
forall s: Script :: refills[s] >= 0;

@start allAre(stock, 0) && allAre(recalled, false) && allAre(status, Unwritten) && allAre(refills, 0);

@operations

procedure deliver(d: Drug, packs: int)
    requires packs > 0;
{ stock[d] := stock[d] + packs; }

procedure recall(d: Drug)
{ recalled[d] := true; }

procedure prescribe({:fresh} s: Script, p: Patient, d: Drug, times: int)
    requires status[s] is Unwritten && !recalled[d] && times > 0;
{ status[s], patient[s], drug[s], refills[s] := Valid, p, d, times; }

procedure fill(s: Script, p: Patient)
    requires status[s] is Valid && refills[s] > 0 && stock[drug[s]] > 1;
{ refills[s], stock[drug[s]] := refills[s] - 1, stock[drug[s]] - 1; }

procedure extend(s: Script, times: int)
    requires times > 0;
{ refills[s] := refills[s] + times; }

procedure revoke(s: Script)
    requires status[s] is Valid;
{ status[s] := Revoked; }
