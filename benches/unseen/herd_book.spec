// A cattle breeders' herd book: a calf is entered with a registered dam and sire, both born at least two years before it.
@import Table, Relations;

@init
type Animal;

@variables
var entered: Table Animal bool;
var female: Table Animal bool;
var born: Table Animal int;
var bred: Table Animal bool;
var dam: Table Animal Animal;
var sire: Table Animal Animal;

@invariant
isSubset(bred, entered);
references(bred, dam, entered) && references(bred, sire, entered);
forall a: Animal :: bred[a] ==> female[dam[a]] && !female[sire[a]];
forall a: Animal :: bred[a] ==> born[dam[a]] + 2 <= born[a] && born[sire[a]] + 2 <= born[a];

@start
allAre(entered, false) && allAre(bred, false);

@operations

procedure enterFounder({:fresh} a: Animal, isFemale: bool, year: int)
    modifies entered, female, born;
    requires !entered[a];
    ensures entered == old(entered[a := true]);
    ensures female == old(female[a := isFemale]);
    ensures born == old(born[a := year]);

procedure enterCalf({:fresh} a: Animal, cow: Animal, bull: Animal, isFemale: bool, year: int)
    modifies entered, female, born, bred, dam, sire;
    requires !entered[a] && entered[cow] && entered[bull];
    requires female[cow] && !female[bull];
    requires born[cow] + 2 <= year && born[bull] + 2 <= year;
    ensures entered == old(entered[a := true]);
    ensures female == old(female[a := isFemale]);
    ensures born == old(born[a := year]);
    ensures bred == old(bred[a := true]);
    ensures dam == old(dam[a := cow]);
    ensures sire == old(sire[a := bull]);

procedure strikeOff(a: Animal)
    modifies entered, bred;
    requires entered[a] && isUnused(bred, dam, a) && isUnused(bred, sire, a);
    ensures entered == old(entered[a := false]);
    ensures bred == old(bred[a := false]);
