//! The checks of a spec: what each asks, and running them all.

pub mod emit;
mod footprint;
pub mod obligation;
mod second_opinion;
mod verdict;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use itertools::Itertools;

pub use footprint::Footprints;
pub use obligation::{Demand, Obligation, Part, START, obligations};
use second_opinion::task;
pub use verdict::{Check, Conclusion, Failure, Kind, Pair, Status, Subject, Verdict};

use crate::prover::engine::{Answer, Backend, Doubt, Engine, Prover, Reason};
use crate::prover::solver::Fault;
use crate::spec::query::Model;
use crate::spec::{OperationId, Spec};

pub const OPERATION_KINDS: [Kind; 4] =
    [Kind::Safety, Kind::Absurdity, Kind::Completeness, Kind::Totality];
pub const PAIR_KINDS: [Kind; 3] = [Kind::Opposition, Kind::Stability, Kind::Commutativity];

type Known<'a> = &'a (dyn Fn(&Subject) -> Option<Check> + Sync);

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Whether to list every check. Otherwise the verdict leaves out opposition, which cannot
    /// change it, and the pairs that share no variable.
    pub thorough: bool,
    /// Is told how many checks are done, of how many.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
    /// Gives the checks that an earlier run has settled, and that need not be asked again.
    pub known: Option<Known<'a>>,
    /// Leaves out the checks of all other pairs. Such a verdict says nothing of them, so its
    /// conclusion must not be used.
    pub only_pairs: Option<&'a (dyn Fn(Pair) -> bool + Sync)>,
}

impl Options<'_> {
    pub fn thorough() -> Options<'static> {
        Options { thorough: true, ..Options::default() }
    }

    /// The checks that can make a spec faulty.
    pub fn without_pairs() -> Options<'static> {
        Options { only_pairs: Some(&|_| false), ..Options::default() }
    }
}

/// Each unordered pair, an operation with itself included.
pub fn pairs(spec: &Spec) -> impl Iterator<Item = Pair> + use<> {
    let count = spec.operations.len();
    (0..count).flat_map(move |first| (first..count).map(move |second| (first, second)))
}

fn whole_spec_subjects(spec: &Spec) -> impl Iterator<Item = Subject> {
    let kinds =
        [Kind::Axioms, Kind::Equals].into_iter().chain(spec.start.as_ref().map(|_| Kind::Start));
    kinds.map(|kind| Subject::new(kind, &[]))
}

fn operation_subjects(spec: &Spec) -> impl Iterator<Item = Subject> {
    (0..spec.operations.len()).flat_map(|id| OPERATION_KINDS.map(|kind| Subject::new(kind, &[id])))
}

fn pair_subjects(pairs: impl Iterator<Item = Pair>) -> impl Iterator<Item = Subject> {
    pairs.flat_map(|(first, second)| PAIR_KINDS.map(|kind| Subject::new(kind, &[first, second])))
}

pub fn example_subjects(spec: &Spec) -> impl Iterator<Item = Subject> {
    spec.examples.iter().enumerate().map(|(index, example)| Subject {
        kind: Kind::Example,
        operations: example.calls.last().map(|(operation, _)| *operation).into_iter().collect(),
        example: Some(index),
    })
}

/// Every check of a spec, in the order of a verdict.
pub fn subjects(spec: &Spec) -> impl Iterator<Item = Subject> {
    whole_spec_subjects(spec)
        .chain(operation_subjects(spec))
        .chain(pair_subjects(pairs(spec)))
        .chain(example_subjects(spec))
}

/// A check's obligations with their answers, before they are summed up.
struct Attempt {
    /// What is known apart from the answers.
    check: Check,
    answers: Vec<(Obligation, Answer)>,
}

/// Decides single checks of one spec with Z3.
pub struct Checker<'a> {
    engine: &'a Engine<'a>,
    pub footprints: Footprints,
    /// The operations known to be complete.
    complete: Vec<bool>,
    /// For each operation, a model in which it is enabled, if one is known.
    witnesses: Vec<Option<Model>>,
    /// Whether every obligation is to be asked and kept, as Boogie needs them.
    asks_all: bool,
}

impl<'a> Checker<'a> {
    pub fn new(engine: &'a Engine<'a>) -> Checker<'a> {
        let count = engine.spec.operations.len();
        let footprints = Footprints::of(&engine.spec);
        Checker {
            engine,
            footprints,
            complete: vec![false; count],
            witnesses: vec![None; count],
            asks_all: false,
        }
    }

    /// One check. `equals` here covers no effect, since completeness is not known.
    pub fn check(&self, subject: &Subject) -> Check {
        self.attempt(subject).into()
    }

    fn takes_shortcuts(&self) -> bool {
        self.engine.prover.settings.shortcuts && !self.asks_all
    }

    /// Whether a pair's stability and commutativity follow from its footprints alone.
    fn are_independent(&self, (first, second): Pair) -> bool {
        self.takes_shortcuts()
            && !self.footprints.interfere(first, second)
            && self.complete[first]
            && self.complete[second]
    }

    fn is_settled(&self, subject: &Subject) -> bool {
        let &[first, second] = &subject.operations[..] else { return false };
        let spec = &self.engine.spec;
        match (subject.kind, &self.witnesses[first], &self.witnesses[second]) {
            (Kind::Opposition, Some(one), Some(other)) => {
                self.takes_shortcuts()
                    && !spec.restrictions.contains_key(&(first, second))
                    && obligation::parameter_facts(spec, first, second).is_empty()
                    && self.footprints.can_merge((first, one), (second, other))
            }
            (Kind::Opposition, ..) => false,
            _ => self.are_independent((first, second)),
        }
    }

    fn is_needed(&self, obligation: &Obligation) -> bool {
        let calls = &obligation.query.calls;
        match obligation.part {
            Part::EffectAgrees(operation) => self.complete[operation],
            Part::KeptBy(call) => {
                !self.takes_shortcuts() || self.footprints.may_disturb(calls[call], calls[1 - call])
            }
            _ => true,
        }
    }

    /// Whether the calls of a conflict check are never enabled together, however hard their effects.
    fn is_vacuous(&self, subject: &Subject) -> bool {
        let never = |(first, second)| {
            self.engine
                .ask(&obligation::concurrent(&self.engine.spec, first, second))
                .is_impossible()
        };
        subject.conflict().is_some_and(never)
    }

    fn attempt(&self, subject: &Subject) -> Attempt {
        let (started, asked, mut answers) =
            (Instant::now(), Prover::queries_on_thread(), Vec::new());
        let all = if self.is_settled(subject) {
            Vec::new()
        } else {
            obligations(&self.engine.spec, &self.footprints, subject)
        };
        for obligation in all.into_iter().filter(|obligation| self.is_needed(obligation)) {
            let answer = match obligation.demand {
                Demand::Outcome => {
                    self.engine.ask_without_outcome(&obligation.query, obligation.query.calls[0])
                }
                Demand::Proof | Demand::Witness => self.engine.ask(&obligation.query),
            };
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
        let check = Check {
            subject: subject.clone(),
            status: Status::Proved,
            failure: None,
            doubt: None,
            time,
            queries,
        };
        Attempt { check, answers }
    }

    fn learn(&mut self, attempt: &Attempt) {
        let operation: OperationId = attempt.check.subject.operations[0];
        match (attempt.check.subject.kind, &attempt.answers[..]) {
            (Kind::Completeness, answers) => {
                self.complete[operation] = attempt.check.status == Status::Proved
                    && answers.iter().all(|(_, answer)| answer.is_impossible())
            }
            (Kind::Absurdity, [(_, Answer::Found(found))]) => {
                self.witnesses[operation] = Some(found.model.clone())
            }
            _ => {}
        }
    }
}

fn status(demand: Demand, answer: &Answer) -> Status {
    match (demand, answer) {
        (Demand::Witness, Answer::Found(_) | Answer::Exists)
        | (Demand::Proof | Demand::Outcome, Answer::Impossible) => Status::Proved,
        (Demand::Witness, Answer::Impossible) | (_, Answer::Found(_)) => Status::Refuted,
        _ => Status::Unknown,
    }
}

impl From<Attempt> for Check {
    fn from(Attempt { mut check, answers }: Attempt) -> Check {
        for (obligation, answer) in answers {
            let doubt = match (status(obligation.demand, &answer), answer) {
                (Status::Proved, _) => continue,
                (Status::Refuted, answer) => {
                    let failure = Some(Box::new(Failure { obligation, found: answer.found() }));
                    return Check { status: Status::Refuted, failure, doubt: None, ..check };
                }
                (_, Answer::Unknown(doubt)) => doubt,
                _ => Doubt::from(Reason::NoSmallModel),
            };
            let is_contradiction = doubt.reason == Reason::Contradiction;
            if check.doubt.is_none() || is_contradiction {
                (check.status, check.doubt) = (Status::Unknown, Some(Box::new(doubt)));
            }
            if is_contradiction {
                break;
            }
        }
        check
    }
}

/// All the checks, by the back end that the settings name. Fails only if Boogie does not work.
pub fn run(engine: &Engine, options: &Options) -> Result<Verdict, Fault> {
    let spec = &*engine.spec;
    let mut checker =
        Checker { asks_all: engine.prover.settings.backend != Backend::Z3, ..Checker::new(engine) };
    let done = AtomicUsize::new(0);
    let attempt_all = |checker: &Checker, subjects: &[Subject], total: usize| {
        engine.map(subjects, |subject| {
            let known = options.known.and_then(|known| known(subject));
            let attempt = known.map_or_else(
                || checker.attempt(subject),
                |check| Attempt { check, answers: Vec::new() },
            );
            options
                .progress
                .inspect(|progress| progress(done.fetch_add(1, Ordering::Relaxed) + 1, total));
            attempt
        })
    };
    let singles = operation_subjects(spec).collect_vec();
    let singles = attempt_all(&checker, &singles, singles.len() + 2 * pairs(spec).count());
    singles.iter().for_each(|attempt| checker.learn(attempt));

    let wanted = pairs(spec).filter(|&pair| options.only_pairs.is_none_or(|only| only(pair)));
    let listed =
        pair_subjects(wanted.filter(|&pair| options.thorough || !checker.are_independent(pair)));
    let listed = listed.filter(|subject| options.thorough || subject.kind != Kind::Opposition);
    let rest = whole_spec_subjects(spec).chain(listed).chain(example_subjects(spec)).collect_vec();
    let mut attempts = attempt_all(&checker, &rest, singles.len() + rest.len());
    let after_whole_spec = whole_spec_subjects(spec).count();
    attempts.splice(after_whole_spec..after_whole_spec, singles);
    second_opinion::consult(engine, &mut attempts)?;
    Ok(Verdict { checks: attempts.into_iter().map(Check::from).collect() })
}
