//! A failed run as a history, with the entries that show what went wrong.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::assist::interpreter::Interpreter;
use crate::assist::random_runs::cluster::{FailedRun, Move, Violation};
use crate::spec::State;
use crate::spec::eval::Cell;
use crate::spec::history::causal::{CausalAction, CausalHistory, Replica};
use crate::spec::history::{Call, Entry, History};
use crate::spec::query::{Claim, Frame, Model, Query, StateId};

pub struct SimulatedFailure {
    /// Its replicas are numbered in the order in which they first appear.
    pub history: CausalHistory,
    pub violation: Violation,
    /// The replica that breaks the invariant, or the two that differ.
    pub ends: Vec<ReplicaState>,
}

pub struct ReplicaState {
    pub replica: Replica,
    pub state: State,
    /// Those that the violation turns on.
    pub entries: Vec<Entry>,
}

impl SimulatedFailure {
    pub(super) fn of(interpreter: Interpreter, start: &State, run: &FailedRun) -> SimulatedFailure {
        let places = run.moves.iter().map(|step| match step {
            Move::Make(call) => call.replica,
            Move::Deliver { to, .. } => *to,
        });
        let order = places.chain(0..run.states.len()).unique().collect_vec();
        let renumbered = |replica| Replica(order.iter().take_while(|&&it| it != replica).count());

        let mut history = History::new(interpreter.world.clone(), start.clone());
        let mut made_by = FxHashMap::default();
        for (event, step) in run.moves.iter().enumerate() {
            match step {
                Move::Make(made) => {
                    made_by.entry(made.tag).or_insert(event);
                    let call =
                        Call { operation: made.operation, arguments: made.arguments.clone() };
                    history.push(CausalAction::call(renumbered(made.replica), call), None);
                }
                Move::Deliver { tag, to } => history.deliver(made_by[tag], renumbered(*to)),
            }
        }

        let cells = cells_to_blame(interpreter, run);
        let ends = run.replicas.iter().map(|&replica| {
            let state = run.states[replica].clone();
            let entries = cells.iter().map(|it| Entry::read(&interpreter.evaluator, &state, it));
            ReplicaState { replica: renumbered(replica), entries: entries.collect(), state }
        });
        SimulatedFailure { history, violation: run.violation, ends: ends.collect() }
    }
}

fn cells_to_blame(Interpreter { spec, evaluator, .. }: Interpreter, run: &FailedRun) -> Vec<Cell> {
    let states = run.replicas.iter().map(|&replica| run.states[replica].clone()).collect_vec();
    match run.violation {
        Violation::Diverged(variable) => {
            let mut cells = evaluator.differences(&states[0], &states[1]);
            cells.retain(|cell| cell.variable == variable);
            cells
        }
        Violation::Broken { conjunct } => {
            let claim =
                Claim { expr: spec.invariant[conjunct].clone(), frame: Frame::at(StateId::FIRST) };
            let model = Model { states: states.into(), ..Model::default() };
            evaluator.pinpoint(&Query::default(), &model, &claim).reads
        }
    }
}
