@init
type Job;
type Runner;

@variables
var queued: [Job]bool;
var online: [Runner]bool;
var runs: int;

@equals [Job]bool @as @this == @other;
@equals [Runner]bool @as @this == @other;

@invariant
runs >= 0;

@operations

procedure submit(j: Job)
    modifies queued;
    requires !queued[j];
    ensures queued == old(queued)[j := true];

procedure launch(j: Job)
    modifies queued, runs;
    requires queued[j] && (forall r: Runner :: online[r]);
    ensures queued == old(queued)[j := false];
    ensures runs == old(runs) + 1;

procedure connect(r: Runner)
    modifies online;
    requires !online[r];
    ensures online == old(online)[r := true];
