//! Checks a draft, and puts its first failure into words for the model.

use itertools::Itertools;

use super::{Drafter, advice};
use crate::assist::variants::{EditableSpec, edit};
use crate::language::load::{self, Loaded};
use crate::language::syntax::tree::Section;
use crate::prover::engine::Engine;
use crate::prover::solver::Fault;
use crate::spec::Spec;
use crate::text::diagnostic;
use crate::text::english::quoted;
use crate::verify::check::{self, Check, Footprints, Kind};
use crate::verify::story::{Narrator, Story};

/// What messages call a draft.
const NAME: &str = "draft.spec";
const MOST_ERRORS: usize = 3;

/// How far a draft is from passing, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    /// The checks hold, and this much of the description is left out.
    Incomplete(usize),
    /// The time ran out.
    Unchecked,
    /// This many checks fail.
    Faulty(usize),
    Invalid,
    Truncated,
    Empty,
}

pub struct Objection {
    pub distance: Distance,
    /// One line, for the user.
    pub headline: String,
    /// The failure in full with advice for its kind, for the model.
    pub complaint: String,
    pub mend: Option<Mend>,
}

/// What the other assistants make of a faulty draft.
pub struct Mend {
    pub text: String,
    /// Such as "change `>` to `>=`".
    pub edits: Vec<String>,
}

impl Objection {
    pub fn new(distance: Distance, headline: &str, complaint: &str) -> Objection {
        Objection { distance, headline: headline.into(), complaint: complaint.into(), mend: None }
    }

    pub fn out_of_time() -> Objection {
        Objection::new(Distance::Unchecked, "the time ran out before it was judged", "")
    }
}

impl Drafter<'_> {
    pub(super) fn load(&self, text: &str) -> Loaded {
        load::load_text(NAME, text, self.libraries)
    }

    /// `None` if the checks hold. Conflicts are findings about the application, so they pass.
    pub(super) fn review(&self, loaded: &Loaded) -> Result<Option<Objection>, Fault> {
        let objection = match &loaded.spec {
            None => Some(to_errors(loaded)),
            Some(spec) if spec.operations.is_empty() => Some(Objection::new(
                Distance::Invalid,
                "the spec has no operation",
                "Add a `procedure` for each thing that the application does.",
            )),
            Some(spec) => self.check(loaded, spec)?,
        };
        Ok(objection.map(|objection| {
            let libraries = advice::on_libraries(loaded, self.libraries);
            let complaint = std::iter::once(objection.complaint).chain(libraries).join("\n\n");
            Objection { complaint, ..objection }
        }))
    }

    fn check(&self, loaded: &Loaded, spec: &Spec) -> Result<Option<Objection>, Fault> {
        let mut engine = Engine::new(self.prover, spec.clone());
        engine.cancel = self.cancel.clone();
        let verdict = check::run_without_pairs(&engine, &check::Options::default());
        if self.cancel.is_cancelled() {
            return Ok(Some(Objection::out_of_time()));
        }
        let verdict = &verdict?;
        let fails = |check: &&Check| check.is_fault() || check.leaves_verdict_open(spec);
        let failures = verdict.checks.iter().filter(fails).collect_vec();
        let Some(first) = failures.iter().min_by_key(|check| !check.is_fault()) else {
            return Ok(None);
        };
        let story = Narrator::new(&engine, verdict, &Footprints::of(spec), 0).tell(first);
        // The story blames the operation for a broken invariant, and the advice may know better.
        let is_unsafe = first.is_fault() && first.subject.kind == Kind::Safety;
        let help = story.help.as_deref().filter(|_| !is_unsafe).and_then(advice::within_reach);
        let story = Story { help, ..story };
        let source = EditableSpec { spec, syntax: &loaded.syntax, libraries: self.libraries };
        let (advice, mend) = match first.is_fault() {
            true => self.advise(&engine, source, first.subject.kind)?,
            false => (advice::ON_UNDECIDED.into(), None),
        };
        let (title, told) = (first.subject.title(spec), (self.assistants.retell)(spec, &story));
        Ok(Some(Objection {
            distance: Distance::Faulty(failures.len()),
            headline: story.headline,
            complaint: format!("The check `{title}` fails: {told}\n{advice}"),
            mend,
        }))
    }

    /// Where the invariant is only too weak, a repair would add a `requires` that nobody wants.
    fn advise(
        &self,
        engine: &Engine,
        source: EditableSpec,
        kind: Kind,
    ) -> Result<(String, Option<Mend>), Fault> {
        let text = source.text();
        let start = source.syntax.sections.iter().find(|(section, _)| *section == Section::Start);
        if let (Kind::Safety, Some((_, heading))) = (kind, start)
            && let conjuncts @ [_, ..] = &(self.assistants.missing_conjuncts)(engine)[..]
        {
            let (before, after) = text.split_at(heading.range().start);
            let edit = format!("add {} to `@invariant`", quoted(conjuncts, " and "));
            let advice = format!("The invariant is too weak to be proved: {edit}.");
            let text = format!("{before}{};\n\n{after}", conjuncts.join(";\n"));
            return Ok((advice, Some(Mend { text, edits: vec![edit] })));
        }
        let usual = advice::on_fault(kind);
        let Some(edits) = (self.assistants.find_edits)(engine, source)? else {
            return Ok((usual.into(), None));
        };
        let text = edit::apply(text, 0..text.len(), &edits);
        let edits = edits.into_iter().map(|edit| edit.summary).collect_vec();
        let advice = format!(
            "{usual}\nThis would make the checks hold, if the description agrees: {}",
            edits.join(", and ")
        );
        Ok((advice, Some(Mend { text, edits })))
    }
}

fn to_errors(loaded: &Loaded) -> Objection {
    let errors = loaded.diagnostics.iter().filter(|it| it.is_error()).take(MOST_ERRORS);
    let headline = errors.clone().next().map_or("the spec is invalid", |error| &error.message);
    let told = errors.map(|error| diagnostic::render(error, &loaded.sources, false)).join("");
    Objection::new(Distance::Invalid, headline, &(told + advice::ON_INVALID))
}
