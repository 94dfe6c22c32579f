//! A spec as one client meets it: its own calls, the calls that happen freely, and what always holds.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;

use super::InterfaceOptions;
use super::formula::with_sign;
use super::step::{SymbolicStep, Target, subject};
use crate::assist::prove;
use crate::prover::engine::{Answer, Doubt, Effort, Engine, Found, Reason};
use crate::spec::eval::{Env, locals_of};
use crate::spec::query::{CallId, Frame, Query, StateId, StateOrigin};
use crate::spec::{Expr, Local, OperationId, Spec, print};
use crate::verify::check::START;

/// After this many unknown answers, further questions on a topic count as unknown unasked. That
/// bounds the time that a hard spec spends in time-outs.
const PATIENCE: usize = 2;

pub struct System<'p> {
    /// Its spec's invariant is only what is proved of every reachable state.
    pub engine: Engine<'p>,
    pub start: Vec<Expr>,
    pub object: Option<Local>,
    /// The client's own steps, then the free ones.
    pub steps: Vec<SymbolicStep>,
    own_count: usize,
    /// The conjuncts of the invariant that are not assumed.
    pub unproved: Vec<Expr>,
    /// For each operation and then for everything else, how many answers were unknown.
    unknowns: Vec<AtomicUsize>,
    doubt: OnceLock<Doubt>,
}

pub type StepId = usize;

/// The solver left a question open.
pub struct Undecided;

impl<'p> System<'p> {
    pub fn new(engine: &Engine<'p>, start: &[Expr], options: &InterfaceOptions) -> System<'p> {
        let mut spec = Spec::clone(&engine.spec);
        // An engine knows only the types that its spec uses. Nothing here reads this `@start`.
        spec.start = Some([start, &options.predicates, &options.observations].concat());
        let operations = spec.operations.keys().collect_vec();
        let mut system = System {
            start: start.to_vec(),
            object: options.object.clone(),
            steps: Vec::new(),
            own_count: 0,
            unproved: Vec::new(),
            unknowns: (0..=operations.len()).map(|_| AtomicUsize::new(0)).collect(),
            doubt: OnceLock::new(),
            engine: engine.for_spec(spec),
        };
        system.keep_inductive_invariant(&operations);

        let is_total = system.engine.map(&operations, |&id| {
            let query = Query { needs_outcome: true, ..system.any_call(id) };
            // A life cycle asks only about calls that have an outcome.
            options.is_possible
                || system.noted(Some(id), system.engine.ask(&query, Effort::Full)).is_impossible()
        });
        let spec = &system.engine.spec;
        let step =
            |id: OperationId, target| SymbolicStep::new(spec, id, target, is_total[id.index()]);
        let (own, free) = match &system.object {
            None => (operations.iter().map(|&id| step(id, Target::Any)).collect_vec(), Vec::new()),
            Some(object) => {
                let own = operations.iter().filter(|&&id| subject(spec, id, &object.ty).is_some());
                let free = operations.iter().map(|&id| step(id, Target::Off(object)));
                (own.map(|&id| step(id, Target::On(object))).collect(), free.collect())
            }
        };
        system.own_count = own.len();
        system.steps = own.into_iter().chain(free).collect();
        system
    }

    /// Drops conjuncts until the rest hold at the start and every call keeps them.
    fn keep_inductive_invariant(&mut self, operations: &[OperationId]) {
        let topics = [None].into_iter().chain(operations.iter().copied().map(Some)).collect_vec();
        while !self.spec().invariant.is_empty() {
            let invariant = &self.spec().invariant;
            let broken = self.engine.map(&topics, |&topic| {
                let mut query = topic.map_or_else(|| self.initial(), |id| self.any_call(id));
                let state = if topic.is_some() { query.apply(CallId::FIRST, START) } else { START };
                let hold = |conjuncts: &[Expr]| {
                    let goals = Frame::at(state).claims(conjuncts).collect();
                    self.ask(topic, &Query { goals, ..query.clone() }).is_impossible()
                };
                let is_at_risk =
                    |it: &&Expr| topic.is_none_or(|id| prove::is_written_by(self.spec(), id, it));
                let at_risk = invariant.iter().filter(is_at_risk).cloned().collect_vec();
                let suspects =
                    if at_risk.is_empty() || hold(&at_risk) { &[] } else { &at_risk[..] };
                suspects.iter().filter(|it| !hold(std::slice::from_ref(it))).cloned().collect_vec()
            });
            let (dropped, invariant): (Vec<Expr>, Vec<Expr>) = invariant
                .iter()
                .cloned()
                .partition(|it| broken.iter().any(|list| list.contains(it)));
            if dropped.is_empty() {
                break;
            }
            self.unproved.extend(dropped);
            self.engine = self.engine.for_spec(Spec { invariant, ..self.spec().clone() });
        }
    }

    pub fn spec(&self) -> &Spec {
        &self.engine.spec
    }

    /// The spec with its own `@start`.
    pub fn as_started(&self) -> Spec {
        Spec { start: Some(self.start.clone()), ..self.spec().clone() }
    }

    pub fn own(&self) -> std::ops::Range<StepId> {
        0..self.own_count
    }

    pub fn free(&self) -> std::ops::Range<StepId> {
        self.own_count..self.steps.len()
    }

    pub fn name(&self, step: StepId) -> String {
        self.spec().operations[self.steps[step].operation].name.clone()
    }

    /// A condition on the state, as a user would write it.
    pub fn print(&self, expr: &Expr) -> String {
        print::expr(self.spec(), expr, &|_, index| format!("@{}", index + 1))
    }

    /// Any first state.
    pub fn initial(&self) -> Query {
        let mut query = Query { locals: self.object.iter().cloned().collect(), ..Query::default() };
        query.add_state(StateOrigin::Free);
        query.assumptions.extend(Frame::at(START).claims(&self.start));
        query
    }

    /// Any valid state that meets `conditions`.
    pub fn state(&self, conditions: &[Expr]) -> Query {
        let mut query = Query { locals: self.object.iter().cloned().collect(), ..Query::default() };
        query.add_valid_state();
        query.assumptions.extend(Frame::at(START).claims(conditions));
        query
    }

    fn any_call(&self, operation: OperationId) -> Query {
        let mut query = self.state(&[]);
        let call = query.add_call(operation);
        query.assume_made_at(self.spec(), call, START);
        query
    }

    /// Adds a call with any arguments that enable it in `from`, and gives the state after it.
    pub fn take(&self, query: &mut Query, step: StepId, from: StateId) -> StateId {
        let call = query.add_call(self.steps[step].operation);
        query
            .assumptions
            .extend(Frame::at(from).with_call(call).claims(&self.steps[step].requires));
        query.apply(call, from)
    }

    /// Asks about an operation, or about none. An unknown answer is remembered.
    pub fn ask(&self, topic: Option<OperationId>, query: &Query) -> Answer {
        match self.doubt.get() {
            Some(doubt) if self.unknowns_on(topic).load(Ordering::Relaxed) >= PATIENCE => {
                Answer::Unknown(doubt.clone())
            }
            _ => self.noted(topic, self.engine.ask(query, Effort::Full)),
        }
    }

    /// Whether `goals` are proved of the first state of `query`.
    pub fn proves(&self, topic: Option<OperationId>, mut query: Query, goals: &[Expr]) -> bool {
        query.prove(Expr::all(goals.to_vec()), Frame::at(START));
        self.ask(topic, &query).is_impossible()
    }

    /// The value of each condition in a model, if the evaluator can tell them all.
    pub fn read(
        &self,
        query: &Query,
        found: &Found,
        frame: Frame,
        conditions: &[Expr],
    ) -> Option<Vec<bool>> {
        let locals = locals_of(query, found.model());
        let env = Env::of(found.model(), frame, &locals);
        self.engine.evaluate(&found.model().world, |evaluator| {
            conditions.iter().map(|condition| evaluator.holds(condition, env).ok()).collect()
        })
    }

    /// Values that `conditions` have together in a model of `query`; `None` if it has no model.
    pub fn values_in_a_model(
        &self,
        topic: Option<OperationId>,
        mut query: Query,
        frame: Frame,
        conditions: &[Expr],
    ) -> Result<Option<Vec<bool>>, Undecided> {
        let read = match self.ask(topic, &query) {
            Answer::Impossible => return Ok(None),
            Answer::Unknown(_) => return Err(Undecided),
            answer => answer.found().and_then(|it| self.read(&query, &it, frame, conditions)),
        };
        // A model that cannot be read is pinned down one condition at a time.
        let choose = |condition: &Expr| {
            let mut attempt = query.clone();
            attempt.assume(condition.clone(), frame);
            let answer = self.ask(topic, &attempt);
            query.assume(with_sign(condition, answer.is_possible()), frame);
            (!matches!(answer, Answer::Unknown(_))).then(|| answer.is_possible())
        };
        read.or_else(|| conditions.iter().map(choose).collect()).map(Some).ok_or(Undecided)
    }

    /// Why the first unknown answer was unknown.
    pub fn doubt(&self) -> Option<&Reason> {
        self.doubt.get().map(|doubt| &doubt.reason)
    }

    fn noted(&self, topic: Option<OperationId>, answer: Answer) -> Answer {
        if let Answer::Unknown(doubt) = &answer {
            self.doubt.get_or_init(|| doubt.clone());
            self.unknowns_on(topic).fetch_add(1, Ordering::Relaxed);
        }
        answer
    }

    fn unknowns_on(&self, topic: Option<OperationId>) -> &AtomicUsize {
        &self.unknowns[topic.map_or(self.unknowns.len() - 1, OperationId::index)]
    }
}
