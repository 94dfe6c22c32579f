//! Cuts a failing run down to few moves and small numbers.

use std::mem::discriminant;

use itertools::Itertools;
use num_rational::BigRational;
use num_traits::Signed;

use crate::assist::interpreter::Interpreter;
use crate::assist::random_runs::cluster::{Cluster, FailedRun, Halt, Move, TaggedCall};
use crate::assist::sampler::{lessened, number, smaller};
use crate::spec::{State, Value};

const MAX_REPLAYS: usize = 5_000;

impl FailedRun {
    /// Shrinking lowers this, and so it ends.
    fn size(&self) -> (usize, BigRational) {
        (self.moves.len(), self.numbers().filter_map(number).map(|number| number.abs()).sum())
    }

    fn numbers(&self) -> impl Iterator<Item = &Value> {
        let arguments = self.moves.iter().flat_map(|step| match step {
            Move::Make(call) => &call.arguments[..],
            Move::Deliver { .. } => &[],
        });
        arguments.filter(|value| matches!(value, Value::Int(_) | Value::Real(_)))
    }

    /// Runs that may fail in the same way, the boldest first.
    fn variants(&self) -> impl Iterator<Item = Vec<Move>> {
        let (moves, length) = (&self.moves, self.moves.len());
        let widths = std::iter::successors(Some(length / 2), |width| Some(width / 2));
        let cuts = widths.take_while(|&width| width > 0).flat_map(move |width| {
            let without = move |from| [&moves[..from], &moves[length.min(from + width)..]].concat();
            (0..length).step_by(width).map(without)
        });
        let everywhere = self.numbers().sorted().dedup().flat_map(move |old| {
            let replace =
                move |new: Value| with_numbers(moves, |_, v| (v == old).then(|| new.clone()));
            smaller(old).into_iter().map(replace)
        });
        let singly = (0..length).cartesian_product(0..4).map(|(at, choice)| {
            with_numbers(moves, |index, value| {
                smaller(value).into_iter().nth(choice).filter(|_| index == at)
            })
        });
        let replicas = 0..self.states.len();
        let relocated = (0..length).cartesian_product(replicas).filter_map(|(at, replica)| {
            let Move::Make(call) = &moves[at] else { return None };
            let mut moved = moves.clone();
            moved[at] = Move::Make(TaggedCall { replica, ..call.clone() });
            (call.replica != replica).then_some(moved)
        });
        // Calls whose numbers balance each other can only go together.
        let calls = moves.iter().positions(|step| matches!(step, Move::Make(_))).collect_vec();
        let offset = calls.clone().into_iter().permutations(2).filter_map(|pair| {
            let Move::Make(gone) = &moves[pair[0]] else { return None };
            let amount = gone.arguments.iter().find_map(number)?.abs();
            let mut rest =
                with_numbers(moves, |at, value| lessened(value, &amount).filter(|_| at == pair[1]));
            rest.remove(pair[0]);
            Some(rest)
        });
        let few = (0..=3).flat_map(move |count| calls.clone().into_iter().combinations(count));
        let levelled = few.map(|cut| {
            let rest = moves.iter().enumerate().filter(|(at, _)| !cut.contains(at));
            let rest = rest.map(|(_, step)| step.clone()).collect_vec();
            with_numbers(&rest, |_, value| smaller(value).into_iter().nth(1))
        });
        cuts.chain(everywhere).chain(singly).chain(relocated).chain(offset).chain(levelled)
    }
}

/// `change` is told the index of the move.
fn with_numbers(moves: &[Move], change: impl Fn(usize, &Value) -> Option<Value>) -> Vec<Move> {
    let mut moves = moves.to_vec();
    for (index, step) in moves.iter_mut().enumerate() {
        let Move::Make(call) = step else { continue };
        for value in &mut call.arguments {
            if let Some(changed) = change(index, value) {
                *value = changed;
            }
        }
    }
    moves
}

pub fn shrink(interpreter: Interpreter, start: &State, mut best: FailedRun) -> FailedRun {
    let mut replays = 0..MAX_REPLAYS;
    loop {
        let better = best.variants().zip(&mut replays).find_map(|(moves, _)| {
            let mut cluster = Cluster::new(interpreter, start, best.states.len());
            let Err(Halt::Violated(violation, replicas)) = cluster.replay(&moves) else {
                return None;
            };
            let run = cluster.failed_with(violation, replicas);
            (discriminant(&violation) == discriminant(&best.violation) && run.size() < best.size())
                .then_some(run)
        });
        match better {
            Some(run) => best = run,
            None => return best,
        }
    }
}
