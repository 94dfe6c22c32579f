//! Histories of a store with causal delivery: a call takes effect at its own replica at once, and
//! at each other replica later, after all that it had seen.

use super::{Call, History};

pub type CausalHistory = History<CausalAction>;

/// Counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Replica(pub usize);

#[derive(Clone, Debug)]
pub struct CausalAction {
    pub replica: Replica,
    pub call: Call,
    /// For a delivery, the index of the event that made the call. Otherwise it is made here.
    pub delivery_of: Option<usize>,
}

impl CausalAction {
    pub fn call(replica: Replica, call: Call) -> CausalAction {
        CausalAction { replica, call, delivery_of: None }
    }

    /// The arrival at `replica` of this call, which the event at index `event` made.
    pub fn delivered(&self, event: usize, replica: Replica) -> CausalAction {
        CausalAction { replica, call: self.call.clone(), delivery_of: Some(event) }
    }
}

impl CausalHistory {
    /// Delivers the call that the event at index `event` made.
    pub fn deliver(&mut self, event: usize, to: Replica) {
        self.push(self.events[event].action.delivered(event, to), None);
    }

    /// The actions that make a call, in order.
    pub fn calls(&self) -> impl Iterator<Item = &CausalAction> {
        self.actions().filter(|action| action.delivery_of.is_none())
    }

    /// How many calls of other replicas have reached this one in the end.
    pub fn received_by(&self, replica: Replica) -> usize {
        self.actions().filter(|it| it.replica == replica && it.delivery_of.is_some()).count()
    }
}
