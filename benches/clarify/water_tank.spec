@variables
var litres: real;

@invariant
litres >= 0.0;

@operations

procedure fill(amount: real)
    modifies litres;
    requires amount > 0.0;
    ensures litres == old(litres) + amount;

procedure drain(amount: real)
    modifies litres;
    requires amount >= 0.0 && amount < litres;
    ensures litres == old(litres) - amount;
