// A fresh row with a fresh value keeps a foreign key and a unique index.
@import Relations, Table;

@init
type Row;
type Code;
type Owner;
const owners: [Owner]bool;

@variables
var rows: Table Row bool;
var code: Table Row Code;
var owner: Table Row Owner;
var lawful: bool;

@invariant
isUnique(rows, code);
references(rows, owner, owners);
lawful;

@operations

procedure insert({:fresh} r: Row, {:fresh} c: Code, o: Owner)
    modifies rows, code, owner;
    requires !rows[r] && isUnused(rows, code, c) && owners[o];
    ensures rows == old(rows)[r := true] && code == old(code)[r := c];
    ensures owner == old(owner)[r := o];

procedure laws(
    r: Row,
    o: Owner,
    pairs: [Row][Owner]bool,
    some: [Row]bool,
    all: [Row]bool,
    rest: [Row]bool
)
    modifies lawful;
    requires joins(pairs, some, owners) && pairs[r][o];
    requires isSubset(some, all) && areDisjoint(all, rest);
    ensures lawful == (owners[o] && all[r] && !rest[r]);
