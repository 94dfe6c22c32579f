//! Takes the conflicts apart, so that a change can be seen to help before it ends any of them.

use itertools::Itertools;

use crate::prover::engine::{Answer, Effort, Engine};
use crate::spec::query::{CallId, Frame, Query};
use crate::spec::{Expr, OperationId, Spec, Value, VariableId, print};
use crate::verify::check::obligation::{apply_both_ways, concurrent, modified, prove_equal};
use crate::verify::check::{Kind, Pair, Results, START, Status};

#[derive(Clone)]
pub struct Trouble {
    pub pair: Pair,
    pub kind: TroubleKind,
    /// Of the two calls in a counterexample.
    pub arguments: Option<[Vec<Value>; 2]>,
    /// Tells it from the others, in every version of the spec.
    pub name: String,
}

#[derive(Clone)]
pub enum TroubleKind {
    /// The other call can break this conjunct of an operation's precondition.
    Stale(OperationId, Expr),
    Diverges(VariableId),
}

impl Trouble {
    pub fn stale(&self) -> Option<(OperationId, &Expr)> {
        if let TroubleKind::Stale(id, conjunct) = &self.kind { Some((*id, conjunct)) } else { None }
    }

    pub fn diverges_in(&self, variable: VariableId) -> bool {
        matches!(self.kind, TroubleKind::Diverges(it) if it == variable)
    }

    pub fn involves(&self, id: OperationId) -> bool {
        self.pair.0 == id || self.pair.1 == id
    }

    pub fn other_than(&self, id: OperationId) -> OperationId {
        if self.pair.0 == id { self.pair.1 } else { self.pair.0 }
    }
}

/// Those of the pairs whose checks are not proved. What stays unknown counts.
pub fn of(engine: &Engine, results: &Results) -> Vec<Trouble> {
    let spec = &*engine.spec;
    let open = results.checks.iter().filter(|check| check.status() != Status::Proved);
    let questions =
        open.flat_map(|check| match (check.subject.kind, &check.subject.operations[..]) {
            (Kind::Stability, &[first, second]) => stability(spec, (first, second)),
            (Kind::Commutativity, &[first, second]) => commutativity(spec, (first, second)),
            _ => Vec::new(),
        });
    let troubles = engine.map(&questions.collect_vec(), |(trouble, query)| {
        let arguments = match engine.ask(query, Effort::Moderate) {
            Answer::Impossible => return None,
            Answer::Found(found) => {
                Some(CallId::PAIR.map(|call| found.model().arguments[call].clone()))
            }
            Answer::Exists | Answer::Unknown(_) => None,
        };
        Some(Trouble { arguments, ..trouble.clone() })
    });
    troubles.into_iter().flatten().collect()
}

fn stability(spec: &Spec, pair: Pair) -> Vec<(Trouble, Query)> {
    let victims = [(CallId::FIRST, pair.0), (CallId::SECOND, pair.1)];
    let victims = victims.into_iter().unique_by(|(_, id)| *id);
    let questions = victims.flat_map(|(call, id)| {
        let conjuncts = spec.operations[id].requires.iter().filter(|it| !it.variables().is_empty());
        conjuncts.map(move |conjunct| {
            let mut query = concurrent(spec, pair.0, pair.1);
            let after = query.apply(call.other(), START);
            query.prove(conjunct.clone(), Frame::at(after).with_call(call));
            let name = format!("{pair:?} {id:?} {}", print::clause(spec, id, conjunct));
            (
                Trouble {
                    pair,
                    kind: TroubleKind::Stale(id, conjunct.clone()),
                    arguments: None,
                    name,
                },
                query,
            )
        })
    });
    questions.collect()
}

fn commutativity(spec: &Spec, pair: Pair) -> Vec<(Trouble, Query)> {
    let mut both = concurrent(spec, pair.0, pair.1);
    let [one, other] = apply_both_ways(&mut both);
    let questions = modified(spec, &both).into_iter().map(|id| {
        let (mut query, name) = (both.clone(), format!("{pair:?} {id:?}"));
        prove_equal(spec, &mut query, &[id], one, other);
        (Trouble { pair, kind: TroubleKind::Diverges(id), arguments: None, name }, query)
    });
    questions.collect()
}
