// All-or-nothing crowdfunding: pledges are held until a campaign succeeds or fails.
@import Table, Aggregates;

@init
type Campaign, Backer;
datatype Stage { Draft, Live, Funded, Failed, PaidOut }

@variables
var stage: Table Campaign Stage;
var goal, raised: Table Campaign int;
var pledge: Table Campaign (Table Backer int);
var escrow: int;

@invariant
forall c: Campaign, b: Backer :: pledge[c][b] >= 0;
forall c: Campaign :: raised[c] == sumOf(pledge[c]);
forall c: Campaign :: stage[c] is Draft ==> raised[c] == 0;
forall c: Campaign :: stage[c] != Draft ==> goal[c] > 0;
forall c: Campaign :: stage[c] is Funded ==> raised[c] >= goal[c];
escrow == sumOf((lambda c: Campaign :: if stage[c] is PaidOut then 0 else raised[c]));

@start
allAre(stage, Draft) && allAre(goal, 0) && allAre(raised, 0) && escrow == 0;
forall c: Campaign :: allAre(pledge[c], 0);

@operations

procedure launch(c: Campaign, target: int)
    requires stage[c] is Draft;
    requires target > 0;
{
    stage[c] := Live;
    goal[c] := target;
}

procedure back(c: Campaign, b: Backer, amount: int)
    requires stage[c] is Live;
    requires amount > 0;
{
    pledge[c][b] := pledge[c][b] + amount;
    raised[c] := raised[c] + amount;
    escrow := escrow + amount;
}

procedure withdraw(c: Campaign, b: Backer, amount: int)
    requires stage[c] is Live || stage[c] is Failed;
    requires amount > 0;
    requires amount <= pledge[c][b];
{
    pledge[c][b] := pledge[c][b] - amount;
    raised[c] := raised[c] - amount;
    escrow := escrow - amount;
}

procedure succeed(c: Campaign)
    requires stage[c] is Live;
    requires raised[c] >= goal[c];
{ stage[c] := Funded; }

procedure fail(c: Campaign)
    requires stage[c] is Live;
    requires raised[c] < goal[c];
{ stage[c] := Failed; }

procedure payOut(c: Campaign)
    requires stage[c] is Funded;
{
    escrow := escrow - raised[c];
    stage[c] := PaidOut;
}
