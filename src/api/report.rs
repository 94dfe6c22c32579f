//! What the API answers.

use std::fmt;

use crate::report::{Style, problems, text};
use crate::spec::OperationId;
use crate::spec::coordination::lock::{Hold, Mode};
use crate::text::diagnostic::Severity;
use crate::verify::analysis::{Analysis, Checked};
use crate::verify::check::Conclusion;

/// How a spec came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// The text has errors.
    Invalid,
    /// The spec is wrong even on one replica.
    Faulty,
    /// Some calls may not run concurrently.
    Conflicts,
    /// Some check could not be decided.
    Unknown,
    /// The only conflicts are those that a restrictions file accepts on purpose.
    Waived,
    /// The invariant always holds, and replicas converge.
    Safe,
}

/// The answer of [`Spec::check`](crate::Spec::check). It displays as `cec check --all` prints it.
#[derive(Clone, Debug)]
#[must_use = "an unsafe spec is no error: look at the verdict"]
pub struct Report {
    verdict: Verdict,
    conflicts: Vec<[String; 2]>,
    problems: Vec<Problem>,
    text: String,
}

/// An error in the text, a fault, a conflict, an undecided check, a warning or a note.
#[derive(Clone, Debug)]
pub struct Problem {
    is_error: bool,
    code: String,
    message: String,
    file: String,
    line: usize,
    column: usize,
}

/// The answer of [`Spec::locks`](crate::Spec::locks). It displays as `cec locks` prints it.
#[derive(Clone, Debug)]
#[must_use = "an unsafe spec is no error: look at the verdict"]
pub struct Locks {
    verdict: Verdict,
    locks: Vec<Lock>,
    text: String,
}

/// One lock that one operation takes. It displays with its key, as in `client(from)`.
#[derive(Clone, Debug)]
pub struct Lock {
    operation: String,
    name: String,
    is_exclusive: bool,
    text: String,
}

impl Verdict {
    fn of(conclusion: Conclusion) -> Verdict {
        match conclusion {
            Conclusion::Invalid => Verdict::Invalid,
            Conclusion::Faulty => Verdict::Faulty,
            Conclusion::Conflicts => Verdict::Conflicts,
            Conclusion::Unknown => Verdict::Unknown,
            Conclusion::Waived => Verdict::Waived,
            Conclusion::Safe => Verdict::Safe,
        }
    }
}

impl Report {
    pub(super) fn of(analysis: &Analysis) -> Report {
        let conflicts = analysis.checked.iter().flat_map(|checked| {
            let names = |(a, b): (OperationId, OperationId)| {
                [a, b].map(|id| checked.spec.operations[id].name.clone())
            };
            checked.verdict.conflicts().into_iter().map(names)
        });
        let problem = |problems::Problem { severity, code, message, place, .. }| {
            let file = analysis.sources.file(place.file).name.clone();
            let (line, column) = analysis.sources.position(place);
            Problem { is_error: severity == Severity::Error, code, message, file, line, column }
        };
        Report {
            verdict: Verdict::of(analysis.conclusion),
            conflicts: conflicts.collect(),
            problems: problems::all(analysis).into_iter().map(problem).collect(),
            text: text::render(analysis, Style { colour: false }),
        }
    }

    /// How the spec came out, under the coordination that was given.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The pairs of operations that conflict, waived or not, in the order of declaration.
    pub fn conflicts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.conflicts.iter().map(|[first, second]| (first.as_str(), second.as_str()))
    }

    /// What `cec check --format short` lists.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl Problem {
    /// False for a warning, a note or a waived conflict.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// A stable name that `cec explain` knows, such as `missing-modifies` or `stability`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// One line for a person. Its wording may change.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The name of the spec, library or coordination file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Counts from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Counts characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }
}

impl Locks {
    pub(super) fn of(analysis: &Analysis) -> Locks {
        let checked = analysis.checked.as_ref();
        let conclusion = checked.and_then(Checked::conclusion_with_locks);
        let mut locks = Vec::new();
        if let Some(Checked { spec, advice: Some(advice), .. }) = checked {
            let lock = |hold: &Hold| Lock {
                operation: spec.operations[hold.operation].name.clone(),
                name: advice.model.names[hold.lock].clone(),
                is_exclusive: hold.mode == Mode::Exclusive,
                text: advice.model.show(spec, hold),
            };
            locks.extend(spec.operations.keys().flat_map(|id| advice.model.holds_of(id)).map(lock));
        }
        Locks {
            verdict: Verdict::of(conclusion.unwrap_or(analysis.conclusion)),
            locks,
            text: text::render(analysis, Style { colour: false }),
        }
    }

    /// How the spec comes out under these locks. Rely on them only if it is [`Verdict::Safe`].
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The locks of each operation in turn, in the order in which it takes them.
    pub fn all(&self) -> &[Lock] {
        &self.locks
    }
}

impl Lock {
    /// The operation that takes it.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// Its name, without the key.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Otherwise it is shared.
    pub fn is_exclusive(&self) -> bool {
        self.is_exclusive
    }
}

macro_rules! display_as_text {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(&self.text)
            }
        }
    )*};
}
display_as_text!(Report, Locks, Lock);
