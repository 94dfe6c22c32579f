// Students enrol in courses, and every enrolment refers to a student and a course that exist.
// Enrolments never wait for each other; deleting a course must wait for them.
@init
type Student;
type Course;

@variables
var registered: [Student]bool;
var offered: [Course]bool;
var takes: [Student, Course]bool;

@equals [Student]bool @as @this == @other;
@equals [Course]bool @as @this == @other;
@equals [Student, Course]bool @as @this == @other;

@invariant
forall s: Student, c: Course :: takes[s, c] ==> registered[s];
forall s: Student, c: Course :: takes[s, c] ==> offered[c];

@start
(forall s: Student :: !registered[s]) && (forall c: Course :: !offered[c])
    && (forall s: Student, c: Course :: !takes[s, c]);

@operations

procedure register(s: Student)
    modifies registered;
    ensures registered == old(registered)[s := true];

procedure addCourse(c: Course)
    modifies offered;
    ensures offered == old(offered)[c := true];

procedure enroll(s: Student, c: Course)
    modifies takes;
    requires registered[s] && offered[c];
    ensures takes == old(takes)[s, c := true];

procedure deleteCourse(c: Course)
    modifies offered;
    requires !(exists s: Student :: takes[s, c]);
    ensures offered == old(offered)[c := false];
