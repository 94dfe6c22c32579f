// A soil laboratory: a sample is received, measured, and then signed off by a second technician or sent back for a retest.
@import Table, Records;

@init
type Sample;
type Technician;
type Stage;
const unique Expected, Received, Measured, Reported: Stage;
axiom forall s: Stage :: s == Expected || s == Received || s == Measured || s == Reported;
const unique stage: Field Stage;
const unique ph: Field real;
const unique analyst: Field Technician;
const unique signer: Field Technician;

@variables
var samples: Records Sample;
var certified: Table Technician bool;

@invariant
forall s: Sample ::
    samples[s][stage] == Measured || samples[s][stage] == Reported
    ==> 0.0 <= samples[s][ph] && samples[s][ph] <= 14.0;
forall s: Sample :: samples[s][stage] == Reported ==> samples[s][signer] != samples[s][analyst];
forall s: Sample :: samples[s][stage] == Reported ==> certified[samples[s][signer]];

@start
forall s: Sample :: samples[s][stage] == Expected;
allAre(certified, false);

@operations

procedure certify(t: Technician)
    modifies certified;
    ensures certified == old(certified[t := true]);

procedure receive(s: Sample)
    modifies samples;
    requires samples[s][stage] == Expected;
    ensures samples == setField(old(samples), s, stage, Received);

procedure measure(s: Sample, t: Technician, reading: real)
    modifies samples;
    requires samples[s][stage] == Received && 0.0 <= reading && reading <= 14.0;
    ensures
        samples
            == setField(
                setField(setField(old(samples), s, stage, Measured), s, ph, reading),
                s,
                analyst,
                t
            );

procedure retest(s: Sample)
    modifies samples;
    requires samples[s][stage] == Measured;
    ensures samples == setField(old(samples), s, stage, Received);

procedure signOff(s: Sample, t: Technician)
    modifies samples;
    requires samples[s][stage] == Measured && certified[t] && t != samples[s][analyst];
    ensures samples == setField(setField(old(samples), s, stage, Reported), s, signer, t);
