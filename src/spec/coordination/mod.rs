//! The coordination that a team states: restrictions, waivers and locks.

pub mod lock;
pub mod restriction;

use std::collections::BTreeMap;

use crate::spec::{Expr, OperationId, Spec};
use crate::text::source::Span;
use lock::LockModel;
pub use restriction::Restrictions;

/// Two operations, the lower id first.
pub type Pair = (OperationId, OperationId);

/// One entry of a restrictions file.
#[derive(Clone, Debug)]
pub struct Stated {
    pub pair: Pair,
    pub conjuncts: Vec<Expr>,
    pub span: Span,
}

/// A conflict that is accepted on purpose.
#[derive(Clone, Debug)]
pub struct Waiver {
    pub reason: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Coordination {
    pub stated: Vec<Stated>,
    pub waivers: BTreeMap<Pair, Waiver>,
    pub locks: LockModel,
}

impl Coordination {
    /// All that it says of concurrent calls.
    pub fn restrictions(&self) -> Restrictions {
        let mut all = self.locks.restrictions();
        self.stated.iter().for_each(|stated| {
            all.entry(stated.pair).or_default().extend(stated.conjuncts.iter().cloned())
        });
        all
    }

    /// The spec under this coordination.
    pub fn applied_to(&self, spec: &Spec) -> Spec {
        // A key without a parameter makes the restriction `epoch != epoch`, which is stable even
        // where the key is not.
        let mut keyed = spec.clone();
        for hold in self.locks.holds.iter().filter(|hold| !self.locks.pairs_of(hold).is_empty()) {
            for key in hold.key.exprs() {
                restriction::require_stable(&mut keyed, hold.operation, key);
            }
        }
        restriction::apply(&keyed, &self.restrictions())
    }
}
