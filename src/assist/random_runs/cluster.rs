//! One run: replicas that make calls, and receive each other's in causal order.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use typed_index_collections::ti_vec;

use crate::assist::interpreter::Interpreter;
use crate::spec::eval::Env;
use crate::spec::history::Call;
use crate::spec::query::{CallId, Claim, Query};
use crate::spec::{OperationId, Spec, State, Value, VariableId};
use crate::verify::check::obligation;

/// A set of a run's calls, a bit for each.
type Seen = u128;
pub const MAX_CALLS: usize = Seen::BITS as usize;

#[derive(Clone, Debug)]
pub struct TaggedCall {
    pub replica: usize,
    pub operation: OperationId,
    /// The declared arguments, and once the call is made the hidden ones too.
    pub arguments: Vec<Value>,
    /// Tells it from the run's other calls, and picks its outcomes where it has several.
    pub tag: u64,
}

/// One step of a run, in a form that can be replayed with other steps left out.
#[derive(Clone, Debug)]
pub enum Move {
    Make(TaggedCall),
    Deliver { tag: u64, to: usize },
}

/// What stops a run.
#[derive(Clone, Debug)]
pub enum Halt {
    /// With the replicas that show it.
    Violated(Violation, Vec<usize>),
    Doubt(RunDoubt),
}

#[derive(Clone, Copy, Debug)]
pub enum Violation {
    /// This conjunct of the invariant is false.
    Broken { conjunct: usize },
    /// Two replicas have seen the same calls, and differ in this.
    Diverged(VariableId),
}

#[derive(Clone, Copy, Debug)]
pub enum RunDoubt {
    /// Neither the evaluator nor the solver found an outcome, which does not show that none exists.
    NoOutcome(OperationId),
    /// The evaluator could not tell whether this conjunct holds.
    Undecided { conjunct: usize },
}

/// A run whose last move causes its violation.
#[derive(Clone, Debug)]
pub struct FailedRun {
    pub moves: Vec<Move>,
    pub violation: Violation,
    /// The replica that breaks the invariant, or the two that differ.
    pub replicas: Vec<usize>,
    /// Of each replica, at the end.
    pub states: Vec<State>,
}

#[derive(Clone)]
pub struct LiveReplica {
    pub state: State,
    seen: Seen,
}

pub struct Cluster<'a> {
    interpreter: Interpreter<'a>,
    pub replicas: Vec<LiveReplica>,
    /// Each call, with those that its replica had seen.
    calls: Vec<(TaggedCall, Seen)>,
    pub moves: Vec<Move>,
    /// The state in which the last call was made.
    pub before: State,
    concurrency: FxHashMap<(OperationId, OperationId), Vec<Claim>>,
}

/// What must hold of two concurrent calls, the first of them call 0 in the claims' frames.
fn concurrency(spec: &Spec, first: OperationId, second: OperationId) -> Vec<Claim> {
    let mut query = Query { calls: ti_vec![first, second], ..Query::default() };
    obligation::assume_concurrent(spec, &mut query, CallId::FIRST, CallId::SECOND);
    query.assumptions
}

/// Whether two calls, each with its hidden arguments, meet all of these.
fn meet(interpreter: Interpreter, claims: &[Claim], calls: [&[Value]; 2]) -> bool {
    claims.iter().all(|Claim { expr, frame }| {
        let arguments = frame.calls.map(|side| calls[side]);
        interpreter.evaluator.holds(expr, Env { arguments, ..Env::default() }) == Ok(true)
    })
}

pub(super) fn may_overlap(interpreter: Interpreter, one: &Call, other: &Call) -> bool {
    let claims = concurrency(interpreter.spec, one.operation, other.operation);
    meet(interpreter, &claims, [&one.arguments, &other.arguments])
}

fn members(set: Seen) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

impl<'a> Cluster<'a> {
    pub fn new(interpreter: Interpreter<'a>, start: &State, replicas: usize) -> Cluster<'a> {
        Cluster {
            interpreter,
            replicas: vec![LiveReplica { state: start.clone(), seen: 0 }; replicas],
            calls: Vec::new(),
            moves: Vec::new(),
            before: Vec::new(),
            concurrency: FxHashMap::default(),
        }
    }

    pub fn failed_with(self, violation: Violation, replicas: Vec<usize>) -> FailedRun {
        let states = self.replicas.into_iter().map(|replica| replica.state).collect();
        FailedRun { moves: self.moves, violation, replicas, states }
    }

    pub fn last_call(&self) -> Option<&TaggedCall> {
        self.calls.last().map(|(call, _)| call)
    }

    pub fn call_count(&self) -> usize {
        self.calls.len()
    }

    /// The calls that have not reached a replica yet, oldest first.
    pub fn unseen(&self, replica: usize) -> impl Iterator<Item = usize> + use<> {
        let all = Seen::MAX.checked_shr((MAX_CALLS - self.calls.len()) as u32).unwrap_or(0);
        members(all & !self.replicas[replica].seen)
    }

    /// Repeats those moves that can still happen, and settles.
    pub fn replay(&mut self, moves: &[Move]) -> Result<(), Halt> {
        moves.iter().try_for_each(|step| match step {
            Move::Make(call) => self.make(call),
            Move::Deliver { tag, to } => {
                let index = self.calls.iter().position(|(call, _)| call.tag == *tag);
                index.map_or(Ok(()), |index| self.deliver(index, *to))
            }
        })?;
        self.settle()
    }

    /// Delivers every call everywhere, first to the replica that lacks the fewest.
    pub fn settle(&mut self) -> Result<(), Halt> {
        let order = (0..self.replicas.len()).sorted_by_key(|&to| self.unseen(to).count());
        order
            .into_iter()
            .try_for_each(|to| self.unseen(to).try_for_each(|index| self.deliver(index, to)))
    }

    /// Makes a call if its preconditions hold. First, as taking a lock would, it delivers each
    /// call with which it may not be concurrent.
    pub fn make(&mut self, call: &TaggedCall) -> Result<(), Halt> {
        let TaggedCall { replica, operation, .. } = *call;
        let declared = self.interpreter.spec.operations[operation].declared_params().len();
        loop {
            let state = &self.replicas[replica].state;
            let admitted = self.interpreter.admit(operation, &call.arguments[..declared], state);
            let Some(arguments) = admitted else { return Ok(()) };
            let call = TaggedCall { arguments, ..*call };
            if let Some(rival) = self.unseen(replica).find(|&other| !self.may_overlap(&call, other))
            {
                self.deliver(rival, replica)?;
                continue;
            }
            self.before.clone_from(&self.replicas[replica].state);
            self.moves.push(Move::Make(call.clone()));
            self.calls.push((call, self.replicas[replica].seen));
            return self.apply(self.calls.len() - 1, replica);
        }
    }

    fn may_overlap(&mut self, call: &TaggedCall, other: usize) -> bool {
        let (other, interpreter) = (&self.calls[other].0, self.interpreter);
        let pair = (call.operation, other.operation);
        let claims = self
            .concurrency
            .entry(pair)
            .or_insert_with(|| concurrency(interpreter.spec, pair.0, pair.1));
        meet(interpreter, claims, [&call.arguments, &other.arguments])
    }

    /// Delivers a call, after all that it has seen.
    pub fn deliver(&mut self, index: usize, to: usize) -> Result<(), Halt> {
        let missing = (self.calls[index].1 | 1 << index) & !self.replicas[to].seen;
        members(missing).try_for_each(|index| {
            self.moves.push(Move::Deliver { tag: self.calls[index].0.tag, to });
            self.apply(index, to)
        })
    }

    fn apply(&mut self, index: usize, at: usize) -> Result<(), Halt> {
        let (TaggedCall { operation, arguments, tag, .. }, _) = &self.calls[index];
        let replica = &mut self.replicas[at];
        if !self.interpreter.apply(*operation, arguments, &mut replica.state, tag ^ at as u64) {
            return Err(Halt::Doubt(RunDoubt::NoOutcome(*operation)));
        }
        replica.seen |= 1 << index;
        self.inspect(at)
    }

    /// Checks a replica against the invariant, and against those that have seen the same calls.
    pub fn inspect(&self, at: usize) -> Result<(), Halt> {
        let Interpreter { spec, evaluator, .. } = self.interpreter;
        let LiveReplica { state, seen } = &self.replicas[at];
        let mut doubt = Ok(());
        for (conjunct, part) in spec.invariant.iter().enumerate() {
            match evaluator.holds(part, Env::at(state)) {
                Ok(true) => {}
                Ok(false) => return Err(Halt::Violated(Violation::Broken { conjunct }, vec![at])),
                Err(_) => doubt = Err(Halt::Doubt(RunDoubt::Undecided { conjunct })),
            }
        }
        for (other, twin) in self.replicas.iter().enumerate() {
            if other == at || twin.seen != *seen {
                continue;
            }
            let env = Env { old: &twin.state, ..Env::at(state) };
            let differs = |&id: &VariableId| {
                state[id] != twin.state[id]
                    && evaluator.holds(&spec.variables[id].equality, env) == Ok(false)
            };
            if let Some(variable) = spec.variables.keys().find(differs) {
                let replicas = vec![at.min(other), at.max(other)];
                return Err(Halt::Violated(Violation::Diverged(variable), replicas));
            }
        }
        doubt
    }
}
