//! Points at the statement of a body that writes an entry.

use super::builder::StoryBuilder;
use crate::spec::effect::Write;
use crate::spec::eval::{Cell, Env, field_of};
use crate::spec::query::{CallId, Frame, StateId, StateOrigin};
use crate::text::source::Span;

impl StoryBuilder<'_> {
    /// Marks the statement by which the call that leads to `state` changes an entry in focus.
    pub fn mark_statement(&mut self, state: StateId) {
        let StateOrigin::After { from, call } = self.query.states[state] else { return };
        if self.spec.operations[self.query.calls[call]].body.is_none() {
            return;
        }
        let changed =
            self.evaluator.differences(&self.model.states[from], &self.model.states[state]);
        let cell = self.focus.iter().find_map(|it| changed.iter().find(|cell| cell.overlaps(it)));
        if let Some((cell, span)) = cell.and_then(|it| Some((it, self.statement(call, from, it)?)))
        {
            self.label(span, format!("this writes `{}`", self.show(cell)));
        }
    }

    /// The last statement that writes `cell` when `call` meets the state `from`.
    pub fn statement(&self, call: CallId, from: StateId, cell: &Cell) -> Option<Span> {
        let body = self.spec.operations[self.query.calls[call]].body.as_ref()?;
        let env = Env::of(self.model, Frame::at(from).with_call(call), &[]);
        // What depends on a bound variable has no value here, and may match.
        let may_write = |Write { assignment, fields, .. }: &&Write| {
            let (guards, place) = (&assignment.target.guards, &assignment.target.place);
            let keys = cell.path.iter().take(place.path.len()).flat_map(|(_, keys)| keys);
            let below = cell.path.iter().skip(place.path.len());
            place.variable == cell.variable
                && guards.iter().all(|guard| self.evaluator.holds(guard, env) != Ok(false))
                && place.keys().zip(keys).all(|(expr, key)| {
                    self.evaluator.value(expr, env).ok().is_none_or(|value| value == *key)
                })
                && fields.iter().zip(below).all(|(&field, step)| field_of(step) == Some(field))
        };
        body.writes.iter().rfind(may_write).map(|write| write.statement)
    }
}
