//! Every causal history of a few calls, from every state that meets the invariant.
//!
//! A history is its calls, each with the set of earlier calls that it has seen. A replica may have
//! applied any set that is closed under "has seen", in any order that keeps to it. So this covers
//! three replicas, and any other number.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::interpreter::{Situation, Value};
use super::restricted::Condition;
use super::space::{Call, Point, Space};
use super::truth::may_be_concurrent;
use crate::spec::coordination::Coordination;
use crate::spec::coordination::lock::{Hold, Mode};
use crate::spec::{Expr, Spec};

const MAX_CALLS: usize = 4;

/// A bit for each call of the history.
type Seen = usize;

/// A bit for each valid state.
type States = u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    BreaksInvariant,
    Diverges,
    HasNoOutcome,
}

#[derive(Debug)]
pub struct HarmfulHistory {
    pub harm: Harm,
    /// Each with its arguments, its origin, and the calls that it has seen.
    pub calls: Vec<String>,
}

/// A call that can be made in a valid state.
struct Move {
    call: Call,
    origin: Point,
    /// What its effect makes of each valid state.
    outcomes: Vec<Result<States, Harm>>,
}

struct Explorer<'a> {
    space: &'a Space<'a>,
    holds: &'a [Hold],
    conditions: &'a [Condition],
    moves: Vec<Move>,
    /// For each valid state, the moves that start there, and the states that equal it.
    moves_at: Vec<Vec<usize>>,
    equals: Vec<States>,
    concurrent: FxHashMap<(usize, usize), bool>,
    /// The moves so far, with what each has seen.
    history: Vec<(usize, Seen)>,
    /// What a replica may hold once it has applied each set of calls; nothing if it cannot have.
    replicas: [States; 1 << MAX_CALLS],
}

/// One of the shortest histories that the coordination allows and that come to harm.
pub fn harmful_history(spec: &Spec, coordination: &Coordination) -> Option<HarmfulHistory> {
    let conditions = coordination.stated.iter().map(Condition::of).collect_vec();
    let spaces = Space::all(spec);
    let explorer = |space| Explorer::new(space, &coordination.locks.holds, &conditions);
    let mut explorers = spaces.iter().map(explorer).collect_vec();
    (1..=MAX_CALLS).find_map(|length| explorers.iter_mut().find_map(|it| it.explore(length)))
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    let nonempty = |set: u64| (set != 0).then_some(set);
    let rests = std::iter::successors(nonempty(set), move |rest| nonempty(rest & (rest - 1)));
    rests.map(|rest| rest.trailing_zeros() as usize)
}

impl<'a> Explorer<'a> {
    fn new(space: &'a Space, holds: &'a [Hold], conditions: &'a [Condition]) -> Explorer<'a> {
        let (valid, variables) = (&space.valid, space.variables());
        assert!(valid.len() <= States::BITS as usize);
        let outcomes = |call, before| {
            let bit = |after| valid.iter().position(|it| it == after).map(|at| 1 << at);
            match space.outcomes(call, before).iter().map(bit).sum() {
                None => Err(Harm::BreaksInvariant),
                Some(0) => Err(Harm::HasNoOutcome),
                Some(states) => Ok(states),
            }
        };
        let calls = space.spec.operations.keys().flat_map(|id| space.calls(id));
        let made = iproduct!(calls, valid).filter(|&(call, &at)| space.can_be_made(call, at));
        let moves = made.map(|(call, &origin)| Move {
            call,
            origin,
            outcomes: valid.iter().map(|&before| outcomes(call, before)).collect(),
        });
        let moves = moves.collect_vec();
        let moves_at = |&state| moves.iter().positions(|it| it.origin == state).collect();
        let equals = |&state| {
            let equal = valid.iter().positions(|&other| space.equal(state, other, &variables));
            equal.map(|at| 1 << at).sum()
        };
        Explorer {
            space,
            holds,
            conditions,
            moves_at: valid.iter().map(moves_at).collect(),
            equals: valid.iter().map(equals).collect(),
            moves,
            concurrent: FxHashMap::default(),
            history: Vec::new(),
            replicas: [0; 1 << MAX_CALLS],
        }
    }

    fn explore(&mut self, length: usize) -> Option<HarmfulHistory> {
        let harm = (0..self.space.valid.len()).find_map(|start| {
            self.replicas[0] = 1 << start;
            self.extend(length).err()
        })?;
        let show = |&(at, seen): &(usize, Seen)| {
            let Move { call, origin, .. } = self.moves[at];
            let (name, space) = (&self.space.spec.operations[call.0].name, self.space);
            let seen = members(seen as u64).collect_vec();
            format!("{name}{:?} in {:?} after {seen:?}", space.arguments(call), space.state(origin))
        };
        Some(HarmfulHistory { harm, calls: self.history.iter().map(show).collect() })
    }

    /// Tries each way to go on. After harm, the history is left as it was then.
    fn extend(&mut self, length: usize) -> Result<(), Harm> {
        let count = self.history.len();
        if count == length {
            return Ok(());
        }
        // The calls of any history can be listed in ascending order of what they have seen.
        let (last_move, last_seen) = self.history.last().copied().unwrap_or_default();
        for seen in last_seen..1 << count {
            // If all have seen the first call, this is a shorter history from another start.
            if count == 1 && seen == 1 {
                continue;
            }
            for origin in members(self.replicas[seen]) {
                for at in 0..self.moves_at[origin].len() {
                    let next = self.moves_at[origin][at];
                    let mut unseen = (0..count).filter(|earlier| seen & 1 << earlier == 0);
                    if (seen, next) >= (last_seen, last_move)
                        && unseen.all(|earlier| self.may_overlap(self.history[earlier].0, next))
                    {
                        self.history.push((next, seen));
                        self.deliver()?;
                        self.extend(length)?;
                        self.history.pop();
                    }
                }
            }
        }
        Ok(())
    }

    /// Finds the states of the replicas that have applied the newest call.
    fn deliver(&mut self) -> Result<(), Harm> {
        let newest = 1 << (self.history.len() - 1);
        for applied in newest..2 * newest {
            let mut states = 0;
            for last in members(applied as u64) {
                let ((at, seen), rest) = (self.history[last], applied ^ 1 << last);
                if seen & !rest == 0 {
                    for before in members(self.replicas[rest]) {
                        states |= self.moves[at].outcomes[before]?;
                    }
                }
            }
            if members(states).any(|state| states & !self.equals[state] != 0) {
                return Err(Harm::Diverges);
            }
            self.replicas[applied] = states;
        }
        Ok(())
    }

    fn may_overlap(&mut self, one: usize, other: usize) -> bool {
        if let Some(&known) = self.concurrent.get(&(one, other)) {
            return known;
        }
        let [this, that] = [one, other].map(|at| (self.moves[at].call, self.moves[at].origin));
        let mut clashes = iproduct!(self.locks_of(this), self.locks_of(that));
        let allowed = may_be_concurrent(self.space, this.0, that.0)
            && self.conditions.iter().all(|condition| condition.allows(self.space, this, that))
            && !clashes.any(|((lock, key, mode), (other_lock, other_key, other_mode))| {
                (lock, key) == (other_lock, other_key)
                    && [mode, other_mode].contains(&Mode::Exclusive)
            });
        self.concurrent.insert((one, other), allowed);
        allowed
    }

    /// The locks that a call takes at its origin, each with its key.
    fn locks_of(&self, (call, origin): (Call, Point)) -> Vec<(usize, Vec<Value>, Mode)> {
        let (world, state) = (&self.space.world, self.space.state(origin));
        let situation =
            Situation { old: &state, now: &state, arguments: [self.space.arguments(call); 2] };
        let mut taken = Vec::new();
        for Hold { lock, key, mode, .. } in self.holds.iter().filter(|it| it.operation == call.0) {
            let bindings = match &key.each {
                None => vec![Vec::new()],
                Some((local, _)) => {
                    let values = world.values(&local.ty, &(0..=2)).into_iter();
                    values.map(|value| vec![(local, value)]).collect()
                }
            };
            for locals in bindings {
                let value = |expr: &Expr| world.value_with(expr, &situation, &locals);
                if key.each.iter().all(|(_, condition)| value(condition) == Value::Bool(true)) {
                    taken.push((*lock, key.parts.iter().map(value).collect(), *mode));
                }
            }
        }
        taken
    }
}
