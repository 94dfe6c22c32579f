//! The checks of a spec: what each asks, and running them all.

mod checker;
pub mod emit;
mod example;
mod footprint;
pub mod obligation;
mod reuse;
mod second_opinion;
#[cfg(test)]
mod tests;
mod verdict;

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;

pub use checker::Checker;
use checker::{Inquiry, complete_operations};
pub use footprint::Footprints;
pub use obligation::{Demand, Obligation, Part, START, obligations};
use reuse::{Basis, Earlier};
use second_opinion::task;
use verdict::Proof;
pub use verdict::{Check, Conclusion, Failure, Kind, Results, Status, Subject, Verdict};

use crate::prover::engine::{Backend, Effort, Engine};
use crate::prover::solver::Fault;
use crate::spec::Spec;
pub use crate::spec::coordination::Pair;
use crate::verify::stores;

pub const OPERATION_KINDS: [Kind; 4] =
    [Kind::Safety, Kind::Absurdity, Kind::Completeness, Kind::Totality];

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Whether to decide every check, for [`Verdict::every_check`]. Otherwise opposition is left
    /// out, since it cannot change the verdict.
    pub thorough: bool,
    /// Is told how many checks are done, of how many.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
    /// A run on this spec or on another version of it, whose proofs are kept where they still stand.
    pub earlier: Option<&'a Results>,
    pub effort: Effort,
}

impl Options<'_> {
    pub fn thorough() -> Options<'static> {
        Options { thorough: true, ..Options::default() }
    }
}

/// Each unordered pair, an operation with itself included.
pub fn pairs(spec: &Spec) -> impl Iterator<Item = Pair> + use<> {
    let ids = spec.operations.keys();
    ids.clone()
        .flat_map(move |first| ids.clone().skip(first.index()).map(move |second| (first, second)))
}

fn whole_spec_subjects(spec: &Spec) -> impl Iterator<Item = Subject> {
    let kinds =
        [Kind::Axioms, Kind::Equals].into_iter().chain(spec.start.as_ref().map(|_| Kind::Start));
    kinds.map(|kind| Subject::new(kind, &[]))
}

fn operation_subjects(spec: &Spec) -> impl Iterator<Item = Subject> {
    spec.operations.keys().flat_map(|id| OPERATION_KINDS.map(|kind| Subject::new(kind, &[id])))
}

fn pair_subjects(spec: &Spec, pairs: impl Iterator<Item = Pair>) -> impl Iterator<Item = Subject> {
    let kinds = stores::of(spec).pair_kinds();
    pairs.flat_map(|(first, second)| {
        kinds.iter().map(move |&kind| Subject::new(kind, &[first, second]))
    })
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
    subjects_with(spec, |_| true)
}

/// The same, without the pairs that are not wanted.
fn subjects_with(spec: &Spec, is_wanted: impl Fn(Pair) -> bool) -> impl Iterator<Item = Subject> {
    whole_spec_subjects(spec)
        .chain(operation_subjects(spec))
        .chain(pair_subjects(spec, pairs(spec).filter(move |&pair| is_wanted(pair))))
        .chain(example_subjects(spec))
}

/// All the checks, by the back end that the settings name. Fails only if Boogie does not work.
pub fn run(engine: &Engine, options: &Options) -> Result<Verdict, Fault> {
    let results = run_with_pairs(engine, options, |_| true)?;
    Ok(Verdict { results, is_thorough: options.thorough })
}

/// The checks that can make a spec faulty.
pub fn run_without_pairs(engine: &Engine, options: &Options) -> Result<Results, Fault> {
    run_with_pairs(engine, options, |_| false)
}

/// All the checks but those of the pairs that are not wanted.
pub fn run_with_pairs(
    engine: &Engine,
    options: &Options,
    is_wanted: impl Fn(Pair) -> bool,
) -> Result<Results, Fault> {
    let (spec, basis) = (&*engine.spec, Basis::of(engine));
    let earlier = options.earlier.and_then(|results| Earlier::new(results, &basis));
    let mut checker = Checker::new(engine, options.effort);
    checker.asks_all = engine.prover.settings.backend != Backend::Z3;
    let inquire = |checker: &Checker, subject: &Subject| match earlier
        .as_ref()
        .and_then(|earlier| earlier.proof(subject, &checker.complete))
    {
        Some(proof) => Inquiry::settled(subject, proof),
        None => checker.inquire(subject),
    };
    let done = AtomicUsize::new(0);
    let inquire_all = |checker: &Checker, subjects: &[Subject], total: usize| {
        engine.map(subjects, |subject| {
            let inquiry = inquire(checker, subject);
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            options.progress.inspect(|progress| progress(done, total));
            inquiry
        })
    };
    let singles = operation_subjects(spec).collect_vec();
    let mut singles = inquire_all(&checker, &singles, singles.len() + 2 * pairs(spec).count());
    checker.learn(&mut singles);
    checker.together = stores::of(spec).decide_together(engine, options.effort, &is_wanted);

    let wanted = pairs(spec).filter(|&pair| is_wanted(pair));
    let wanted = wanted.filter(|&pair| options.thorough || !checker.are_independent(pair));
    let listed = pair_subjects(spec, wanted).filter(|subject| {
        (options.thorough || subject.kind != Kind::Opposition) && !checker.is_settled(subject)
    });
    let rest = whole_spec_subjects(spec).chain(listed).chain(example_subjects(spec)).collect_vec();
    let mut inquiries = inquire_all(&checker, &rest, singles.len() + rest.len());
    let after_whole_spec = whole_spec_subjects(spec).count();
    inquiries.splice(after_whole_spec..after_whole_spec, singles);
    second_opinion::consult(engine, &mut inquiries)?;

    // Boogie may have proved an effect complete, which `equals` must then cover.
    checker.complete = complete_operations(&inquiries);
    for inquiry in inquiries.iter_mut().filter(|inquiry| inquiry.subject.kind == Kind::Equals) {
        if !inquiry.covers(&checker.complete) {
            *inquiry = inquire(&checker, &inquiry.subject);
            second_opinion::consult(engine, std::slice::from_mut(inquiry))?;
        }
    }
    Ok(Results { checks: inquiries.into_iter().map(Check::from).collect(), basis })
}
