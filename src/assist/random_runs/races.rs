//! On a database a run makes its calls in turn. Each state on its way is the start of a race: a few
//! transactions whose statements are shuffled.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;

use super::cluster::may_overlap;
use crate::assist::interpreter::Interpreter;
use crate::spec::eval::Env;
use crate::spec::history::Call;
use crate::spec::history::database::{Interleaving, SessionId};
use crate::spec::{Isolation, State};
use crate::verify::stores::database::Transactions;
use crate::verify::stores::database::interpreter::{Anomaly, Database};
use crate::verify::stores::database::schedule::{self, Turn};

#[derive(Clone, Debug)]
pub struct FailedRace {
    pub history: Interleaving,
    pub end: State,
    pub fault: RaceFault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaceFault {
    /// This conjunct of the invariant is false.
    Broken { conjunct: usize },
    /// This transaction has written what it would not have alone, or from a stale `let`.
    WrongResult(SessionId),
}

pub struct Races {
    pub transactions: Transactions,
    /// The most calls in one race.
    pub width: usize,
}

impl Races {
    /// The calls are enabled in `start`, and have their hidden arguments.
    pub fn run(
        &self,
        interpreter: Interpreter,
        start: &State,
        calls: Vec<Call>,
        rng: &mut Rng,
    ) -> Option<FailedRace> {
        let mut rivals: Vec<Call> = Vec::new();
        for call in calls {
            if rivals.iter().all(|other| self.can_race(interpreter, &call, other)) {
                rivals.push(call);
            }
        }
        let turns = self.shuffled(&rivals, rng);
        let mut best = self.attempt(interpreter, start, &rivals, &turns)?;
        let mut kept = turns;
        for dropped in (0..rivals.len()).map(SessionId) {
            let rest = kept.iter().copied().filter(|turn| turn.session() != dropped).collect_vec();
            if let Some(race) = self.attempt(interpreter, start, &rivals, &rest) {
                (best, kept) = (race, rest);
            }
        }
        Some(best)
    }

    /// Restrictions keep calls apart. Of two serializable calls the database might roll one back,
    /// and the interpreter does not know when.
    fn can_race(&self, interpreter: Interpreter, one: &Call, other: &Call) -> bool {
        let levels = [one, other].map(|call| self.transactions[call.operation].level);
        levels != [Isolation::Serializable; 2] && may_overlap(interpreter, one, other)
    }

    /// Statements come in bursts, since most races need one call to end inside another.
    fn shuffled(&self, calls: &[Call], rng: &mut Rng) -> Vec<Turn> {
        let lengths = calls.iter().map(|call| self.transactions[call.operation].steps.len() + 1);
        let (mut left, mut turns) = (lengths.collect_vec(), Vec::new());
        while let Some(at) = rng.choice(left.iter().positions(|&it| it > 0).collect_vec()) {
            let burst = if rng.bool() { left[at] } else { rng.usize(1..=left[at]) };
            left[at] -= burst;
            turns.extend(std::iter::repeat_n(Turn::Next(SessionId(at)), burst));
        }
        turns
    }

    fn attempt(
        &self,
        Interpreter { spec, evaluator, world, .. }: Interpreter,
        start: &State,
        calls: &[Call],
        turns: &[Turn],
    ) -> Option<FailedRace> {
        let mut database = Database::new(spec, evaluator, &self.transactions, world, start.clone());
        let order = turns.iter().map(Turn::session).unique().collect_vec();
        let opened = order.iter().map(|id| (*id, database.open(calls[id.0].declared(spec))));
        let opened = opened.collect::<BTreeMap<_, _>>();
        let turns = turns.iter().map(|turn| Turn::Next(opened[&turn.session()]));
        schedule::send(&mut database, turns.collect()).ok()?;
        database.anomalies.first()?;

        let end = Env::at(&database.committed);
        let broken = spec.invariant.iter().position(|it| evaluator.holds(it, end) == Ok(false));
        let wrong = database.anomalies.iter().find(|(id, anomaly)| match anomaly {
            Anomaly::Effect(_) => true,
            Anomaly::Precondition(conjunct) => {
                let operation = &spec.operations[database.call(*id).operation];
                !operation.modifies.is_empty() && operation.read_by(conjunct).is_some()
            }
        });
        let broken = broken.map(|conjunct| RaceFault::Broken { conjunct });
        let fault = broken.or(wrong.map(|(id, _)| RaceFault::WrongResult(*id)))?;
        Some(FailedRace { history: database.history, end: database.committed, fault })
    }
}
