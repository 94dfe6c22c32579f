//! Weakest preconditions: a claim about the new state, as one about the old.

use itertools::Itertools;

use super::place::{Overlap, Place, select, store};
use super::{Assignment, GuardedEffect};
use crate::spec::rewrite::substitute;
use crate::spec::{Expr, Spec, Time};

impl GuardedEffect {
    /// `goal` with what is assigned in place of the new state. An entry that no assignment reaches
    /// is taken to keep its value. Where the assignments do not tell, the new state stays.
    pub fn weakest_precondition(&self, spec: &Spec, goal: &Expr) -> Expr {
        goal.replace(&mut |part| {
            let mut place = Place::of(part)?;
            for key in place.path.iter_mut().flat_map(|subscript| &mut subscript.keys) {
                *key = self.weakest_precondition(spec, key);
            }
            self.new_value(spec, &place)
        })
    }

    fn new_value(&self, spec: &Spec, place: &Place) -> Option<Expr> {
        let assignments = self.assignments_to(place.variable).collect_vec();
        let old = spec.variable(place.variable, Time::Old);
        let is_plain = |it: &&Assignment| it.target.bound.is_empty() && it.target.guards.is_empty();
        // Updates of the whole map also serve a goal that reads it whole, as a sum does.
        if !assignments.is_empty() && assignments.iter().all(is_plain) {
            let update =
                |map, it: &&Assignment| store(map, &it.target.place.path, it.value.clone());
            return select(assignments.iter().try_fold(old, update)?, &place.path);
        }
        let cases = assignments.iter().filter_map(|it| it.case_for(place)).collect_vec();
        let kept = select(old, &place.path).filter(|_| !cases.is_empty())?;
        Some(cases.into_iter().rfold(kept, |rest, (when, value)| Expr::choice(when, value, rest)))
    }
}

impl Assignment {
    /// When this assignment decides `place`, and the value that it gives.
    fn case_for(&self, place: &Place) -> Option<(Expr, Expr)> {
        let (own, bound) = (&self.target.place.path, &self.target.bound);
        let (shared, rest) = place.path.split_at_checked(own.len())?;
        if own.iter().zip(shared).any(|(own, other)| own.type_args != other.type_args) {
            return None;
        }
        let Overlap { chosen, conditions } = self.target.overlap(place);
        let [when, value] =
            [&Expr::all(conditions), &self.value].map(|expr| substitute(expr, &[], &chosen));
        let is_closed = !when.mentions(bound) && !value.mentions(bound);
        is_closed.then_some((when, select(value, rest)?))
    }
}
