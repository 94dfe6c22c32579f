// No course has more students than seats. Two concurrent enrolments can each see the last seat
// free, so they need a lock for each course. See courseware_escrow.spec for a design with none.
@import Table, Aggregates;

@init
type Student;
type Course;

@variables
var seats: Table Course int;
var enrolled: Table Course (Table Student bool);

@invariant
forall c: Course :: countOf(enrolled[c]) <= seats[c];

@start
allAre(seats, 0);
forall c: Course :: allAre(enrolled[c], false);

@operations

procedure addSeats(c: Course, extra: int)
    requires extra > 0;
{ seats[c] := seats[c] + extra; }

procedure enrol(c: Course, s: Student)
    requires countOf(enrolled[c]) < seats[c];
{ enrolled[c][s] := true; }
