/// An escrow counter, which never falls below zero. Its value is split into a share for each
/// replica. A replica spends or gives away only its own share, so it waits for no other replica.
/// Mark the parameter that names the spending replica `{:replica}`.
@type datatype
@name BoundedCounter

@content

/// The share of each replica, of the finite type `r`.
type BoundedCounter r = [r]int;

/// `counter` with `amount` more in the share of `replica`. Require `amount >= 0`.
function boundedIncrement<r>(counter: BoundedCounter r, replica: r, amount: int): BoundedCounter r {
    counter[replica := counter[replica] + amount]
}

/// `counter` with `amount` less in the share of `replica`. Require `boundedCanSpend`.
function boundedDecrement<r>(counter: BoundedCounter r, replica: r, amount: int): BoundedCounter r {
    boundedIncrement(counter, replica, -amount)
}

/// `counter` with `amount` moved between two shares. Require `boundedCanSpend` of the giver.
function boundedTransfer<r>(
    counter: BoundedCounter r,
    giver: r,
    taker: r,
    amount: int
): BoundedCounter r { boundedIncrement(boundedDecrement(counter, giver, amount), taker, amount) }

/// `amount` is positive, and the share of `replica` covers it.
function boundedCanSpend<r>(counter: BoundedCounter r, replica: r, amount: int): bool {
    0 < amount && amount <= counter[replica]
}

/// The sum of all shares.
function {:builtin "sum"} boundedValue<r>(counter: BoundedCounter r): int;

/// No share is negative. Put this in the invariant.
function boundedIsValid<r>(counter: BoundedCounter r): bool {
    (forall replica: r :: counter[replica] >= 0)
}

/// Every share is zero.
function boundedIsNew<r>(counter: BoundedCounter r): bool {
    (forall replica: r :: counter[replica] == 0)
}

@equals @this == @other;
