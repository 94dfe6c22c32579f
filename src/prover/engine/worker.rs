//! Decides one query: a cheap proof, then a small model, then the solver's full strength.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::prover::Line;
use super::search::{Backgrounds, Miss};
use super::{Answer, Cause, Doubt, Engine, Reason, Search};
use crate::prover::logic::finite::Valuation;
use crate::prover::logic::lemmas::{self, Effort};
use crate::prover::logic::smt::{Mode, Writer};
use crate::prover::logic::{Flags, Head, Sort, Store, Term};
use crate::prover::lower::{HasOutcome, Lowered, Lowerer, Problem, Readout, RelationId};
use crate::prover::solver::{self, Fault};
use crate::spec::eval::Rejection;
use crate::spec::query::{Frame, Query};
use crate::spec::{Expr, OperationId, Value, World};

const LEVELS: [u32; 8] = [0, 1, 2, 3, 4, 6, 10, 16];

/// One way to decide a query. A share is of the time that is left.
#[derive(Clone, Copy)]
pub(super) enum Attempt {
    /// A proof from ground instances of the relevant assumptions.
    Ground(f32),
    /// The same with many more instances.
    Deep(f32),
    /// A model at one of these levels of size.
    Models(&'static [u32]),
    /// The whole problem, with its quantifiers.
    Full(f32),
}

/// For a query that probably has a model.
pub(super) const MODEL_FIRST: &[Attempt] =
    &[Attempt::Models(&[0]), Attempt::Ground(0.15), Attempt::Models(&[1, 2])];
/// For a query that probably has none.
pub(super) const PROOF_FIRST: &[Attempt] = &[Attempt::Ground(0.15), Attempt::Models(&[0, 1, 2])];
/// What follows either, if the answer is needed.
const PERSISTENCE: &[Attempt] = &[
    Attempt::Models(&[3]),
    Attempt::Full(0.02),
    Attempt::Models(&[4]),
    Attempt::Ground(0.3),
    Attempt::Deep(0.4),
    Attempt::Full(0.7),
    Attempt::Models(&[6, 10, 16]),
];
/// What follows either, if the answer can be done without.
const HASTE: &[Attempt] = &[Attempt::Models(&[3]), Attempt::Full(0.02)];
pub(super) type Plan = [&'static [Attempt]; 2];
pub(super) const BRIEF: Plan = [PROOF_FIRST, &[Attempt::Full(0.02)]];

/// What one worker has built, kept for the next query.
pub(super) struct Caches {
    pub lowerer: Lowerer,
    pub backgrounds: Backgrounds,
}

impl Caches {
    pub fn new(engine: &Engine, world: Option<&World>) -> Caches {
        let shortcuts = engine.prover.settings.shortcuts;
        let lowerer =
            Lowerer::new(engine.spec.clone(), engine.universe.clone(), shortcuts, world.cloned());
        Caches { lowerer, backgrounds: FxHashMap::default() }
    }

    /// Terms are never freed one by one, so a full store is dropped whole.
    pub fn is_worth_keeping(&self) -> bool {
        self.lowerer.store.size() < 200_000
    }
}

pub(super) struct Worker<'a> {
    pub engine: &'a Engine<'a>,
    pub caches: Caches,
    pub line: Line<'a>,
}

/// The time that one query may take, shared among its attempts.
pub(super) struct Clock {
    end: Instant,
    timeout: Duration,
}

impl Clock {
    pub fn start(timeout: Duration) -> Clock {
        Clock { end: Instant::now() + timeout, timeout }
    }

    pub fn left(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now())
    }

    /// The limit for an attempt that should succeed at once or make way.
    pub fn short(&self) -> Duration {
        (self.timeout / 8).min(self.left()).max(Duration::from_millis(1))
    }
}

/// Whether it is pointless to ask this solver the next question.
pub(super) fn is_fatal(fault: &Fault) -> bool {
    !matches!(fault, Fault::Timeout(_) | Fault::GaveUp | Fault::OutOfMemory)
}

impl Worker<'_> {
    pub fn clock(&self) -> Clock {
        Clock::start(self.engine.prover.settings.timeout)
    }

    pub fn plan(&self, opening: &'static [Attempt]) -> Plan {
        [opening, if self.engine.is_hasty { HASTE } else { PERSISTENCE }]
    }

    /// `goal` is a template about the first call in the first state.
    pub fn problem<'q>(&mut self, query: &'q Query, goal: Option<Term>) -> Lowered<Problem<'q>> {
        for state in 0..query.states.len() {
            for (relation, _) in RelationId::leading_to(&self.engine.spec, query, state) {
                self.prune(relation)?;
            }
        }
        self.caches.lowerer.problem(query, goal.map(|goal| (goal, Frame::at(0))))
    }

    pub fn has_outcome(&mut self, operation: OperationId) -> Lowered<HasOutcome> {
        self.prune(RelationId::Effect(operation))?;
        self.caches.lowerer.has_outcome(operation)
    }

    /// Drops the parts of a relation that hold of its definition in any state.
    fn prune(&mut self, relation: RelationId) -> Lowered<()> {
        const MOST_TRIED: usize = 64;
        let Some(mut residual) = self.caches.lowerer.unpruned_residual(relation)? else {
            return Ok(());
        };
        let axioms = self.caches.lowerer.fixed_axioms()?;
        let is_valid = |worker: &mut Self, term: Term| {
            let assertions = [&axioms[..], &[worker.caches.lowerer.store.not(term)]].concat();
            worker.solve(&assertions, Some(Effort::USUAL), worker.clock().short())
        };
        let whole = self.caches.lowerer.store.and(residual.iter().copied());
        match is_valid(self, whole) {
            Ok(false) => residual.clear(),
            Ok(true) if (2..=MOST_TRIED).contains(&residual.len()) => {
                residual.retain(|&part| is_valid(self, part) != Ok(false))
            }
            _ => {}
        }
        self.caches.lowerer.keep_residual(relation, residual);
        Ok(())
    }

    /// Whether the solver finds the assertions satisfiable. Only `false` is conclusive. With an
    /// effort it gets lemmas in place of the quantifiers.
    fn solve(
        &mut self,
        assertions: &[Term],
        ground: Option<Effort>,
        limit: Duration,
    ) -> Result<bool, Fault> {
        let store = &mut self.caches.lowerer.store;
        if assertions.contains(&Term::FALSE) {
            return Ok(false);
        }
        let ground = ground.filter(|_| self.engine.prover.settings.shortcuts);
        let is_approximate = assertions.iter().any(|&term| store.has(term, Flags::HIGHER_ORDER));
        let effort = ground.or(is_approximate.then_some(Effort::USUAL));
        let lemmas = effort.map(|effort| lemmas::derive(store, assertions, effort.within(limit)));
        let all = [assertions, &lemmas.unwrap_or_default()].concat();
        let mode = if ground.is_some() { Mode::Ground } else { Mode::Quantified };
        let script = Writer::new(mode).script(store, &all);
        match self.line.check(&[script.into()], &[], limit) {
            solver::Answer::Unsat if lemmas::has_enough_types(store, assertions) => Ok(false),
            solver::Answer::Unsat => Err(Fault::GaveUp),
            solver::Answer::Sat(_) => Ok(true),
            solver::Answer::Unknown(fault) => Err(fault),
        }
    }

    pub fn is_plainly_impossible(&mut self, problem: &Problem) -> bool {
        self.solve(&problem.sliced(), Some(Effort::USUAL), self.clock().short()) == Ok(false)
    }

    pub fn decide(&mut self, query: &Query, goal: Option<Term>, plan: Plan) -> Answer {
        let mut problem = match self.problem(query, goal) {
            Ok(problem) => problem,
            Err(unsupported) => return Answer::Unknown(unsupported.into()),
        };
        self.follow(&mut problem, plan).unwrap_or_else(|reason| {
            let causes = causes(&self.caches.lowerer.store, &problem.sliced());
            Answer::Unknown(Doubt { reason, causes })
        })
    }

    fn follow(&mut self, problem: &mut Problem, plan: Plan) -> Result<Answer, Reason> {
        if problem.own == [Term::FALSE] {
            return Ok(Answer::Impossible);
        }
        let (clock, mut rejection, mut is_search_over) = (self.clock(), None, false);
        // The last answer of each kind of attempt. Only a time-out is worth a retry.
        let [mut ground, mut deep, mut full] = [(); 3].map(|()| Err(Fault::Timeout(clock.timeout)));
        for attempt in plan.into_iter().flatten() {
            let (last, effort, share) = match *attempt {
                Attempt::Models(_) if is_search_over => continue,
                Attempt::Models(levels) => {
                    match self.search(problem, levels, false, &clock) {
                        Ok(found) => return Ok(Answer::Found(Box::new(found))),
                        Err(Miss::Fault(fault)) if is_fatal(&fault) => return Err(fault.into()),
                        Err(Miss::Rejected(why)) => rejection = Some(why),
                        Err(Miss::TooLarge) => is_search_over = true,
                        Err(_) => {}
                    }
                    continue;
                }
                Attempt::Ground(share) => (&mut ground, Some(Effort::USUAL), share),
                Attempt::Deep(share) => (&mut deep, Some(Effort::DEEP), share),
                Attempt::Full(share) => (&mut full, None, share),
            };
            if matches!(last, Err(Fault::Timeout(_))) && !clock.left().is_zero() {
                let assertions = if effort.is_some() { problem.sliced() } else { problem.whole() };
                *last = self.solve(&assertions, effort, clock.left().mul_f32(share));
            }
            match last {
                Ok(false) => return Ok(Answer::Impossible),
                Err(fault) if is_fatal(fault) => return Err(fault.clone().into()),
                _ => {}
            }
        }
        let store = &self.caches.lowerer.store;
        let is_exact = !problem.whole().iter().any(|&term| store.has(term, Flags::HIGHER_ORDER));
        match (full, rejection) {
            (Ok(_), None | Some(Rejection::Undecided { .. })) if is_exact => Ok(Answer::Exists),
            (_, Some(rejection)) => Err(rejection.into()),
            (Ok(_), None) => Err(Reason::NoSmallModel),
            (Err(Fault::Timeout(_)), None) => Err(Fault::Timeout(clock.timeout).into()),
            (Err(fault), None) => Err(fault.into()),
        }
    }

    pub fn decide_totality(&mut self, query: &Query, operation: OperationId) -> Answer {
        let HasOutcome { guess, exact } = match self.has_outcome(operation) {
            Ok(goals) => goals,
            Err(unsupported) => return Answer::Unknown(unsupported.into()),
        };
        let mut is_proved = |effort| {
            let problem = self.problem(query, Some(guess));
            problem.is_ok_and(|problem| {
                self.solve(&problem.sliced(), effort, self.clock().short()) == Ok(false)
            })
        };
        if guess != exact && (is_proved(Some(Effort::USUAL)) || is_proved(None)) {
            return Answer::Impossible;
        }
        self.decide(query, Some(exact), self.plan(PROOF_FIRST))
    }

    pub fn find(
        &mut self,
        query: &Query,
        goal: Option<Term>,
        search: &Search,
    ) -> Option<super::Found> {
        let mut problem = self.problem(query, goal).ok()?;
        let levels: Vec<u32> =
            LEVELS.into_iter().filter(|level| search.levels.contains(level)).collect();
        self.search(&mut problem, &levels, search.smallest, &self.clock()).ok()
    }

    /// The value of a closed Boolean expression in the fixed world.
    pub fn decide_closed(&mut self, expr: &Expr) -> Option<bool> {
        let limit = self.clock().short();
        let lowerer = &mut self.caches.lowerer;
        let (term, bounds) = (lowerer.template(expr).ok()?, lowerer.bounds(0).ok()?);
        let decide =
            &mut |store: &mut Store, term| decide_arithmetic(&mut self.line, store, term, limit);
        match Readout::new(&bounds, &Valuation::default(), decide)
            .value(&mut lowerer.store, term)?
        {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }
}

/// The truth of a formula with no symbol in it. Only a refutation counts, of it or its negation.
pub(super) fn decide_arithmetic(
    line: &mut Line,
    store: &mut Store,
    term: Term,
    limit: Duration,
) -> Option<bool> {
    let negation = store.not(term);
    [(negation, true), (term, false)].into_iter().find_map(|(refuted, value)| {
        let mut assertions = lemmas::derive(store, &[refuted], Effort::USUAL);
        assertions.push(refuted);
        let script = Writer::new(Mode::Quantified).script(store, &assertions);
        (line.check(&[script.into()], &[], limit) == solver::Answer::Unsat).then_some(value)
    })
}

fn causes(store: &Store, assertions: &[Term]) -> Vec<Cause> {
    let has = |flags| assertions.iter().any(|&term| store.has(term, flags));
    let any = |test: &dyn Fn(Term) -> bool| !store.find(assertions, test).is_empty();
    let alternates = |term| {
        matches!(store.head(term), Head::Forall(_))
            && !store.find(&[term], |part| matches!(store.head(part), Head::Exists(_))).is_empty()
    };
    let candidates = [
        (Cause::NonlinearArithmetic, has(Flags::NONLINEAR)),
        (Cause::Recursion, has(Flags::RECURSIVE)),
        (Cause::MapsAsValues, any(&|term| store.is_map(store.sort(term)))),
        (Cause::AlternatingQuantifiers, any(&alternates)),
        (
            Cause::QuantifiersOverNumbers,
            any(&|term| matches!(store.head(term), Head::Forall(Sort::INT | Sort::REAL))),
        ),
    ];
    candidates.into_iter().filter(|(_, applies)| *applies).map(|(cause, _)| cause).collect()
}
