//! Which proofs of an earlier run still stand. Nothing else decides that.
//!
//! Only proofs are kept: a refutation holds positions in the old text, and `unknown` may be bad luck.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Check, Kind, Proof, Results, Subject};
use crate::prover::engine::{Backend, Engine};
use crate::spec::{Expr, Fingerprint, OperationId, Spec, Universe};

/// What all the checks of one run rest on.
#[derive(Clone, Debug)]
pub(super) struct Basis {
    pub spec: Arc<Spec>,
    /// Any operation can widen it.
    universe: Arc<Universe>,
    backend: Backend,
}

impl Basis {
    pub fn of(engine: &Engine) -> Basis {
        let (spec, universe) = (engine.spec.clone(), engine.universe.clone());
        Basis { spec, universe, backend: engine.prover.settings.backend }
    }
}

/// An earlier run on the same declarations.
pub(super) struct Earlier<'a> {
    results: &'a Results,
    now: &'a Spec,
    /// For each operation of `now` that is unchanged, its id then.
    ids: FxHashMap<OperationId, OperationId>,
}

impl<'a> Earlier<'a> {
    /// `None` if no proof can stand.
    pub fn new(results: &'a Results, now: &'a Basis) -> Option<Earlier<'a>> {
        let then = &results.basis;
        let declarations = [then, now].map(|basis| Fingerprint::of_declarations(&basis.spec));
        if then.backend != now.backend
            || then.universe != now.universe
            || declarations[0] != declarations[1]
        {
            return None;
        }
        let fingerprints = |spec: &'a Spec| {
            spec.operations.iter_enumerated().map(|(id, it)| (Fingerprint::of_operation(it), id))
        };
        let earlier: FxHashMap<_, _> = fingerprints(&then.spec).collect();
        let ids = fingerprints(&now.spec).filter_map(|(it, id)| Some((id, *earlier.get(&it)?)));
        Some(Earlier { results, now: &now.spec, ids: ids.collect() })
    }

    /// A proof of `subject`. That of `equals` must cover the effects of `complete`.
    pub fn proof(&self, subject: &Subject, complete: &[OperationId]) -> Option<Proof> {
        let (then, now) = (&*self.results.basis.spec, self.now);
        let operations = self.ids_then(subject.operations.iter().copied())?;
        let earlier = Subject { operations, ..*subject };
        let proof = self.results.get(&earlier).and_then(Check::proof)?;
        let still_stands = match (subject.kind, subject.example, &subject.operations[..]) {
            (Kind::Equals, ..) => {
                self.ids.len() == now.operations.len()
                    && proof.covers(&self.ids_then(complete.iter().copied())?)
            }
            (_, Some(at), _) => {
                let (old, new) = (&then.examples[at], &now.examples[at]);
                let called = self.ids_then(new.calls.iter().map(|(id, _)| *id))?;
                Fingerprint::of_example(old) == Fingerprint::of_example(new)
                    && old.calls.iter().map(|(id, _)| id).eq(&called)
            }
            // On a database one proof spans all the operations.
            (Kind::Stability, ..) if now.store.is_database() => false,
            (kind, _, &[first, second]) => {
                let old = then.restrictions.get(&(earlier.operations[0], earlier.operations[1]));
                let (old, new) =
                    (conjuncts(old), conjuncts(now.restrictions.get(&(first, second))));
                // More restrictions leave fewer concurrent calls, of which opposition needs some.
                let (fewer, more) = if kind == Kind::Opposition { (new, old) } else { (old, new) };
                fewer.iter().all(|conjunct| more.contains(conjunct))
            }
            _ => true,
        };
        still_stands.then(|| Proof::new(subject, complete))
    }

    fn ids_then(&self, ids: impl Iterator<Item = OperationId>) -> Option<Vec<OperationId>> {
        ids.map(|id| self.ids.get(&id).copied()).collect()
    }
}

fn conjuncts(restriction: Option<&Vec<Expr>>) -> Vec<Fingerprint> {
    restriction.into_iter().flatten().map(Fingerprint::of_expr).collect()
}
