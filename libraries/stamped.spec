/// A value of any type, of which the later write wins.
/// Mark the stamp `{:fresh}`, or two writes can tie. A replica's stamps must be later than all that
/// it has seen, as those of a Lamport clock or a hybrid logical clock are.
@type unit
@name Stamped

@content

/// When a write was made, and the number of the replica that made it.
datatype Stamp { Stamp(time: int, writer: int) }

/// The winning write so far.
datatype Stamped<T> { Stamped(value: T, stamp: Stamp) }

/// `stamp` is no earlier than `other`: by its time, and in a tie by its writer.
function stampWins(stamp: Stamp, other: Stamp): bool {
    stamp->time > other->time || (stamp->time == other->time && stamp->writer >= other->writer)
}

/// `register` after a write, which is dropped unless it wins.
function stampedWrite<T>(register: Stamped T, value: T, stamp: Stamp): Stamped T {
    if stampWins(stamp, register->stamp) then Stamped(value, stamp) else register
}
