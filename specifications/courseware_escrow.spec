// courseware_capacity.spec with the free seats of a course shared out among the campuses.
// A campus fills only its own seats, so no course is overfull and nothing needs a lock.
// The price is that one campus may turn a student away while another has a seat.
@import Table, Aggregates, BoundedCounter;

@init
type Student;
type Course;
type Campus;

@variables
var seats: Table Course int;
var enrolled: Table Course (Table Student bool);
var vacant: Table Course (BoundedCounter Campus);

@invariant
forall c: Course :: countOf(enrolled[c]) <= seats[c];
forall c: Course :: boundedIsValid(vacant[c]);
forall c: Course :: countOf(enrolled[c]) + boundedValue(vacant[c]) <= seats[c];

@start
allAre(seats, 0);
forall c: Course :: allAre(enrolled[c], false) && boundedIsNew(vacant[c]);

@operations

procedure addSeats(c: Course, extra: int, campus: Campus)
    requires extra > 0;
{
    seats[c] := seats[c] + extra;
    vacant[c] := boundedIncrement(vacant[c], campus, extra);
}

procedure enrol(c: Course, s: Student, {:replica} here: Campus)
    requires boundedCanSpend(vacant[c], here, 1);
{
    enrolled[c][s] := true;
    vacant[c] := boundedDecrement(vacant[c], here, 1);
}

procedure giveSeat(c: Course, {:replica} here: Campus, there: Campus)
    requires boundedCanSpend(vacant[c], here, 1);
{ vacant[c] := boundedTransfer(vacant[c], here, there, 1); }
