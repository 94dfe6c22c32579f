//! Sends statements as a client would: one that waits holds its session back, and others go on.

use super::interpreter::Database;
use crate::spec::eval::Undecided;
use crate::spec::history::database::{Interleaving, SessionId, StepOutcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// It takes its snapshot, and no more.
    Snapshot(SessionId),
    /// It sends its next statement.
    Next(SessionId),
}

impl Turn {
    pub fn session(&self) -> SessionId {
        let (Turn::Snapshot(id) | Turn::Next(id)) = self;
        *id
    }
}

#[derive(Default)]
pub struct Sent {
    /// In an order that can be kept to.
    pub turns: Vec<Turn>,
    /// The most sessions that waited at one time.
    pub most_waiting: usize,
}

/// The turns of a history. A statement that goes on after a wait is not sent again.
pub fn turns_of(history: &Interleaving) -> Vec<Turn> {
    let mut waiting = Vec::new();
    let turns = history.actions().filter_map(|action| {
        let was_waiting = waiting.contains(&action.session);
        waiting.retain(|id| *id != action.session);
        waiting
            .extend(matches!(action.outcome, StepOutcome::WaitsFor(_)).then_some(action.session));
        match action.outcome {
            StepOutcome::Started => Some(Turn::Snapshot(action.session)),
            _ => (!was_waiting).then_some(Turn::Next(action.session)),
        }
    });
    turns.collect()
}

/// Takes the turns in order, as far as the waits allow. A session that was rolled back still sends
/// its statements. In a deadlock the one that has waited longest is rolled back, as its timer is first.
pub fn send(database: &mut Database, mut wished: Vec<Turn>) -> Result<Sent, Undecided> {
    let (mut sent, mut waiting) = (Sent::default(), Vec::new());
    while !wished.is_empty() {
        match wished.iter().position(|turn| !waiting.contains(&turn.session())) {
            None => database.abort(waiting.remove(0)),
            Some(at) => {
                sent.turns.push(wished[at]);
                match wished.remove(at) {
                    Turn::Snapshot(id) => database.start(id)?,
                    Turn::Next(id) if database.is_open(id) && waits(database, id)? => {
                        waiting.push(id)
                    }
                    Turn::Next(_) => {}
                }
            }
        }
        sent.most_waiting = sent.most_waiting.max(waiting.len());
        for _ in 0..waiting.len() {
            for id in std::mem::take(&mut waiting) {
                waiting.extend(waits(database, id)?.then_some(id));
            }
        }
    }
    Ok(sent)
}

fn waits(database: &mut Database, id: SessionId) -> Result<bool, Undecided> {
    Ok(matches!(database.step(id)?, StepOutcome::WaitsFor(_)))
}
