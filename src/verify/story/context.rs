//! The entries of the start on which it depends that a call is allowed, and what it writes.

use super::builder::StoryBuilder;
use crate::spec::Expr;
use crate::spec::effect::GuardedEffect;
use crate::spec::eval::Cell;
use crate::spec::query::{Claim, Frame, StateId, StateOrigin};

impl StoryBuilder<'_> {
    /// Has the start show what the call that leads to `state` reads.
    pub fn show_reads(&mut self, state: StateId) {
        let StateOrigin::After { from, call } = self.query.states[state] else { return };
        let operation = &self.spec.operations[self.query.calls[call]];
        let effect = GuardedEffect::of(self.spec, operation);
        let is_shown = |cell: &&Cell| self.focus.iter().any(|it| it.overlaps(cell));
        let changes = self.changes(state);
        let written = changes.iter().filter(is_shown).filter_map(|cell| cell.expr(self.spec));
        let written = written.map(|place| effect.weakest_precondition(self.spec, &place));
        let read: Vec<Expr> = operation.requires.iter().cloned().chain(written).collect();
        for expr in read {
            let claim = Claim { expr, frame: Frame::at(from).with_call(call) };
            self.context.extend(self.evaluator.reads(self.query, self.model, &claim));
        }
    }
}
