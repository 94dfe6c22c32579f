// Billing and tickets for many tenants, in 22 operations.
@import Table, Option, Aggregates;

@init
type Org, User, Email, Bill, Coupon, Ticket, Key, Text;
datatype Account { NoUser, Left, Live(email: Email) }
datatype Role { Guest, Owner, Agent }
datatype Plan { NoOrg, Trial, Active, Overdue, Ended, Deleted }
datatype Status { NoBill, Open, Paid, Void }
datatype BillRow { Bill(org: Org, no, total, repaid: int) }
datatype TicketRow { NoTicket, Ticket(org: Org, title: Text, closed: bool, agent: Option User) }

@variables
var user: Table User Account;
var role: Table Org (Table User Role);
var plan: Table Org Plan;
var seats, next: Table Org int;
var coupon: Table Org (Option Coupon);
var uses, limit: Table Coupon int;
var status: Table Bill Status;
var bill: Table Bill BillRow;
var seen: Table Org (Table Key bool);
var ticket: Table Ticket TicketRow;
function size(o: Org): int { countOf((lambda u: User :: role[o][u] != Guest)) }
function isFree(e: Email): bool { forall u: User :: user[u] != Live(e) }
function isLive(o: Org): bool { plan[o] != NoOrg && plan[o] != Deleted }
function coOwned(o: Org, u: User): bool { exists v: User :: v != u && role[o][v] is Owner }

@invariant
forall a, b: User :: a != b && user[a] is Live ==> user[a] != user[b];
forall o: Org, u: User :: role[o][u] != Guest ==> plan[o] != NoOrg && user[u] is Live;
forall o: Org :: isLive(o) ==> size(o) <= seats[o] && (exists u: User :: role[o][u] is Owner);
forall o: Org :: coupon[o] is Some ==> limit[coupon[o]->value] > 0;
forall c: Coupon :: 0 <= uses[c] && uses[c] <= limit[c];
forall b: Bill :: status[b] is Open ==> isLive(bill[b]->org);
forall b: Bill ::
    (var r := bill[b];
        status[b] != NoBill
        ==> r->no < next[r->org]
            && (r->repaid == 0 || (status[b] is Paid && r->repaid <= r->total)));
forall a, b: Bill ::
    a != b && status[a] != NoBill && status[b] != NoBill
    ==> bill[a]->org != bill[b]->org || bill[a]->no != bill[b]->no;
forall t: Ticket ::
    (var r := ticket[t];
        r is Ticket
        ==> plan[r->org] != NoOrg && (r->agent is Some ==> role[r->org][r->agent->value] != Guest));

@start
allAre(user, NoUser) && allAre(plan, NoOrg) && allAre(coupon, None) && allAre(uses, 0);
allAre(limit, 0) && allAre(status, NoBill) && allAre(ticket, NoTicket);
forall o: Org :: allAre(role[o], Guest) && allAre(seen[o], false);

@operations

procedure signUp({:fresh} u: User, e: Email)
    requires user[u] is NoUser && isFree(e);
{ user[u] := Live(e); }

procedure changeEmail(u: User, e: Email)
    requires user[u] is Live && isFree(e);
{ user[u] := Live(e); }

procedure deleteUser(u: User)
    requires user[u] != NoUser && (forall o: Org :: role[o][u] is Guest);
{ user[u] := Left; }

procedure createOrg({:fresh} o: Org, u: User)
    requires plan[o] is NoOrg && user[u] is Live;
{ plan[o], seats[o], role[o][u] := Trial, 3, Owner; }

procedure deleteOrg(by: User, o: Org)
    requires {:origin} role[o][by] is Owner;
    requires isLive(o) && (forall b: Bill :: status[b] is Open ==> bill[b]->org != o);
{ plan[o] := Deleted; }

procedure addMember(by: User, o: Org, u: User, r: Role)
    requires {:origin} role[o][by] is Owner;
    requires isLive(o) && size(o) < seats[o] && user[u] is Live && role[o][u] is Guest;
{ role[o][u] := r; }

procedure removeMember(by: User, o: Org, u: User)
    requires {:origin} role[o][by] is Owner;
    requires coOwned(o, u);
{
    role[o][u] := Guest;
    forall t: Ticket | ticket[t]->org == o && ticket[t]->agent == Some(u) {
        ticket[t]->agent := None;
    }
}

procedure changeRole(by: User, o: Org, u: User, r: Role)
    requires {:origin} role[o][by] is Owner;
    requires r != Guest && role[o][u] != Guest && (r is Owner || coOwned(o, u));
{ role[o][u] := r; }

procedure setSeats(o: Org, n: int)
    requires isLive(o) && size(o) <= n;
{ seats[o] := n; }

procedure activate(o: Org)
    requires plan[o] is Trial || plan[o] is Overdue;
{ plan[o] := Active; }

procedure markOverdue(o: Org)
    requires plan[o] is Active;
{ plan[o] := Overdue; }

procedure cancel(o: Org)
    requires isLive(o);
{ plan[o] := Ended; }

procedure createCoupon({:fresh} c: Coupon, n: int)
    requires limit[c] == 0 && n > 0;
{ limit[c] := n; }

procedure redeem(o: Org, c: Coupon)
    requires plan[o] != NoOrg && coupon[o] is None && uses[c] < limit[c];
{ uses[c], coupon[o] := uses[c] + 1, Some(c); }

procedure issue({:fresh} b: Bill, o: Org, price: int)
    let n = next[o];
    let total = seats[o] * price;
    requires status[b] is NoBill && price > 0 && isLive(o) && plan[o] != Ended;
{ status[b], bill[b], next[o] := Open, Bill(o, n, total, 0), n + 1; }

procedure pay(b: Bill, k: Key)
    requires status[b] is Open && !seen[bill[b]->org][k];
{ status[b], seen[bill[b]->org][k] := Paid, true; }

procedure void(b: Bill)
    requires status[b] is Open;
{ status[b] := Void; }

procedure refund(b: Bill, n: int, k: Key)
    requires status[b] is Paid && !seen[bill[b]->org][k];
    requires n > 0 && bill[b]->repaid + n <= bill[b]->total;
{ bill[b]->repaid, seen[bill[b]->org][k] := bill[b]->repaid + n, true; }

procedure openTicket({:fresh} t: Ticket, o: Org, s: Text)
    requires ticket[t] is NoTicket && plan[o] != NoOrg;
{ ticket[t] := Ticket(o, s, false, None); }

procedure rename(t: Ticket, s: Text)
    requires ticket[t] is Ticket;
{ ticket[t]->title := s; }

procedure assign(t: Ticket, u: Option User)
    requires ticket[t] is Ticket && (u is Some ==> role[ticket[t]->org][u->value] != Guest);
{ ticket[t]->agent := u; }

procedure setClosed(t: Ticket, b: bool)
    requires ticket[t] is Ticket;
{ ticket[t]->closed := b; }
