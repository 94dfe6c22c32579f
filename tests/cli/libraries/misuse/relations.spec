// Deleting a target that is in use breaks a foreign key.
// refuted: safety dismiss
@import Relations, Table;

@init
type Row;
type Owner;

@variables
var rows: Table Row bool;
var owner: Table Row Owner;
var owners: Table Owner bool;

@invariant
references(rows, owner, owners);

@operations

procedure dismiss(o: Owner)
    modifies owners;
    ensures owners == old(owners)[o := false];
