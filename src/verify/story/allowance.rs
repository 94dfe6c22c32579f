//! Bounds what one story spends on proofs that a race is harmless.

use std::cell::Cell;

use crate::prover::engine::{Effort, Engine};
use crate::spec::query::Query;

/// In terms given to Z3, so that every machine tells the same story. It is about a tenth of a second.
const USUAL: usize = 15_000;

pub(super) struct Allowance {
    left: Cell<usize>,
    has_guessed: Cell<bool>,
}

impl Allowance {
    pub fn usual() -> Allowance {
        Allowance { left: USUAL.into(), has_guessed: false.into() }
    }

    pub fn unlimited() -> Allowance {
        Allowance { left: usize::MAX.into(), ..Allowance::usual() }
    }

    pub fn is_spent(&self) -> bool {
        self.left.get() == 0
    }

    /// Whether some query was taken to have no model without a proof.
    pub fn has_guessed(&self) -> bool {
        self.has_guessed.get()
    }

    pub fn may_happen(&self, engine: &Engine, query: &Query, effort: Effort) -> bool {
        self.charge(self.estimate(engine, query, effort))
    }

    /// Whether the query may have a model. Once nothing is left, only a small one counts.
    pub fn estimate(&self, engine: &Engine, query: &Query, effort: Effort) -> Estimate {
        if self.is_spent() {
            let answer = engine.ask(query, Effort::SmallModel);
            let is_guess = !answer.is_possible() && !answer.is_impossible();
            return Estimate { may_happen: answer.is_possible(), is_guess, cost: 0 };
        }
        let (answer, cost) = engine.ask_with_cost(query, effort);
        Estimate { may_happen: !answer.is_impossible(), is_guess: false, cost }
    }

    /// An estimate costs as much if another story made it, so that their order changes nothing.
    pub fn charge(&self, Estimate { may_happen, is_guess, cost }: Estimate) -> bool {
        self.left.set(self.left.get().saturating_sub(cost));
        self.has_guessed.set(self.has_guessed.get() || is_guess);
        may_happen
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    may_happen: bool,
    is_guess: bool,
    cost: usize,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::load::{Libraries, load_text};
    use crate::prover::engine::Prover;
    use crate::spec::query::Frame;

    #[test]
    fn what_is_ruled_out_after_the_allowance_is_spent_counts_as_a_guess() {
        let text = "@variables var n: int; @invariant n > 2; @start n > 1; n > 3;
            @operations procedure idle()";
        let prover = Prover::for_tests();
        let spec = load_text("a.spec", text, &Libraries::default()).spec.unwrap();
        let engine = Engine::new(&prover, spec);
        let allowance = Allowance { left: 1.into(), ..Allowance::usual() };
        let may_fail = |goal: usize| {
            let mut query = Query::default();
            let state = query.add_valid_state();
            query.prove(engine.spec.start.as_ref().unwrap()[goal].clone(), Frame::at(state));
            allowance.may_happen(&engine, &query, Effort::Minimal)
        };
        assert!(!may_fail(0) && allowance.is_spent() && !allowance.has_guessed());
        assert!(may_fail(1) && !allowance.has_guessed());
        assert!(!may_fail(0) && allowance.has_guessed());
    }
}
