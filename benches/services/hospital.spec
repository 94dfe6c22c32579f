// Wards, rotas and prescriptions of a hospital, in 26 operations. It is written in plain Boogie: maps with several
// keys, and effects that say what every entry becomes.
@import Aggregates;

@init
type Site;
type Patient;
type Doctor;
type Ward;
type Bed;
type Drug;
type Script;
type Visit;

type Care;
const unique Unknown, Outpatient, Waiting, Admitted: Care;
axiom forall c: Care :: c == Unknown || c == Outpatient || c == Waiting || c == Admitted;

type Progress;
const unique Blank, Written, Signed, Dispensed, Revoked: Progress;
axiom forall p: Progress ::
    p == Blank || p == Written || p == Signed || p == Dispensed || p == Revoked;

const QUEUE_LIMIT: int;
axiom QUEUE_LIMIT >= 1;

/// Each site numbers its own patients, and has a queue of its own.
function siteOf(p: Patient): Site;
/// A bed never leaves its ward.
function wardOf(b: Bed): Ward;
function isLive(p: Progress): bool { p == Written || p == Signed }

@variables
var care: [Patient]Care;
var recordNumber: [Patient]int;
var nextRecord: [Site]int;
var bedOf: [Patient]Bed;
var attending: [Patient]Doctor;
var allergic: [Patient, Drug]bool;
var employed: [Doctor]bool;
var senior: [Doctor]bool;
var onCall: [Ward, Doctor]bool;
var wardOpen: [Ward]bool;
var usable: [Bed]bool;
var doses: [Drug]int;
var progress: [Script]Progress;
var scriptPatient: [Script]Patient;
var scriptDrug: [Script]Drug;
var author: [Script]Doctor;
var signer: [Script]Doctor;
var booked: [Visit]bool;
var visitDoctor: [Visit]Doctor;
var visitPatient: [Visit]Patient;
var begins: [Visit]int;
var ends: [Visit]int;

@equals [Patient]Care @as forall p: Patient :: @this[p] == @other[p];
@equals [Patient]int @as forall p: Patient :: @this[p] == @other[p];
@equals [Patient]Bed @as forall p: Patient :: @this[p] == @other[p];
@equals [Patient]Doctor @as forall p: Patient :: @this[p] == @other[p];
@equals [Patient, Drug]bool @as forall p: Patient, m: Drug :: @this[p, m] == @other[p, m];
@equals [Site]int @as @this == @other;
@equals [Doctor]bool @as @this == @other;
@equals [Ward, Doctor]bool @as @this == @other;
@equals [Ward]bool @as @this == @other;
@equals [Bed]bool @as @this == @other;
@equals [Drug]int @as @this == @other;
@equals [Script]Progress @as @this == @other;
@equals [Script]Patient @as @this == @other;
@equals [Script]Drug @as @this == @other;
@equals [Script]Doctor @as @this == @other;
@equals [Visit]bool @as @this == @other;
@equals [Visit]Doctor @as @this == @other;
@equals [Visit]Patient @as @this == @other;
@equals [Visit]int @as @this == @other;

@invariant
forall p: Patient :: care[p] != Unknown ==> recordNumber[p] < nextRecord[siteOf(p)];
forall p: Patient, q: Patient ::
    p != q && care[p] != Unknown && care[q] != Unknown && siteOf(p) == siteOf(q)
    ==> recordNumber[p] != recordNumber[q];
forall s: Site ::
    countOf((lambda p: Patient :: care[p] == Waiting && siteOf(p) == s)) <= QUEUE_LIMIT;
forall p: Patient ::
    care[p] == Admitted
    ==> usable[bedOf[p]] && wardOpen[wardOf(bedOf[p])] && employed[attending[p]];
forall p: Patient, q: Patient ::
    p != q && care[p] == Admitted && care[q] == Admitted ==> bedOf[p] != bedOf[q];
forall w: Ward :: wardOpen[w] ==> (exists d: Doctor :: onCall[w, d]);
forall w: Ward, d: Doctor :: onCall[w, d] ==> employed[d];
forall d: Doctor :: senior[d] ==> employed[d];
forall m: Drug :: doses[m] >= 0;
forall s: Script ::
    isLive(progress[s])
    ==> care[scriptPatient[s]] != Unknown && !allergic[scriptPatient[s], scriptDrug[s]];
// Four eyes on each prescription.
forall s: Script :: progress[s] == Signed || progress[s] == Dispensed ==> signer[s] != author[s];
forall v: Visit ::
    booked[v]
    ==> begins[v] < ends[v] && employed[visitDoctor[v]] && care[visitPatient[v]] != Unknown;
forall v: Visit, u: Visit ::
    v != u && booked[v] && booked[u] && visitDoctor[v] == visitDoctor[u]
    ==> ends[v] <= begins[u] || ends[u] <= begins[v];

@start
forall s: Site :: nextRecord[s] == 1;
forall p: Patient :: care[p] == Unknown;
forall p: Patient, m: Drug :: !allergic[p, m];
forall d: Doctor :: !employed[d] && !senior[d];
forall w: Ward, d: Doctor :: !wardOpen[w] && !onCall[w, d];
forall b: Bed :: usable[b];
forall m: Drug :: doses[m] == 0;
forall s: Script :: progress[s] == Blank;
forall v: Visit :: !booked[v];

@operations

procedure enrol({:fresh} p: Patient)
    modifies care, recordNumber, nextRecord;
    let number = nextRecord[siteOf(p)];
    requires care[p] == Unknown;
    ensures forall q: Patient :: care[q] == (if q == p then Outpatient else old(care[q]));
    ensures
        recordNumber[p] == number
        && (forall q: Patient :: q != p ==> recordNumber[q] == old(recordNumber[q]));
    ensures nextRecord == old(nextRecord[siteOf(p) := number + 1]);

procedure refer(p: Patient)
    modifies care;
    requires
        care[p] == Outpatient
        && countOf((lambda q: Patient :: care[q] == Waiting && siteOf(q) == siteOf(p)))
            < QUEUE_LIMIT;
    ensures forall q: Patient :: care[q] == (if q == p then Waiting else old(care[q]));

procedure sendHome(p: Patient)
    modifies care;
    requires care[p] == Waiting;
    ensures forall q: Patient :: care[q] == (if q == p then Outpatient else old(care[q]));

procedure admit(p: Patient, b: Bed, d: Doctor)
    modifies care, bedOf, attending;
    requires care[p] == Waiting && usable[b] && wardOpen[wardOf(b)] && employed[d];
    requires !(exists q: Patient :: care[q] == Admitted && bedOf[q] == b);
    ensures
        care == old(care[p := Admitted])
        && bedOf == old(bedOf[p := b])
        && attending == old(attending[p := d]);

procedure moveBed(p: Patient, b: Bed)
    modifies bedOf;
    requires care[p] == Admitted && usable[b] && wardOpen[wardOf(b)];
    requires !(exists q: Patient :: care[q] == Admitted && bedOf[q] == b);
    ensures bedOf[p] == b && (forall q: Patient :: q != p ==> bedOf[q] == old(bedOf[q]));

procedure handOver(from: Doctor, to: Doctor)
    modifies attending;
    requires from != to && employed[to];
    ensures forall p: Patient ::
        attending[p] == (if old(attending[p]) == from then to else old(attending[p]));

procedure discharge(p: Patient)
    modifies care;
    requires care[p] == Admitted;
    ensures forall q: Patient :: care[q] == (if q == p then Outpatient else old(care[q]));

procedure noteAllergy(p: Patient, m: Drug)
    modifies allergic, progress;
    requires care[p] != Unknown;
    ensures allergic == old(allergic[p, m := true]);
    ensures forall s: Script ::
        progress[s]
            == old(
                if isLive(progress[s]) && scriptPatient[s] == p && scriptDrug[s] == m then
                    Revoked
                else
                    progress[s]
            );

procedure appoint({:fresh} d: Doctor)
    modifies employed;
    requires !employed[d];
    ensures forall e: Doctor :: employed[e] <==> e == d || old(employed[e]);

procedure promote(d: Doctor)
    modifies senior;
    requires employed[d];
    ensures forall e: Doctor :: senior[e] <==> e == d || old(senior[e]);

procedure retire(d: Doctor)
    modifies employed, senior;
    requires employed[d] && (forall w: Ward :: !onCall[w, d]);
    requires forall p: Patient :: care[p] == Admitted ==> attending[p] != d;
    requires forall v: Visit :: booked[v] ==> visitDoctor[v] != d;
    ensures forall e: Doctor :: employed[e] <==> e != d && old(employed[e]);
    ensures forall e: Doctor :: senior[e] <==> e != d && old(senior[e]);

procedure goOnCall(w: Ward, d: Doctor)
    modifies onCall;
    requires employed[d];
    ensures onCall == old(onCall[w, d := true]);

procedure goOffCall(w: Ward, d: Doctor)
    modifies onCall;
    requires onCall[w, d] && (wardOpen[w] ==> (exists e: Doctor :: e != d && onCall[w, e]));
    ensures onCall == old(onCall[w, d := false]);

procedure openWard(w: Ward, d: Doctor)
    modifies wardOpen;
    requires onCall[w, d];
    ensures wardOpen == old(wardOpen[w := true]);

procedure closeWard(w: Ward)
    modifies wardOpen;
    requires forall p: Patient :: care[p] == Admitted ==> wardOf(bedOf[p]) != w;
    ensures wardOpen == old(wardOpen[w := false]);

procedure withdrawBed(b: Bed)
    modifies usable;
    requires !(exists p: Patient :: care[p] == Admitted && bedOf[p] == b);
    ensures usable == old(usable[b := false]);

procedure restoreBed(b: Bed)
    modifies usable;
    requires !usable[b];
    ensures usable == old(usable[b := true]);

procedure restock(m: Drug, n: int)
    modifies doses;
    requires n > 0;
    ensures
        doses[m] == old(doses[m]) + n && (forall k: Drug :: k != m ==> doses[k] == old(doses[k]));

procedure discard(m: Drug, n: int)
    modifies doses;
    requires n > 0 && doses[m] >= n;
    ensures
        doses[m] == old(doses[m]) - n && (forall k: Drug :: k != m ==> doses[k] == old(doses[k]));

procedure prescribe({:fresh} s: Script, d: Doctor, p: Patient, m: Drug)
    modifies progress, scriptPatient, scriptDrug, author;
    requires {:origin} employed[d];
    requires progress[s] == Blank && care[p] != Unknown && !allergic[p, m];
    ensures progress == old(progress[s := Written]) && author == old(author[s := d]);
    ensures scriptPatient == old(scriptPatient[s := p]) && scriptDrug == old(scriptDrug[s := m]);

procedure countersign(s: Script, d: Doctor)
    modifies progress, signer;
    requires progress[s] == Written && senior[d] && d != author[s];
    ensures progress == old(progress[s := Signed]) && signer == old(signer[s := d]);

procedure revoke(s: Script)
    modifies progress;
    requires isLive(progress[s]);
    ensures progress == old(progress[s := Revoked]);

procedure dispense(s: Script)
    modifies progress, doses;
    let m = scriptDrug[s];
    requires progress[s] == Signed && doses[m] >= 1;
    ensures progress == old(progress[s := Dispensed]);
    ensures forall k: Drug :: doses[k] == old(doses[k]) - (if k == m then 1 else 0);

procedure book({:fresh} v: Visit, d: Doctor, p: Patient, from: int, until: int)
    modifies booked, visitDoctor, visitPatient, begins, ends;
    requires !booked[v] && from < until && employed[d] && care[p] != Unknown;
    requires forall u: Visit ::
        booked[u] && visitDoctor[u] == d ==> ends[u] <= from || until <= begins[u];
    ensures booked == old(booked[v := true]);
    ensures visitDoctor == old(visitDoctor[v := d]) && visitPatient == old(visitPatient[v := p]);
    ensures begins == old(begins[v := from]) && ends == old(ends[v := until]);

procedure shorten(v: Visit, until: int)
    modifies ends;
    requires booked[v] && begins[v] < until && until < ends[v];
    ensures ends == old(ends[v := until]);

procedure callOff(v: Visit)
    modifies booked;
    requires booked[v];
    ensures booked == old(booked[v := false]);
