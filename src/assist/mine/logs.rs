//! Feeds the miners from logs.

use typed_index_collections::TiVec;

use super::contracts::{Contract, TermValues};
use super::evidence::Evidence;
use super::order::Orders;
use super::rows::Sample;
use crate::assist::replay::{Moment, ReplayEvent};
use crate::spec::{OperationId, Spec};

pub struct LogMiners {
    pub evidence: Evidence,
    pub contracts: TiVec<OperationId, Contract>,
    pub orders: Orders,
    /// The terms of its contract before the call at hand.
    before: TermValues,
}

impl LogMiners {
    pub fn new(spec: &Spec, evidence: Evidence) -> LogMiners {
        let contracts = spec.operations.keys().map(|id| Contract::new(spec, &evidence.words, id));
        LogMiners {
            contracts: contracts.collect(),
            evidence,
            orders: Orders::new(spec),
            before: Vec::new(),
        }
    }

    pub fn observe(&mut self, moment: &Moment, event: ReplayEvent) {
        let Moment { interpreter, state, log, .. } = *moment;
        let sample =
            Sample { known: Some(moment.evaluator.known), ..Sample::whole(interpreter, state) };
        match event {
            ReplayEvent::Start(start) => self.evidence.add(sample, &[], (log, start.line)),
            ReplayEvent::Before(entry, _) | ReplayEvent::After(entry, ..) if !entry.is_accepted => {
            }
            ReplayEvent::Before(entry, arguments) => {
                self.orders.add(entry.operation, &entry.arguments, &|| moment.mention(entry));
                self.before = self.contracts[entry.operation].read(&sample, arguments);
            }
            ReplayEvent::After(entry, arguments, elsewhere) => {
                let contract = &mut self.contracts[entry.operation];
                contract.add(&self.before, &contract.read(&sample, arguments));
                let sample =
                    Sample { state: elsewhere.unwrap_or(state), is_thorough: false, ..sample };
                self.evidence.add(sample, arguments, (log, entry.line));
            }
            ReplayEvent::End => {
                self.orders.restart();
                self.evidence.keep(&sample);
            }
        }
    }
}
