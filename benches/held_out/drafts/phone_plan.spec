// Prepaid lines, with credit that can be given away.
@import Table;

@init
type Line;
datatype Service { Unused, Active, Barred, Ended }

@variables
var service: Table Line Service;
var credit, data: Table Line int;

@invariant forall l: Line :: credit[l] >= 0 && data[l] >= 0;

@start allAre(service, Unused) && allAre(credit, 0) && allAre(data, 0);

@operations

procedure activate(l: Line)
    requires service[l] is Unused || service[l] is Barred;
{ service[l] := Active; }

procedure topUp(l: Line, amount: int)
    requires amount > 0;
{ credit[l] := credit[l] + amount; }

procedure give(from: Line, to: Line, amount: int)
    requires service[from] is Active && amount > 0 && amount <= credit[from];
{
    credit[from] := credit[from] - amount;
    credit[to] := credit[to] + amount;
}

procedure buyData(l: Line, megabytes: int)
    requires service[l] is Active && megabytes > 0 && megabytes <= credit[l];
{ credit[l], data[l] := credit[l] - megabytes, megabytes; }

procedure browse(l: Line, megabytes: int)
    requires service[l] is Active && megabytes <= data[l];
{ data[l] := data[l] - megabytes; }

procedure bar(l: Line)
    requires service[l] is Active;
{ service[l] := Barred; }

procedure end(l: Line)
    requires service[l] is Active || service[l] is Barred;
{ service[l] := Ended; }
