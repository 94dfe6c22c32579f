//! Cuts a failing run down to few events and small numbers.

use std::mem::discriminant;

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Signed;

use super::cluster::{Call, Cluster, Event, Problem};
use super::dice::number;
use super::rules::Stage;
use crate::spec::{State, Value};

const MAX_REPLAYS: usize = 5_000;

/// A run whose last event causes its problem.
#[derive(Clone, Debug)]
pub struct History {
    pub events: Vec<Event>,
    pub problem: Problem,
    /// Of each replica, at the end.
    pub states: Vec<State>,
}

impl History {
    pub fn of(cluster: Cluster, problem: Problem) -> History {
        let states = cluster.replicas.into_iter().map(|replica| replica.state).collect();
        History { events: cluster.events, problem, states }
    }

    /// Shrinking lowers this, and so it ends.
    fn size(&self) -> (usize, BigRational) {
        (self.events.len(), self.numbers().filter_map(number).map(|number| number.abs()).sum())
    }

    fn numbers(&self) -> impl Iterator<Item = &Value> {
        let arguments = self.events.iter().flat_map(|event| match event {
            Event::Make(call) => &call.arguments[..],
            Event::Deliver { .. } => &[],
        });
        arguments.filter(|value| matches!(value, Value::Int(_) | Value::Real(_)))
    }

    /// Runs that may fail in the same way, the boldest first.
    fn variants(&self) -> impl Iterator<Item = Vec<Event>> {
        let (events, length) = (&self.events, self.events.len());
        let widths = std::iter::successors(Some(length / 2), |width| Some(width / 2));
        let cuts = widths.take_while(|&width| width > 0).flat_map(move |width| {
            let without =
                move |from| [&events[..from], &events[length.min(from + width)..]].concat();
            (0..length).step_by(width).map(without)
        });
        let everywhere = self.numbers().sorted().dedup().flat_map(move |old| {
            let replace =
                move |new: Value| with_numbers(events, |_, v| (v == old).then(|| new.clone()));
            smaller(old).into_iter().map(replace)
        });
        let singly = (0..length).cartesian_product(0..4).map(|(at, choice)| {
            with_numbers(events, |index, value| {
                smaller(value).into_iter().nth(choice).filter(|_| index == at)
            })
        });
        let replicas = 0..self.states.len();
        let moves = (0..length).cartesian_product(replicas).filter_map(|(at, replica)| {
            let Event::Make(call) = &events[at] else { return None };
            let mut moved = events.clone();
            moved[at] = Event::Make(Call { replica, ..call.clone() });
            (call.replica != replica).then_some(moved)
        });
        // Calls whose numbers balance each other can only go together.
        let calls = events.iter().positions(|event| matches!(event, Event::Make(_))).collect_vec();
        let offset = calls.clone().into_iter().permutations(2).filter_map(|pair| {
            let Event::Make(gone) = &events[pair[0]] else { return None };
            let amount = gone.arguments.iter().find_map(number)?.abs();
            let mut rest = with_numbers(events, |at, value| {
                lessened(value, &amount).filter(|_| at == pair[1])
            });
            rest.remove(pair[0]);
            Some(rest)
        });
        let few = (0..=3).flat_map(move |count| calls.clone().into_iter().combinations(count));
        let levelled = few.map(|cut| {
            let rest = events.iter().enumerate().filter(|(at, _)| !cut.contains(at));
            let rest = rest.map(|(_, event)| event.clone()).collect_vec();
            with_numbers(&rest, |_, value| smaller(value).into_iter().nth(1))
        });
        cuts.chain(everywhere).chain(singly).chain(moves).chain(offset).chain(levelled)
    }
}

/// `change` is told the index of the event.
fn with_numbers(events: &[Event], change: impl Fn(usize, &Value) -> Option<Value>) -> Vec<Event> {
    let mut events = events.to_vec();
    for (index, event) in events.iter_mut().enumerate() {
        let Event::Make(call) = event else { continue };
        for value in &mut call.arguments {
            if let Some(changed) = change(index, value) {
                *value = changed;
            }
        }
    }
    events
}

/// A number, moved towards zero by `amount`.
fn lessened(value: &Value, amount: &BigRational) -> Option<Value> {
    let new = number(value).map(|old| &old - old.signum() * amount)?;
    Some(if matches!(value, Value::Real(_)) {
        Value::Real(new)
    } else {
        Value::Int(new.to_integer())
    })
}

/// Zero, one, a half and one less, for a number.
fn smaller(value: &Value) -> Vec<Value> {
    let Some(whole) = number(value).map(|number| number.to_integer()) else { return Vec::new() };
    let wholes = [BigInt::ZERO, whole.signum(), &whole / 2, &whole - whole.signum()];
    let is_real = matches!(value, Value::Real(_));
    wholes.map(|new| if is_real { Value::Real(new.into()) } else { Value::Int(new) }).into()
}

pub fn shrink(stage: Stage, start: &State, mut best: History) -> History {
    let mut replays = 0..MAX_REPLAYS;
    loop {
        let better = best.variants().zip(&mut replays).find_map(|(events, _)| {
            let mut cluster = Cluster::new(stage, start, best.states.len());
            let problem = cluster.replay(&events).err()?;
            let history = History::of(cluster, problem);
            (discriminant(&problem) == discriminant(&best.problem) && history.size() < best.size())
                .then_some(history)
        });
        match better {
            Some(history) => best = history,
            None => return best,
        }
    }
}
