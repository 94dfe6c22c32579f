//! Where the state is kept, which decides how concurrent calls meet.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Store {
    /// Replicas, each of which runs every effect in causal order.
    #[default]
    Causal,
    /// One database, on which a call is a transaction at this level unless it names its own.
    Database(Isolation),
}

/// PostgreSQL's levels, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isolation {
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

impl Store {
    pub const ALL: [Store; 4] = [
        Store::Causal,
        Store::Database(Isolation::ReadCommitted),
        Store::Database(Isolation::RepeatableRead),
        Store::Database(Isolation::Serializable),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Store::Causal => "causal",
            Store::Database(Isolation::ReadCommitted) => "read_committed",
            Store::Database(Isolation::RepeatableRead) => "repeatable_read",
            Store::Database(Isolation::Serializable) => "serializable",
        }
    }

    /// A hyphen may stand for the underscore, and letter case does not matter.
    pub fn named(name: &str) -> Option<Store> {
        let name = name.replace('-', "_");
        Store::ALL.into_iter().find(|store| store.name().eq_ignore_ascii_case(&name))
    }

    pub fn level(self) -> Option<Isolation> {
        if let Store::Database(level) = self { Some(level) } else { None }
    }

    pub fn is_database(self) -> bool {
        self != Store::Causal
    }
}

impl Isolation {
    /// As SQL writes it.
    pub fn sql(self) -> String {
        self.to_string().replace('_', " ").to_uppercase()
    }

    /// Whether all reads of a transaction see one snapshot.
    pub fn has_snapshot(self) -> bool {
        self > Isolation::ReadCommitted
    }
}

impl fmt::Display for Isolation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(Store::Database(*self).name())
    }
}
