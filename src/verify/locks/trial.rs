//! Tries restrictions on one pair, and remembers the counterexamples to save asking again.

use crate::prover::engine::{Answer, Effort, Engine};
use crate::spec::Expr;
use crate::spec::eval::Env;
use crate::spec::query::{CallId, Claim, Frame, Model, Query};
use crate::verify::check::{Check, Footprints, Kind, Pair, Part, START, obligation};
use crate::verify::stores;

pub const PAIR_PROOFS: [Kind; 2] = [Kind::Stability, Kind::Commutativity];

pub struct Trial {
    pub pair: Pair,
    /// The pair's obligations that may fail without a restriction.
    open: Vec<Query>,
    pub counterexamples: Vec<Model>,
    /// The restrictions that are known to suffice.
    sufficient: Vec<Vec<Expr>>,
    /// For whether a restriction suffices.
    pub effort: Effort,
}

impl Trial {
    /// `kinds` are the checks that are not known to hold.
    pub fn new(engine: &Engine, footprints: &Footprints, pair: Pair, kinds: &[Kind]) -> Trial {
        let open = stores::of(&engine.spec).lockable(engine, footprints, pair, kinds).into_iter();
        Trial {
            pair,
            open: open.map(|obligation| obligation.query).collect(),
            counterexamples: Vec::new(),
            sufficient: Vec::new(),
            effort: Effort::Full,
        }
    }

    /// A trial of these unproved checks of a pair, which starts with their counterexamples.
    pub fn of<'c>(
        engine: &Engine,
        footprints: &Footprints,
        pair: Pair,
        open: impl Iterator<Item = &'c Check> + Clone,
    ) -> Trial {
        let kinds: Vec<_> = open.clone().map(|check| check.subject.kind).collect();
        let models = open.filter_map(|check| {
            check.failure().filter(|it| !matches!(it.obligation.part, Part::Race(_)))
        });
        let models = models.filter_map(|failure| Some(failure.found.as_ref()?.model().clone()));
        Trial { counterexamples: models.collect(), ..Trial::new(engine, footprints, pair, &kinds) }
    }

    /// A restriction as claims about the start; for an operation with itself, both ways round.
    fn claims<'a>(&self, restriction: &'a [Expr]) -> impl Iterator<Item = Claim> + use<'a> {
        let ways = CallId::PAIR.into_iter().take(if self.pair.0 == self.pair.1 { 2 } else { 1 });
        ways.flat_map(move |call| {
            Frame::at(START).with_calls(call, call.other()).claims(restriction)
        })
    }

    /// Whether the restriction lets the two calls of a counterexample run concurrently.
    pub fn allows(&self, engine: &Engine, restriction: &[Expr], model: &Model) -> bool {
        engine.evaluate(&model.world, |evaluator| {
            self.claims(restriction).all(|claim| {
                evaluator.holds(&claim.expr, Env::of(model, claim.frame, &[])) == Ok(true)
            })
        })
    }

    /// Whether the restriction removes the conflict; `None` if that stays unknown. Its terms are
    /// read at the start. That they stay the same is for the checks of the restricted spec.
    pub fn suffices(&mut self, engine: &Engine, restriction: &[Expr]) -> Option<bool> {
        self.judge(engine, restriction, self.effort)
    }

    /// Whether a counterexample that the restriction allows is quickly found.
    pub fn is_refuted(&mut self, engine: &Engine, restriction: &[Expr]) -> bool {
        self.judge(engine, restriction, Effort::Minimal) == Some(false)
    }

    /// Whether the restriction suffices, if that is known without asking.
    pub fn recall(&self, engine: &Engine, restriction: &[Expr]) -> Option<bool> {
        let is_stated = |conjunct: &Expr| restriction.iter().any(|it| it.same_as(conjunct));
        if is_stated(&Expr::bool(false))
            || self.sufficient.iter().any(|it| it.iter().all(is_stated))
        {
            return Some(true);
        }
        self.counterexamples.iter().any(|it| self.allows(engine, restriction, it)).then_some(false)
    }

    /// The same as [`Trial::suffices`], with no more than some effort.
    pub fn judge(&mut self, engine: &Engine, restriction: &[Expr], most: Effort) -> Option<bool> {
        if let known @ Some(_) = self.recall(engine, restriction) {
            return known;
        }
        let mut is_known = true;
        for query in &self.open {
            let mut query = query.clone();
            query.assumptions.extend(self.claims(restriction));
            match engine.ask(&query, most.min(self.effort)) {
                Answer::Impossible => {}
                Answer::Found(found) => {
                    self.counterexamples.push(found.into_model());
                    return Some(false);
                }
                Answer::Exists => return Some(false),
                Answer::Unknown(_) => is_known = false,
            }
        }
        self.sufficient.extend(is_known.then(|| restriction.to_vec()));
        is_known.then_some(true)
    }

    fn under(&self, engine: &Engine, restriction: &[Expr]) -> Query {
        let mut query = obligation::concurrent(&engine.spec, self.pair.0, self.pair.1);
        query.assumptions.extend(self.claims(restriction));
        query
    }

    /// Whether two enabled calls can meet the restriction. If not, it is a lock on everything.
    pub fn can_hold(&self, engine: &Engine, restriction: &[Expr]) -> bool {
        engine.ask(&self.under(engine, restriction), Effort::Moderate).is_possible()
    }

    /// Whether two enabled calls that meet `premise` meet `conclusion`.
    pub fn implies(&self, engine: &Engine, premise: &[Expr], conclusion: &[Expr]) -> Answer {
        let mut query = self.under(engine, premise);
        query.goals.extend(self.claims(conclusion));
        engine.ask(&query, Effort::Moderate)
    }

    /// Whether `weaker` allows all that `stronger` does, and more.
    pub fn is_weaker(&self, engine: &Engine, weaker: &[Expr], stronger: &[Expr]) -> bool {
        self.implies(engine, stronger, weaker).is_impossible()
            && self.implies(engine, weaker, stronger).is_possible()
    }
}
