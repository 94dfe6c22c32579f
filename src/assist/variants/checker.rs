//! Judges variants of one operation: by earlier counterexamples if it can, else by the solver.

use itertools::Itertools;

use super::source::with_operation;
use crate::prover::engine::{Effort, Engine};
use crate::spec::eval::{Env, Evaluator};
use crate::spec::query::{CallId, StateOrigin};
use crate::spec::{Expr, Operation, OperationId, Role, Spec, State, World};
use crate::verify::check::{Check, Checker, Kind, START, Status, Subject};
use crate::verify::examples::{Behaviour, ExampleCall};

/// Trying more than this costs as much as asking the solver.
const MOST_WITNESSES: usize = 24;
/// An undecided check takes a whole time-out, so after this many the search ends.
const MOST_DOUBTS: usize = 3;
const MOST_CHEAP_DOUBTS: usize = 12;

/// An input on which some variant went wrong.
struct Witness {
    world: World,
    state: State,
    call: ExampleCall,
    /// The outcomes that the counterexample had.
    outcomes: Vec<State>,
    /// The variant, if it had no outcome at all.
    stuck: Option<Operation>,
}

pub struct VariantChecker<'a, 'p> {
    engine: &'a Engine<'p>,
    id: OperationId,
    /// The checks to pass, the one that failed last first.
    subjects: Vec<Subject>,
    /// The one that served last is first.
    witnesses: Vec<Witness>,
    doubts: usize,
    effort: Effort,
}

impl<'a, 'p> VariantChecker<'a, 'p> {
    pub fn new(
        engine: &'a Engine<'p>,
        id: OperationId,
        subjects: Vec<Subject>,
        effort: Effort,
    ) -> Self {
        VariantChecker { engine, id, subjects, witnesses: Vec::new(), doubts: 0, effort }
    }

    pub fn has_given_up(&self) -> bool {
        self.doubts >= if self.effort == Effort::Full { MOST_DOUBTS } else { MOST_CHEAP_DOUBTS }
    }

    pub fn has_doubts(&self) -> bool {
        self.doubts > 0
    }

    /// Keeps the counterexample of a check of this operation in `spec`.
    pub fn learn(&mut self, spec: &Spec, check: &Check) {
        let Some(failure) = check.failure() else { return };
        let (query, Some(found)) = (&failure.obligation.query, &failure.found) else { return };
        if query.calls.raw != [self.id] {
            return;
        }
        let states = query.states.iter().zip(&found.model().states);
        let outcomes = states.filter(|(origin, _)| matches!(origin, StateOrigin::After { .. }));
        let witness = Witness {
            world: found.model().world.clone(),
            state: found.model().states[START].clone(),
            call: ExampleCall::of(spec, query, found.model(), CallId::FIRST),
            outcomes: outcomes.map(|(_, state)| state.clone()).collect(),
            stuck: (check.subject.kind == Kind::Totality).then(|| spec.operations[self.id].clone()),
        };
        self.witnesses.insert(0, witness);
        self.witnesses.truncate(MOST_WITNESSES);
    }

    /// An engine for the variant, if that is proved to pass every check.
    pub fn admit(&mut self, operation: Operation) -> Option<Engine<'p>> {
        let spec = with_operation(&self.engine.spec, self.id, operation);
        if let Some(at) = self.witnesses.iter().position(|it| self.refutes(it, &spec) == Some(true))
        {
            self.witnesses[..=at].rotate_right(1);
            return None;
        }
        let engine = self.engine.for_spec(spec);
        let checker = Checker::new(&engine, self.effort);
        let mut checks = self.subjects.iter().map(|subject| checker.check(subject));
        let Some((at, check)) = checks.find_position(|check| check.status() != Status::Proved)
        else {
            return Some(engine);
        };
        self.subjects[..=at].rotate_right(1);
        self.doubts += usize::from(check.status() == Status::Unknown);
        self.learn(&engine.spec, &check);
        None
    }

    fn demands(&self, kind: Kind) -> bool {
        self.subjects.iter().any(|subject| subject.kind == kind)
    }

    /// Whether the evaluator alone shows the variant to go wrong on this input too.
    fn refutes(&self, witness: &Witness, spec: &Spec) -> Option<bool> {
        let evaluator = Evaluator::new(spec, &self.engine.universe, &witness.world);
        let (operation, Witness { state, call, .. }) = (&spec.operations[self.id], witness);
        if !call.is_allowed(spec, &evaluator, state)? {
            return Some(false);
        }
        if witness.stuck.as_ref().is_some_and(|stuck| demands_all_of(operation, stuck)) {
            return Some(true);
        }
        let arguments = call.all_arguments(spec, &evaluator, state)?;
        let is_outcome = |now: &State| {
            let env = Env { now, old: state, arguments: [&arguments; 2], locals: &[] };
            spec.variables.keys().all(|id| operation.modifies.contains(&id) || now[id] == state[id])
                && operation.ensures.iter().all(|it| evaluator.holds(it, env) == Ok(true))
        };
        let mut outcomes = witness.outcomes.clone();
        if let Some(Behaviour::Ends(ran)) = call.behaviour(spec, &evaluator, state) {
            // What was open before may still be, whatever became of the other variables.
            for (earlier, &id) in witness.outcomes.iter().cartesian_product(&operation.modifies) {
                let mut mixed = ran.clone();
                mixed[id] = earlier[id].clone();
                outcomes.push(mixed);
            }
            outcomes.push(ran);
        }
        let outcomes = outcomes.iter().unique().filter(|now| is_outcome(now)).collect_vec();
        let fails = |claim: &Expr, now, old| {
            evaluator.holds(claim, Env { now, old, ..Env::default() }) == Ok(false)
        };
        let is_unsafe = |now| spec.invariant.iter().any(|conjunct| fails(conjunct, now, now));
        let differ = |one, other| {
            operation.modifies.iter().any(|&id| fails(&spec.variables[id].equality, one, other))
        };
        let mut pairs = outcomes.iter().tuple_windows();
        Some(
            self.demands(Kind::Safety) && outcomes.iter().any(|now| is_unsafe(now))
                || self.demands(Kind::Completeness) && pairs.any(|(one, other)| differ(one, other)),
        )
    }
}

/// Whether every outcome of `operation` is, by its form, one of `other`.
fn demands_all_of(operation: &Operation, other: &Operation) -> bool {
    let is_kept = |effect: &Expr| operation.ensures.iter().any(|it| it.same_as(effect));
    let mut params = operation.params.iter().zip(&other.params);
    operation.modifies.iter().all(|id| other.modifies.contains(id))
        && other.ensures.iter().all(is_kept)
        && params.all(|(one, other)| match (&one.role, &other.role) {
            (Role::Read(one), Role::Read(other)) => one.same_as(other),
            _ => true,
        })
}
