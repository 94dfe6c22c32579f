@variables
var share: int;
var diners: int;

@invariant
share >= 0 && diners > 0;

@operations

procedure split(total: int)
    modifies share;
    requires total > 0;
    ensures share == total div 2;

procedure join()
    modifies diners;
    ensures diners == old(diners) + 1;
