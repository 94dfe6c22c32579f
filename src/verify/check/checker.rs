//! Decides single checks of one spec with Z3.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use itertools::Itertools;
use typed_index_collections::{TiVec, ti_vec};

use super::footprint::EnablingState;
use super::verdict::Decision;
use super::{
    Check, Demand, Failure, Footprints, Kind, Obligation, Pair, Part, Proof, Status, Subject,
    obligation, obligations,
};
use crate::prover::engine::{Answer, Doubt, Effort, Engine, Prover, Reason};
use crate::spec::OperationId;
use crate::verify::stores::Answers;

/// A check's obligations with their answers, before they are summed up.
pub(super) struct Inquiry {
    pub subject: Subject,
    /// Those that are met may be left out.
    pub answers: Vec<(Obligation, Answer)>,
    /// What it amounts to if they are all met.
    proof: Proof,
    time: Duration,
    queries: u64,
}

pub struct Checker<'a> {
    engine: &'a Engine<'a>,
    effort: Effort,
    footprints: Footprints,
    /// The operations known to be complete, in order.
    pub(super) complete: Vec<OperationId>,
    /// For each operation, a state in which it is enabled, if one is known.
    witnesses: TiVec<OperationId, Option<EnablingState>>,
    /// Whether every obligation is to be asked and kept, as Boogie needs them.
    pub(super) asks_all: bool,
    /// The stability of the pairs, if the store has decided them together.
    pub(super) together: Option<BTreeMap<Pair, Answers>>,
}

impl<'a> Checker<'a> {
    pub fn new(engine: &'a Engine<'a>, effort: Effort) -> Checker<'a> {
        let footprints = Footprints::of(&engine.spec);
        let witnesses = ti_vec![None; engine.spec.operations.len()];
        Checker {
            engine,
            effort,
            footprints,
            complete: Vec::new(),
            witnesses,
            asks_all: false,
            together: None,
        }
    }

    /// One check. `equals` here covers no effect, since completeness is not known.
    pub fn check(&self, subject: &Subject) -> Check {
        self.inquire(subject).into()
    }

    fn takes_shortcuts(&self) -> bool {
        self.engine.prover.settings.shortcuts && !self.asks_all
    }

    fn is_complete(&self, operation: OperationId) -> bool {
        self.complete.binary_search(&operation).is_ok()
    }

    /// Whether a pair's stability and commutativity follow from its footprints alone.
    pub(super) fn are_independent(&self, (first, second): Pair) -> bool {
        if let Some(together) = &self.together {
            return !together.contains_key(&(first, second));
        }
        self.takes_shortcuts()
            && !self.footprints.interfere(first, second)
            && self.is_complete(first)
            && self.is_complete(second)
    }

    /// Whether it is a check of a pair that holds by what is known of the two operations.
    pub(super) fn is_settled(&self, subject: &Subject) -> bool {
        let &[first, second] = &subject.operations[..] else { return false };
        let spec = &self.engine.spec;
        match (subject.kind, &self.witnesses[first], &self.witnesses[second]) {
            (Kind::Opposition, Some(one), Some(other)) => {
                self.takes_shortcuts()
                    && !spec.restrictions.contains_key(&(first, second))
                    && obligation::parameter_facts(spec, first, second).is_empty()
                    && one.merges_with(other)
            }
            (Kind::Opposition, ..) => false,
            _ => self.are_independent((first, second)),
        }
    }

    fn is_needed(&self, obligation: &Obligation) -> bool {
        let calls = &obligation.query.calls;
        match obligation.part {
            Part::EffectAgrees(operation) => self.is_complete(operation),
            Part::KeptBy(call) => {
                !self.takes_shortcuts()
                    || self.footprints.may_disturb(calls[call], calls[call.other()])
            }
            _ => true,
        }
    }

    /// Whether the calls of a conflict check are never enabled together, however hard their effects.
    fn is_vacuous(&self, subject: &Subject) -> bool {
        subject.conflict().is_some_and(|(first, second)| {
            let concurrent = obligation::concurrent(&self.engine.spec, first, second);
            self.engine.ask(&concurrent, self.effort).is_impossible()
        })
    }

    /// A model may leave axioms out, so it is no proof that those can hold.
    fn ask(&self, subject: &Subject, obligation: &Obligation) -> Answer {
        let answer = self.engine.ask(&obligation.query, self.effort);
        match self.engine.undecided_axioms() {
            axioms @ [_, ..] if subject.kind == Kind::Axioms && answer.is_possible() => {
                Answer::Unknown(Reason::Axioms(axioms.to_vec()).into())
            }
            _ => answer,
        }
    }

    pub(super) fn inquire(&self, subject: &Subject) -> Inquiry {
        if let Some((together, pair)) = self.together.as_ref().zip(subject.conflict()) {
            let answers = together.get(&pair).into_iter().flatten();
            let answers = answers.filter(|(_, answer)| self.asks_all || !answer.is_impossible());
            return Inquiry {
                answers: answers.cloned().collect(),
                ..Inquiry::settled(subject, Proof::new(subject, &[]))
            };
        }
        let (started, asked) = (Instant::now(), Prover::queries_on_thread());
        let all = if self.is_settled(subject) {
            Vec::new()
        } else {
            obligations(&self.engine.spec, &self.footprints, subject)
        };
        let mut answers = Vec::new();
        for obligation in all.into_iter().filter(|obligation| self.is_needed(obligation)) {
            let answer = self.ask(subject, &obligation);
            let is_open = status(obligation.demand, &answer) == Status::Unknown;
            let answer =
                if is_open && self.is_vacuous(subject) { Answer::Impossible } else { answer };
            let status = status(obligation.demand, &answer);
            if self.asks_all || status != Status::Proved || subject.kind == Kind::Absurdity {
                answers.push((obligation, answer));
            }
            if status == Status::Refuted {
                break;
            }
        }
        let (time, queries) = (started.elapsed(), Prover::queries_on_thread() - asked);
        let proof = Proof::new(subject, &self.complete);
        Inquiry { subject: subject.clone(), answers, proof, time, queries }
    }

    /// Notes what the checks of single operations show.
    pub(super) fn learn(&mut self, inquiries: &mut [Inquiry]) {
        self.complete = complete_operations(inquiries);
        for Inquiry { subject, answers, .. } in inquiries {
            if let (Kind::Absurdity, [(_, Answer::Found(found))]) = (subject.kind, &answers[..]) {
                let operation = subject.operations[0];
                self.witnesses[operation] =
                    Some(self.footprints.enabling(operation, found.model()));
                if !self.asks_all {
                    answers.clear();
                }
            }
        }
    }
}

pub(super) fn complete_operations(inquiries: &[Inquiry]) -> Vec<OperationId> {
    let complete = inquiries.iter().filter(|inquiry| {
        inquiry.subject.kind == Kind::Completeness
            && inquiry.answers.iter().all(|(_, answer)| answer.is_impossible())
    });
    complete.map(|inquiry| inquiry.subject.operations[0]).collect_vec()
}

fn status(demand: Demand, answer: &Answer) -> Status {
    match (demand, answer) {
        (Demand::Witness, Answer::Found(_) | Answer::Exists)
        | (Demand::Proof, Answer::Impossible) => Status::Proved,
        (Demand::Witness, Answer::Impossible) | (_, Answer::Found(_)) => Status::Refuted,
        _ => Status::Unknown,
    }
}

impl Inquiry {
    /// One that an earlier proof makes needless.
    pub fn settled(subject: &Subject, proof: Proof) -> Inquiry {
        let (answers, time, queries) = Default::default();
        Inquiry { subject: subject.clone(), answers, proof, time, queries }
    }

    /// Whether it asked `equals` of all these effects.
    pub fn covers(&self, operations: &[OperationId]) -> bool {
        self.proof.covers(operations)
    }
}

impl From<Inquiry> for Check {
    fn from(Inquiry { subject, answers, proof, time, queries }: Inquiry) -> Check {
        let mut doubts = Vec::new();
        let mut unmet = answers
            .into_iter()
            .filter(|(obligation, answer)| status(obligation.demand, answer) != Status::Proved);
        let decision = loop {
            match unmet.next() {
                None if doubts.is_empty() => break Decision::Proved(proof),
                None => break Decision::Unknown(Box::new(doubts.swap_remove(0))),
                Some((open, Answer::Unknown(doubt))) if doubt.reason == Reason::Contradiction => {
                    break Decision::Unknown(Box::new((doubt, open)));
                }
                Some((open, Answer::Unknown(doubt))) => doubts.push((doubt, open)),
                Some((open, Answer::Exists)) => {
                    doubts.push((Doubt::from(Reason::NoSmallModel), open))
                }
                Some((obligation, answer)) => {
                    break Decision::Refuted(Box::new(Failure {
                        obligation,
                        found: answer.found(),
                    }));
                }
            }
        };
        Check { subject, decision, time, queries }
    }
}
