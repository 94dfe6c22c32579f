//! Histories of one database: the statements of several transactions, interleaved.

use super::{Call, Entry, History};

/// An event's state is the committed one, and is kept after each commit.
pub type Interleaving = History<DatabaseAction>;

/// One transaction. They count from 0, in the order in which they are opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SessionId(pub usize);

#[derive(Clone, Debug)]
pub struct DatabaseAction {
    pub session: SessionId,
    /// What a `let` has not read yet is arbitrary.
    pub call: Call,
    /// The index of a step of its transaction; one past the last is the commit.
    pub step: usize,
    pub outcome: StepOutcome,
    /// What the step has seen, apart from a row that it writes.
    pub read: Vec<Entry>,
    pub written: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOutcome {
    /// The statement has taken its snapshot, and has not locked anything yet.
    Started,
    Done,
    WaitsFor(SessionId),
    Committed,
    RolledBack(Rollback),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rollback {
    /// A `requires` is false.
    Refused,
    /// Another call has written the row since the snapshot.
    Serialization,
    /// An `{:enforced}` clause would be false.
    Constraint,
    /// It was ended from outside, as the victim of a deadlock is.
    Aborted,
}
