// Papers are submitted, scored and decided.
@import Table;

@init
type Paper, Person;
datatype Fate { Unsent, Submitted, Accepted, Rejected, Retracted }

@variables
var isOpen: bool;
var onCommittee: Table Person bool;
var fate: Table Paper Fate;
var author: Table Paper Person;
var hasScored: Table Paper (Table Person bool);
var total: Table Paper int;
var slots: int;

@invariant slots >= 0;

@start
isOpen && slots == 3 && allAre(onCommittee, false) && allAre(fate, Unsent) && allAre(total, 0);
forall p: Paper :: allAre(hasScored[p], false);

@operations

procedure appoint(r: Person)
{ onCommittee[r] := true; }

procedure closeCall()
    requires isOpen;
{ isOpen := false; }

procedure submit({:fresh} p: Paper, a: Person)
    requires isOpen && fate[p] is Unsent;
{ fate[p], author[p] := Submitted, a; }

procedure score(p: Paper, r: Person, points: int)
    requires fate[p] is Submitted && onCommittee[r] && 1 <= points && points <= 5;
{ hasScored[p][r], total[p] := true, total[p] + points; }

procedure accept(p: Paper)
    requires fate[p] is Submitted && slots > 0;
{ fate[p], slots := Accepted, slots - 1; }

procedure reject(p: Paper)
    requires fate[p] is Submitted;
{ fate[p] := Rejected; }

procedure retract(p: Paper, a: Person)
    requires fate[p] != Unsent && author[p] == a;
{ fate[p] := Retracted; }
