// A campus print service: jobs are paid for with credit, and use a printer's paper.
@import Table, Option, Aggregates;

@init
type Job, Student, Printer;
datatype State { Blank, Queued, Printing, Done, Cancelled }

@variables
var state: Table Job State;
var owner: Table Job Student;
var pages: Table Job int;
var credit: Table Student int;
var paper: Table Printer int;
var current: Table Printer (Option Job);
var sold, charged: int;

@invariant
forall s: Student :: credit[s] >= 0;
forall p: Printer :: 0 <= paper[p] && paper[p] <= 500;
forall j: Job :: state[j] != Blank ==> pages[j] > 0;
forall p: Printer :: current[p] is Some ==> state[current[p]->value] is Printing;
forall p, q: Printer :: p != q && current[p] is Some ==> current[p] != current[q];
sumOf(credit) + charged == sold;

@start
allAre(state, Blank) && allAre(pages, 0) && allAre(credit, 0) && allAre(paper, 0);
allAre(current, None) && sold == 0 && charged == 0;

@operations

procedure topUp(s: Student, amount: int)
    requires amount > 0;
{
    credit[s] := credit[s] + amount;
    sold := sold + amount;
}

procedure give(from: Student, to: Student, amount: int)
    requires from != to;
    requires amount > 0 && amount <= credit[from];
{
    credit[from] := credit[from] - amount;
    credit[to] := credit[to] + amount;
}

procedure refill(p: Printer, sheets: int)
    requires sheets > 0;
    requires paper[p] + sheets <= 500;
{ paper[p] := paper[p] + sheets; }

procedure submit({:fresh} j: Job, s: Student, length: int)
    requires state[j] is Blank;
    requires length > 0 && length <= credit[s];
{
    state[j] := Queued;
    owner[j] := s;
    pages[j] := length;
    credit[s] := credit[s] - length;
    charged := charged + length;
}

procedure cancel(j: Job)
    requires state[j] is Queued;
{
    state[j] := Cancelled;
    credit[owner[j]] := credit[owner[j]] + pages[j];
    charged := charged - pages[j];
}

procedure start(j: Job, p: Printer)
    requires state[j] is Queued;
    requires current[p] is None;
    requires pages[j] <= paper[p];
{
    state[j] := Printing;
    current[p] := Some(j);
    paper[p] := paper[p] - pages[j];
}

procedure finish(j: Job, p: Printer)
    requires current[p] == Some(j);
{
    state[j] := Done;
    current[p] := None;
}
