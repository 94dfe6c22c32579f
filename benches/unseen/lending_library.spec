// A public library with several branches: copies are lent, returned and withdrawn, and members have a loan limit.
@import Table, Aggregates;

@init
type Copy;
type Member;

@variables
var stocked: Table Copy bool;
var lent: Table Copy bool;
var borrower: Table Copy Member;
var hasCard: Table Member bool;

@invariant
forall c: Copy :: lent[c] ==> stocked[c];
forall c: Copy :: lent[c] ==> hasCard[borrower[c]];
forall m: Member :: countWith(lent, borrower, m) <= 3;

@start
allAre(stocked, false);
allAre(lent, false);
allAre(hasCard, false);

@operations

procedure acquire(c: Copy)
    modifies stocked;
    ensures stocked == old(stocked[c := true]);

procedure issueCard(m: Member)
    modifies hasCard;
    ensures hasCard == old(hasCard[m := true]);

procedure lend(c: Copy, m: Member)
    modifies lent, borrower;
    requires stocked[c] && !lent[c] && hasCard[m];
    requires countWith(lent, borrower, m) < 3;
    ensures lent == old(lent[c := true]);
    ensures borrower == old(borrower[c := m]);

procedure giveBack(c: Copy)
    modifies lent;
    requires lent[c];
    ensures lent == old(lent[c := false]);

procedure discard(c: Copy)
    modifies stocked;
    requires stocked[c] && !lent[c];
    ensures stocked == old(stocked[c := false]);
