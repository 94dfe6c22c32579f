// Applications for job openings, each with a number of posts to fill.
@import Table, Aggregates;

@init
type Opening, Person, Application;
datatype Step { Unsent, Applied, Interviewed, Offered, Hired, Rejected }
datatype Row { Row(step: Step, opening: Opening, person: Person, score: int) }

@variables
var posts, offers: Table Opening int;
var application: Table Application Row;
function isPending(a: Application): bool {
    application[a]->step is Applied || application[a]->step is Interviewed
}

@invariant
forall o: Opening :: offers[o] <= posts[o];
forall o: Opening ::
    offers[o] == countOf((lambda a: Application ::
        application[a]->opening == o
        && (application[a]->step is Offered || application[a]->step is Hired)));
forall a: Application :: application[a]->step != Unsent ==> posts[application[a]->opening] > 0;
forall a: Application :: 0 <= application[a]->score && application[a]->score <= 10;
forall a: Application :: application[a]->step is Offered ==> application[a]->score >= 6;
forall a, b: Application ::
    a != b && isPending(a) && isPending(b) ==> application[a]->person != application[b]->person;

@start
allAre(posts, 0) && allAre(offers, 0);
forall a: Application :: application[a]->step is Unsent && application[a]->score == 0;

@operations

procedure advertise(o: Opening, more: int)
    requires more > 0;
{ posts[o] := posts[o] + more; }

procedure apply({:fresh} a: Application, o: Opening, p: Person)
    requires application[a]->step is Unsent;
    requires posts[o] > 0;
    requires forall b: Application :: isPending(b) ==> application[b]->person != p;
{ application[a] := Row(Applied, o, p, 0); }

procedure interview(a: Application, score: int)
    requires application[a]->step is Applied;
    requires 0 <= score && score <= 10;
{
    application[a]->step := Interviewed;
    application[a]->score := score;
}

procedure offer(a: Application)
    let o = application[a]->opening;
    requires application[a]->step is Interviewed;
    requires application[a]->score >= 6;
    requires offers[o] < posts[o];
{
    application[a]->step := Offered;
    offers[o] := offers[o] + 1;
}

procedure accept(a: Application)
    requires application[a]->step is Offered;
{ application[a]->step := Hired; }

procedure decline(a: Application)
    let o = application[a]->opening;
    requires application[a]->step is Offered;
{
    application[a]->step := Rejected;
    offers[o] := offers[o] - 1;
}

procedure reject(a: Application)
    requires isPending(a);
{ application[a]->step := Rejected; }
