//! Which of the candidates that are not proved are worth showing all the same.

use itertools::Itertools;
use num_rational::BigRational;

use super::evidence::Evidence;
use super::houdini::Houdini;
use super::pool::Clause;
use super::swarm;
use super::terms::TermKind;
use super::vocabulary::{Literal, Test, Vocabulary};
use crate::assist::interpreter::RunnableSpec;
use crate::assist::prove;
use crate::assist::random_runs::{RunEvent, RunOptions};
use crate::spec::eval::Env;
use crate::spec::query::Frame;
use crate::spec::{ExprKind, Value};
use crate::verify::check::obligation::{self, START};

/// Past the first few, what is merely likely is mostly chance.
const MAX_LIKELY: usize = 10;
/// How many times as many steps are spent on refuting the candidates as on finding them.
const EFFORT: u64 = 5;
const OTHER_WORLDS: &[usize] = &[6, 2, 4, 1];
const FAR_NUMBERS: [i32; 6] = [-1000, -20, -5, 20, 100, 10_000];

/// The simplest well-supported candidates that do not follow from `known` or from each other.
pub fn candidates(
    runnable: &RunnableSpec,
    evidence: &Evidence,
    known: &[Clause],
    is_simulated: bool,
) -> Vec<Clause> {
    let (words, support) = (&evidence.words, evidence.support());
    let houdini = Houdini { runnable, words };
    let mut candidates = evidence.pool.sorted(words);
    candidates.retain(|clause| {
        let mut literals = clause.literals(words);
        support.is_enough_for(clause)
            && literals.clone().any(|it| !it.subjects.is_empty())
            && !(is_simulated && literals.clone().any(|it| is_seldom_tested(words, it)))
            && literals.all(|it| words.is_meaningful(it.test))
    });
    let mut basis = known.to_vec();
    houdini.cover(&mut basis, &candidates, known.len() + MAX_LIKELY, |clause| {
        evidence.confirmations(runnable.engine, &clause.formula(words)).is_some()
    });
    houdini.thin(&mut basis, known, |given, clause| houdini.seems_to_follow(given, clause));
    basis.split_off(known.len())
}

/// Random runs seldom bring two rows into a rare state together, reach a limit or use up a margin.
fn is_seldom_tested(words: &Vocabulary, literal: &Literal) -> bool {
    let is_about_two = |&id: &usize| {
        let term = &words.terms[id];
        match term.kind {
            TermKind::Twice => true,
            TermKind::Law => term.keys.count_ones() > 1,
            TermKind::Composed => term.expr.ty.is_number(),
            _ => false,
        }
    };
    let is_limit = |id: usize| {
        let term = &words.terms[id].expr;
        match &term.kind {
            ExprKind::Literal(number) => *number != Value::default_of(&term.ty),
            kind => matches!(kind, ExprKind::Constant(_)),
        }
    };
    let has_limit = match literal.test {
        Test::AtMost(a, b) | Test::SumAtMost(_, a, b) => is_limit(a) || is_limit(b),
        Test::SumAtLeast(..) => true,
        Test::Holds(_) | Test::Equal(..) => false,
    };
    has_limit || literal.subjects.iter().any(is_about_two)
}

/// Drops what is not proved of every start, and what other runs refute: more of them, in other
/// worlds, and with numbers far from zero.
pub fn challenge(
    mut runnable: RunnableSpec,
    evidence: &Evidence,
    simulation: RunOptions,
    candidates: &mut Vec<Clause>,
) {
    runnable.numbers.extend(FAR_NUMBERS.map(|it| BigRational::from_integer(it.into())));
    let mut open = candidates.iter().map(|it| (*it, it.formula(&evidence.words))).collect_vec();
    let spec = &runnable.engine.spec;
    if spec.start.is_some() {
        let claims = Frame::at(START).claims(open.iter().map(|(_, it)| it)).collect_vec();
        let failed = prove::unproved(runnable.engine, &obligation::initial(spec), &claims);
        failed.iter().sorted().rev().for_each(|&at| _ = open.remove(at));
    }
    if !open.is_empty() {
        let (seed, steps) = (!simulation.seed, simulation.steps.saturating_mul(EFFORT));
        let options = RunOptions { seed, steps, sizes: OTHER_WORLDS, ..simulation };
        swarm::run(&runnable, options, &mut |interpreter, event| {
            let (RunEvent::Start(state) | RunEvent::Call { after: state, .. }) = event;
            open.retain(|(_, it)| interpreter.evaluator.holds(it, Env::at(state)) != Ok(false));
        });
    }
    // What has not been through it all is not yet likely.
    let is_done = !runnable.engine.cancel.is_cancelled();
    candidates.retain(|clause| is_done && open.iter().any(|(it, _)| it == clause));
}
