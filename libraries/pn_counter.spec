/// A counter that goes up and down. Each replica tallies its own increments and decrements.
/// All updates commute, but none can keep the value above a bound: for that, see `BoundedCounter`.
@type datatype
@name PnCounter

@content

/// Two tallies for each replica, of the finite type `r`.
type PnCounter r = [PnTally][r]int;

/// Names one of the two tallies.
type PnTally;

/// The tally of increments.
const unique PnUp: PnTally;

/// The tally of decrements.
const unique PnDown: PnTally;

/// There is no third tally.
axiom (forall tally: PnTally :: tally == PnUp || tally == PnDown);

/// `counter` raised by `amount` at `replica`.
function pnIncrement<r>(counter: PnCounter r, replica: r, amount: int): PnCounter r {
    counter[PnUp := counter[PnUp][replica := counter[PnUp][replica] + amount]]
}

/// `counter` lowered by `amount` at `replica`.
function pnDecrement<r>(counter: PnCounter r, replica: r, amount: int): PnCounter r {
    counter[PnDown := counter[PnDown][replica := counter[PnDown][replica] + amount]]
}

/// All increments less all decrements.
function pnValue<r>(counter: PnCounter r): int { pnTotal(counter[PnUp]) - pnTotal(counter[PnDown]) }

/// One tally, summed over all replicas.
function {:builtin "sum"} pnTotal<r>(tally: [r]int): int;

/// Nothing has been counted.
function pnIsNew<r>(counter: PnCounter r): bool {
    (forall replica: r :: counter[PnUp][replica] == 0 && counter[PnDown][replica] == 0)
}

@equals @this == @other;
