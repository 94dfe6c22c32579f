//! Proves that a call commits as if it ran alone, by rely and guarantee.
//!
//! By induction over the commits, each earlier one is an atomic step that meets its preconditions.
//! Point by point, Houdini keeps the facts that no such step can break. They are kept under all
//! the other operations together, and a fact leans only on those of its own point and before.

use itertools::Itertools;

use super::Model;
use super::interference::{commit, knowing, step};
use super::outline::{Outline, Point, Rank};
use crate::prover::engine::{Answer, Doubt, Effort, Engine};
use crate::spec::query::{Frame, Query};
use crate::spec::{Expr, OperationId};
use crate::verify::check::{Demand, Obligation, Part, START};

/// The obligations that make up a proof, each with the other operation that it is about.
pub type Certificate = Vec<(OperationId, Obligation)>;

/// A proof, or else the solver's doubt, if it was not simply that the facts do not suffice.
pub type Attempt = Result<Certificate, Option<Doubt>>;

#[derive(Clone, Copy)]
pub struct Prover<'a> {
    pub engine: &'a Engine<'a>,
    pub model: &'a Model,
    pub effort: Effort,
    pub operation: OperationId,
}

fn obligation(part: Part, query: Query) -> Obligation {
    Obligation { part, demand: Demand::Proof, query }
}

fn of_ranks(point: &Point, ranks: &[Rank]) -> Vec<Expr> {
    point.facts.iter().filter(|it| ranks.contains(&it.rank)).map(|it| it.expr.clone()).collect()
}

impl Prover<'_> {
    fn outline(&self) -> &Outline {
        &self.model.outlines[self.operation]
    }

    /// The points after which another call may commit. A call that writes nothing is judged at its
    /// last read.
    fn exposed(&self) -> usize {
        let is_read_only = self.engine.spec.operations[self.operation].modifies.is_empty();
        self.outline().points.len().saturating_sub(usize::from(is_read_only))
    }

    /// The operations that write what it reads.
    pub fn writers(&self) -> Vec<OperationId> {
        let facts = self.outline().points[..self.exposed()].iter().flat_map(|point| &point.facts);
        let read = facts
            .filter(|it| it.rank != Rank::Held)
            .flat_map(|it| it.expr.variables())
            .collect_vec();
        let operations = self.engine.spec.operations.iter_enumerated();
        operations
            .filter(|(_, it)| it.modifies.iter().any(|id| read.contains(id)))
            .map(|(id, _)| id)
            .collect()
    }

    /// That `other` keeps those of the `goals` which it could touch.
    fn kept_by(
        &self,
        point: &Point,
        other: OperationId,
        known: &[Expr],
        goals: &[Expr],
    ) -> Option<Obligation> {
        let spec = &*self.engine.spec;
        let is_touched = |goal: &&Expr| {
            goal.variables().iter().any(|it| spec.operations[other].modifies.contains(it))
        };
        let goals = goals.iter().filter(is_touched).cloned().collect_vec();
        let other = (other, &self.model.certain[other]);
        let (call, query) = (!goals.is_empty())
            .then(|| step(spec, (self.outline(), point), other, known, &goals))?;
        Some(obligation(Part::Between(call), query))
    }

    /// That `other` changes nothing that the call has read.
    pub fn undisturbed_by(&self, other: OperationId) -> Vec<Obligation> {
        let mut known = Vec::new();
        let steps = self.outline().points[..self.exposed()].iter().filter_map(|point| {
            known.extend(of_ranks(point, &[Rank::Held, Rank::Primary]));
            self.kept_by(point, other, &known, &of_ranks(point, &[Rank::Primary]))
        });
        steps.collect()
    }

    /// That the statements do what the operation says, if nothing that they read changes.
    pub fn right_if_undisturbed(&self) -> Vec<Obligation> {
        let known =
            self.outline().points.iter().flat_map(|it| of_ranks(it, &[Rank::Held, Rank::Primary]));
        let queries = commit(&self.engine.spec, self.outline(), &known.collect_vec(), false);
        queries.into_iter().map(|query| obligation(Part::Commit, query)).collect()
    }

    /// Asks each in turn.
    pub fn meet(&self, other: OperationId, obligations: Vec<Obligation>) -> Attempt {
        let met = obligations.into_iter().map(|it| match self.engine.ask(&it.query, self.effort) {
            Answer::Impossible => Ok((other, it)),
            Answer::Unknown(doubt) => Err(Some(doubt)),
            Answer::Found(_) | Answer::Exists => Err(None),
        });
        met.collect()
    }

    /// The proof with every fact that lasts, where only the `others` come between.
    pub fn among(&self, others: &[OperationId]) -> Attempt {
        let (spec, outline) = (&*self.engine.spec, self.outline());
        let (mut known, mut certificate) = (Vec::new(), Vec::new());
        for (at, point) in outline.points.iter().enumerate() {
            known.extend(of_ranks(point, &[Rank::Held]));
            let mut facts = of_ranks(point, &[Rank::Primary, Rank::Weaker]);
            let certain = [&known[..], &facts].concat();
            for guess in of_ranks(point, &[Rank::Guessed]) {
                let mut query = knowing(spec, outline, &certain);
                query.prove(guess.clone(), Frame::at(START));
                if let Ok(met) = self.meet(self.operation, vec![obligation(Part::Commit, query)]) {
                    certificate.extend(met);
                    facts.push(guess);
                }
            }
            if at < self.exposed() {
                certificate.extend(self.keep_lasting(point, others, &known, &mut facts));
            }
            known.extend(facts);
        }
        let queries = commit(spec, outline, &known, true).into_iter();
        certificate.extend(
            self.meet(self.operation, queries.map(|it| obligation(Part::Commit, it)).collect())?,
        );
        Ok(certificate)
    }

    /// Drops facts until those that are left are kept by all the `others`.
    fn keep_lasting(
        &self,
        point: &Point,
        others: &[OperationId],
        known: &[Expr],
        facts: &mut Vec<Expr>,
    ) -> Certificate {
        let mut certificate = Vec::new();
        // Each other is asked again after a fact has gone, so the last round has the final facts.
        let (mut turns, mut settled) = (others.iter().cycle(), 0);
        while let Some(&other) = turns.next().filter(|_| settled < others.len()) {
            let obligation = self.kept_by(point, other, &[known, facts].concat(), facts);
            let broken =
                obligation.as_ref().map(|it| self.broken_goals(&it.query)).unwrap_or_default();
            if broken.is_empty() {
                certificate.extend(obligation.map(|it| (other, it)));
                settled += 1;
            } else {
                facts.retain(|fact| !broken.contains(fact));
                (certificate, settled) = (Vec::new(), 0);
            }
        }
        certificate
    }

    /// Some goals that are not proved; none only if all are.
    fn broken_goals(&self, query: &Query) -> Vec<Expr> {
        let effort = self.effort.min(Effort::Moderate);
        let goals = query.goals.iter();
        let broken = match self.engine.ask(query, effort) {
            Answer::Impossible => return Vec::new(),
            Answer::Found(found) => self.engine.evaluate(&found.model().world, |evaluator| {
                goals
                    .clone()
                    .filter(|it| evaluator.claim(query, found.model(), it) == Ok(false))
                    .collect_vec()
            }),
            _ => {
                let alone = |goal: &&_| Query { goals: vec![Clone::clone(*goal)], ..query.clone() };
                goals
                    .clone()
                    .filter(|it| !self.engine.ask(&alone(it), effort).is_impossible())
                    .collect()
            }
        };
        let broken = if broken.is_empty() { goals.collect() } else { broken };
        broken.into_iter().map(|goal| goal.expr.clone()).collect()
    }

    /// Whether it is proved among these others, with no regard to which of them is to blame.
    pub fn holds_among(&self, others: &[OperationId]) -> bool {
        others.iter().all(|&other| self.meet(other, self.undisturbed_by(other)).is_ok())
            || self.among(others).is_ok()
    }
}
