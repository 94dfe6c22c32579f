@init
type Voter;
type Choice;

@variables
var voted: [Voter]bool;
var tally: [Choice]int;
var open: bool;

@equals [Voter]bool @as @this == @other;
@equals [Choice]int @as @this == @other;

@invariant
forall c: Choice :: tally[c] >= 0;

@operations

procedure vote(v: Voter, c: Choice)
    modifies voted, tally;
    requires open;
    ensures voted == old(voted)[v := true];
    ensures tally == old(tally)[c := old(tally)[c] + 1];

procedure close()
    modifies open;
    ensures !open;
