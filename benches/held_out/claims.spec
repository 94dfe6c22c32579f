// Insurance claims: one adjuster assesses a claim, and another approves it.
@import Table, Option;

@init
type Policy, Claim, Adjuster;
datatype Status { Unfiled, Filed, Assessed, Approved, Denied, Settled }

@variables
var active: Table Policy bool;
var cover: Table Policy int;
var status: Table Claim Status;
var policyOf: Table Claim Policy;
var asked, granted: Table Claim int;
var assessor, approver: Table Claim (Option Adjuster);
function isOpen(c: Claim): bool { status[c] is Filed || status[c] is Assessed }

@invariant
forall p: Policy :: cover[p] >= 0;
forall c: Claim :: 0 <= granted[c] && granted[c] <= asked[c];
forall c: Claim :: isOpen(c) ==> active[policyOf[c]];
forall c: Claim :: status[c] is Assessed ==> assessor[c] is Some;
forall c: Claim :: status[c] is Approved ==> approver[c] is Some && approver[c] != assessor[c];
forall c: Claim :: status[c] is Unfiled ==> granted[c] == 0;

@start
allAre(active, false) && allAre(cover, 0) && allAre(status, Unfiled);
allAre(asked, 0) && allAre(granted, 0) && allAre(assessor, None) && allAre(approver, None);

@operations

procedure insure(p: Policy, amount: int)
    requires !active[p];
    requires amount > 0;
{ active[p], cover[p] := true, amount; }

procedure lapse(p: Policy)
    requires active[p];
    requires forall c: Claim :: isOpen(c) ==> policyOf[c] != p;
{ active[p] := false; }

procedure file({:fresh} c: Claim, p: Policy, amount: int)
    requires status[c] is Unfiled;
    requires active[p];
    requires amount > 0;
{ status[c], policyOf[c], asked[c] := Filed, p, amount; }

procedure assess(c: Claim, by: Adjuster, amount: int)
    requires status[c] is Filed;
    requires 0 <= amount && amount <= asked[c];
{
    status[c] := Assessed;
    assessor[c] := Some(by);
    granted[c] := amount;
}

procedure approve(c: Claim, by: Adjuster)
    requires status[c] is Assessed;
    requires assessor[c] != Some(by);
    requires granted[c] <= cover[policyOf[c]];
{
    status[c] := Approved;
    approver[c] := Some(by);
    cover[policyOf[c]] := cover[policyOf[c]] - granted[c];
}

procedure deny(c: Claim)
    requires isOpen(c);
{ status[c] := Denied; }

procedure settle(c: Claim)
    requires status[c] is Approved;
{ status[c] := Settled; }
