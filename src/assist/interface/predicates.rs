//! The conditions by which the abstraction tells states apart, and where new ones come from.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::formula::{self, atoms, with_sign};
use super::knowledge::Gap;
use super::system::{StepId, System};
use crate::prover::engine::Answer;
use crate::spec::query::Frame;
use crate::spec::rewrite::substitute;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Type};
use crate::verify::check::START;

/// An abstract state: a bit for each predicate.
pub type Cube = u64;

const MOST_PREDICATES: usize = Cube::BITS as usize;
const MOST_ADDED_AT_ONCE: usize = 6;

/// What a condition amounts to in every valid state.
#[derive(Clone, Copy)]
enum ConditionMeaning {
    Constant(bool),
    /// It holds exactly if this predicate has this value.
    Predicate(usize, bool),
}

#[derive(Clone, Default)]
pub struct Predicates {
    pub list: Vec<Expr>,
    /// Of each condition that has been added.
    meanings: Vec<(Expr, ConditionMeaning)>,
}

impl Predicates {
    /// Adds each condition that no predicate expresses yet, as long as there is room.
    pub fn add(&mut self, system: &System, conditions: impl IntoIterator<Item = Expr>) {
        for condition in conditions {
            if let Some(meaning) = self.equivalent(system, &condition) {
                self.meanings.push((condition, meaning));
            } else if self.list.len() < MOST_PREDICATES {
                self.meanings
                    .push((condition.clone(), ConditionMeaning::Predicate(self.list.len(), true)));
                self.list.push(condition);
            }
        }
    }

    /// Each counterexample to one candidate rules out many others.
    fn equivalent(&self, system: &System, condition: &Expr) -> Option<ConditionMeaning> {
        let signs = [true, false];
        let literals = (0..self.list.len())
            .cartesian_product(signs)
            .map(|(at, sign)| ConditionMeaning::Predicate(at, sign));
        let mut candidates =
            signs.map(ConditionMeaning::Constant).into_iter().chain(literals).collect_vec();
        let all = [&self.list[..], std::slice::from_ref(condition)].concat();
        while !candidates.is_empty() {
            let candidate = candidates.remove(0);
            let other = match candidate {
                ConditionMeaning::Constant(value) => Expr::bool(value),
                ConditionMeaning::Predicate(at, sign) => with_sign(&self.list[at], sign),
            };
            let mut query = system.state(&[]);
            query.prove(Expr::binary(BinaryOp::Iff, condition.clone(), other), Frame::at(START));
            let values = match system.ask(None, &query) {
                Answer::Impossible => return Some(candidate),
                Answer::Unknown(_) => return None,
                answer => answer
                    .found()
                    .and_then(|found| system.read(&query, &found, Frame::at(START), &all)),
            };
            if let Some((&value, values)) = values.as_ref().and_then(|values| values.split_last()) {
                candidates.retain(|candidate| candidate.value(cube(values)) == value);
            }
        }
        None
    }

    /// The first `count` predicates.
    pub fn truncated(&self, count: usize) -> Predicates {
        let mut kept = self.clone();
        kept.list.truncate(count);
        kept.meanings.retain(
            |(.., meaning)| !matches!(meaning, ConditionMeaning::Predicate(at, _) if *at >= count),
        );
        kept
    }

    /// The value of `condition` in `cube`, if it can be looked up.
    pub fn truth(&self, condition: &Expr, cube: Cube) -> Option<bool> {
        let known = |expr: &Expr| {
            self.meanings
                .iter()
                .find(|(other, ..)| other == expr)
                .map(|(.., meaning)| meaning.value(cube))
        };
        known(condition).or_else(|| formula::truth(condition, &known))
    }

    /// What `cube` says of the predicates at `indices`.
    pub fn literals(&self, cube: Cube, indices: impl IntoIterator<Item = usize>) -> Vec<Expr> {
        indices.into_iter().map(|at| with_sign(&self.list[at], cube >> at & 1 == 1)).collect()
    }

    pub fn describe(&self, cube: Cube) -> Vec<Expr> {
        self.literals(cube, 0..self.list.len())
    }

    /// More predicates, aimed at the forbidden calls that were not shown to be unsafe. There may be
    /// none. Any predicate is sound, so these are only guesses.
    pub fn refined(&self, system: &System, gaps: &[Gap]) -> Option<Predicates> {
        let guards = gaps.iter().flat_map(|gap| &system.steps[gap.forbidden].guard).flat_map(atoms);
        let along_gaps = gaps.iter().flat_map(|gap| along(system, gap));
        let one_call_back = |step: StepId| {
            let changed = self.list.iter().filter(move |it| system.steps[step].may_change(it));
            changed
                .flat_map(move |predicate| [true, false].map(|sign| with_sign(predicate, sign)))
                .flat_map(move |goal| {
                    pieces(&system.steps[step].always_reaches(system.spec(), &goal))
                })
        };
        let guards_of_free =
            system.free().flat_map(|step| &system.steps[step].guard).flat_map(atoms);
        self.extended(system, guards.chain(along_gaps))
            .or_else(|| self.extended(system, (0..system.steps.len()).flat_map(one_call_back)))
            .or_else(|| self.extended(system, guards_of_free))
    }

    fn extended(
        &self,
        system: &System,
        candidates: impl Iterator<Item = Expr>,
    ) -> Option<Predicates> {
        let mut more = self.clone();
        // Nested quantifiers over objects make every later query slow, and rarely help.
        let is_cheap = |it: &Expr| formula::is_small(it) && formula::object_depth(it) <= 1;
        for candidate in candidates.filter(is_cheap) {
            if !more.meanings.iter().any(|(known, _)| known.same_as(&candidate)) {
                more.add(system, [candidate]);
            }
            if more.list.len() >= self.list.len() + MOST_ADDED_AT_ONCE {
                break;
            }
        }
        (more.list.len() > self.list.len()).then_some(more)
    }
}

impl ConditionMeaning {
    fn value(self, cube: Cube) -> bool {
        match self {
            ConditionMeaning::Constant(value) => value,
            ConditionMeaning::Predicate(at, sign) => (cube >> at & 1 == 1) == sign,
        }
    }
}

pub fn cube(values: &[bool]) -> Cube {
    values.iter().rev().fold(0, |cube, &value| cube << 1 | Cube::from(value))
}

/// The atoms of the client's preconditions, and those of `@start` about the same variables.
pub fn suggested(system: &System) -> Vec<Expr> {
    let guards =
        system.own().flat_map(|step| &system.steps[step].guard).flat_map(atoms).collect_vec();
    let guarded: BTreeSet<_> = guards.iter().flat_map(Expr::variables).collect();
    let start = system.start.iter().flat_map(|conjunct| atoms(&about_object(system, conjunct)));
    guards.into_iter().chain(start.filter(|atom| !atom.variables().is_disjoint(&guarded))).collect()
}

/// What a statement about all objects says of the one that is followed.
fn about_object(system: &System, conjunct: &Expr) -> Expr {
    if let ExprKind::Bind { binder: Binder::Forall, type_params, locals, body } = &conjunct.kind
        && type_params.is_empty()
        && let Some(object) = &system.object
        && let Some(at) = locals.iter().position(|local| local.ty == object.ty)
    {
        let mut rest = locals.clone();
        let body = substitute(body, &[], &[(rest.remove(at), object.expr())]);
        return Expr::quantified(Binder::Forall, rest, body);
    }
    conjunct.clone()
}

/// What must hold at each point of a history for the forbidden call to be safe at its end.
fn along(system: &System, gap: &Gap) -> Vec<Expr> {
    let mut goal = Expr::all(system.steps[gap.forbidden].guard.clone());
    let mut found = Vec::new();
    for letter in gap.history.iter().rev() {
        goal = system.steps[letter.step].always_reaches(system.spec(), &goal);
        if !formula::is_small(&goal) {
            break;
        }
        found.extend(pieces(&goal));
    }
    found
}

/// The atoms of `condition`, and the conditions inside those that stand by themselves.
fn pieces(condition: &Expr) -> Vec<Expr> {
    let mut found = atoms(condition);
    let mut bound = Vec::new();
    condition.walk(&mut |part| match &part.kind {
        ExprKind::Bind { locals, .. } => bound.extend_from_slice(locals),
        _ if part.ty == Type::Bool && !bound.is_empty() && !part.mentions(&bound) => {
            found.extend(atoms(part))
        }
        ExprKind::If(test, ..) if !test.mentions(&bound) => found.extend(atoms(test)),
        _ => {}
    });
    found.retain(|piece| !has_open_type(piece));
    found
}

/// A piece from under a quantifier over types might mention its variable.
fn has_open_type(piece: &Expr) -> bool {
    let is_open = |ty: &Type| ty.contains(&|part| matches!(part, Type::Var(_)));
    piece.contains(&|part| match &part.kind {
        ExprKind::Call { type_args, .. } | ExprKind::Select { type_args, .. } => {
            type_args.iter().any(is_open)
        }
        _ => is_open(&part.ty),
    })
}
