//! The coordination that a team states: restrictions, waivers and locks.

mod fix;
pub mod lock;
pub mod restriction;

use crate::spec::{Expr, OperationId, Spec};
use crate::text::source::Span;
pub use fix::Fix;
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
    pub pair: Pair,
    pub accepts_instability: bool,
    pub accepts_divergence: bool,
    pub reason: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Coordination {
    pub stated: Vec<Stated>,
    pub waivers: Vec<Waiver>,
    /// Their keys name no `let`.
    pub locks: LockModel,
}

impl Coordination {
    /// What the spec itself states.
    pub fn of(spec: &Spec) -> Coordination {
        let mut locks = spec.locks.clone();
        for hold in &mut locks.holds {
            hold.key = hold.key.map(|expr| restriction::without_lets(spec, hold.operation, expr));
        }
        Coordination { locks, ..Coordination::default() }
    }

    /// The spec under this coordination. On causal replicas the locks become restrictions. On a
    /// database they stay locks, since what they enforce depends on the level.
    pub fn applied_to(&self, spec: &Spec) -> Spec {
        let (mut keyed, mut locks) = (spec.clone(), self.locks.clone());
        // A key without a parameter makes the restriction `epoch != epoch`, which is stable even
        // where the key is not.
        for hold in locks.holds.iter_mut().filter(|hold| !self.locks.pairs_of(hold).is_empty()) {
            let id = hold.operation;
            hold.key = hold.key.map(|expr| restriction::require_stable(&mut keyed, id, expr));
        }
        let mut restrictions =
            if spec.store.is_database() { Restrictions::new() } else { self.locks.restrictions() };
        for stated in &self.stated {
            restrictions.entry(stated.pair).or_default().extend(stated.conjuncts.iter().cloned());
        }
        Spec { locks, ..restriction::apply(&keyed, &restrictions) }
    }
}

impl Spec {
    /// Under the locks that it acquires, and no other coordination.
    pub fn under_its_locks(&self) -> Spec {
        Coordination::of(self).applied_to(self)
    }
}
