//! One spec from its text to all that is to be said of it. Every report is drawn from an [`Analysis`].

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::language::coordination::{self, Files};
use crate::language::load::Loaded;
use crate::language::syntax::splice::{self, Splice};
use crate::language::syntax::tree::SpecFile;
use crate::prover::engine::{Engine, Prover};
use crate::prover::solver::{Cancel, Fault};
use crate::spec::coordination::{Coordination, Waiver};
use crate::spec::{OperationId, Spec};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Sources;
use crate::verify::check::{self, Check, Conclusion, Footprints, Kind, Pair, Status, Verdict};
use crate::verify::examples;
use crate::verify::locks::{self, Advice, Alternative, Breadth, Grain, Wishes};
use crate::verify::stores::database;
use crate::verify::story::{Narrator, Story, notes};

/// How many stories a reader gets without asking for more.
const FIRST_FEW: usize = 8;
pub const DEFAULT_DEPTH: usize = 4;

/// Which failed checks get a story.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stories {
    /// The first few, one for each pair.
    #[default]
    Few,
    /// One for each pair, however many.
    EachPair,
    /// One for each check.
    EachCheck,
    /// Those of faults and undecided checks, and none of conflicts.
    NoConflicts,
}

#[derive(Clone, Default)]
pub struct Request<'a> {
    pub coordination: Files,
    pub options: check::Options<'a>,
    pub stories: Stories,
    /// If not empty, only the stories of this operation or of this pair are told.
    pub only: Vec<String>,
    /// How many calls from `@start` to look for a way to each failure.
    pub depth: usize,
    /// Whether to write each counterexample as an entry of `@examples` too.
    pub as_examples: bool,
    pub locks: Option<LockRequest>,
    pub cancel: Cancel,
}

#[derive(Clone, Default)]
pub struct LockRequest {
    pub hot: Vec<String>,
    pub grain: Grain,
    pub breadth: Breadth,
    /// Whether a report is to give more than the plan in full.
    pub tells_all: bool,
}

#[derive(Clone, Debug)]
pub struct Analysis {
    pub sources: Sources,
    pub syntax: SpecFile,
    pub diagnostics: Vec<Diagnostic>,
    pub conclusion: Conclusion,
    /// `None` exactly if the spec is invalid.
    pub checked: Option<Checked>,
    /// How long each stage took.
    pub stages: Vec<(&'static str, Duration)>,
}

#[derive(Clone, Debug)]
pub struct Checked {
    /// Under the coordination that was given.
    pub spec: Arc<Spec>,
    pub verdict: Verdict,
    /// Faults, then conflicts, undecided checks and waived conflicts.
    pub findings: Vec<Finding>,
    /// How many more there would be with [`Stories::EachPair`].
    pub untold: usize,
    pub waivers: Vec<Waiver>,
    pub advice: Option<Advice>,
    /// See [`LockRequest::tells_all`].
    pub tells_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindingKind {
    Fault,
    Conflict,
    Unknown,
    Waived,
    /// Undecided, and the verdict stands without it.
    Warning,
}

/// A check that was not proved, with its story.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its index in the verdict.
    pub check: usize,
    pub severity: FindingKind,
    pub story: Story,
    /// For a conflict, the best restriction that would remove it, if there is one.
    pub remedy: Option<Alternative>,
    pub example: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Interruption {
    #[error(transparent)]
    Solver(#[from] Fault),
    #[error("there is no operation `{name}`{}", near.as_ref().map(|near| format!("; did you mean `{near}`?")).unwrap_or_default())]
    NoSuchOperation { name: String, near: Option<String> },
}

impl Checked {
    pub fn check(&self, finding: &Finding) -> &Check {
        &self.verdict.checks[finding.check]
    }

    /// Whether a conflict is accepted whole.
    pub fn is_waived(&self, pair: Pair) -> bool {
        self.verdict.is_waived(pair, &self.waivers)
    }

    /// What the spec comes to under the proposed locks.
    pub fn conclusion_with_locks(&self) -> Option<Conclusion> {
        self.advice.as_ref().map(|advice| advice.proof.conclusion(&self.waivers))
    }
}

impl Analysis {
    /// The analysis of a text with errors.
    pub fn invalid(loaded: Loaded) -> Analysis {
        let Loaded { sources, syntax, diagnostics, .. } = loaded;
        Analysis {
            sources,
            syntax,
            diagnostics,
            conclusion: Conclusion::Invalid,
            checked: None,
            stages: Vec::new(),
        }
    }

    /// The changes that put the proposed coordination into the spec's text, if it is proved.
    pub fn proposed_changes(&self) -> Option<Vec<Splice>> {
        let checked = self.checked.as_ref()?;
        let advice = checked
            .advice
            .as_ref()
            .filter(|_| checked.conclusion_with_locks() >= Some(Conclusion::Waived))?;
        let locks = coordination::acquires::splices(&checked.spec, &self.syntax, &advice.model);
        Some(
            [coordination::store::splices(&checked.spec, &self.syntax, &advice.fixes), locks]
                .concat(),
        )
    }

    /// The spec's text, before and after those changes.
    pub fn proposed_text(&self) -> Option<[String; 2]> {
        let text = &self.sources.file(Default::default()).text;
        Some([text.clone(), splice::apply(text, 0..text.len(), &self.proposed_changes()?)])
    }

    /// What messages call the spec.
    pub fn name(&self) -> &str {
        &self.sources.file(Default::default()).name
    }
}

fn operations_named(spec: &Spec, names: &[String]) -> Result<Vec<OperationId>, Interruption> {
    let missing = |name: &String| {
        let near = crate::language::typing::nearest(
            name,
            spec.operations.iter().map(|operation| operation.name.as_str()),
        );
        Interruption::NoSuchOperation { name: name.clone(), near: near.map(String::from) }
    };
    names.iter().map(|name| spec.operation_named(name).ok_or_else(|| missing(name))).collect()
}

pub fn analyse(
    prover: &Prover,
    mut loaded: Loaded,
    request: &Request,
) -> Result<Analysis, Interruption> {
    let (mut stages, mut started) = (Vec::new(), Instant::now());
    let mut stage = |name: &'static str| {
        stages.push((name, std::mem::replace(&mut started, Instant::now()).elapsed()))
    };
    let coordination = coordination::read(&mut loaded, &request.coordination);
    let Some(spec) = &loaded.spec else { return Ok(Analysis::invalid(loaded)) };
    let only = operations_named(spec, &request.only)?;
    let hot = request.locks.as_ref().map(|locks| operations_named(spec, &locks.hot)).transpose()?;
    let mut engine = Engine::new(prover, coordination.applied_to(spec));
    engine.cancel = request.cancel.clone();

    let verdict = check::run(&engine, &request.options)?;
    stage("checks");
    let conclusion = verdict.conclusion(&coordination.waivers);
    let (findings, untold) = findings(&engine, &verdict, &coordination, &only, request);
    stage("stories");
    loaded.diagnostics.extend(notes::undecided_axioms(&engine.spec, &verdict));
    if conclusion != Conclusion::Faulty {
        loaded.diagnostics.extend(notes::notes(&engine));
        loaded.diagnostics.extend(database::notes::warnings(&engine.spec));
        loaded.diagnostics.extend(locks::audit::audit(&engine, &verdict, &coordination));
        loaded.diagnostics.extend(locks::deadlock::warnings(&engine, &coordination.locks));
        stage("notes");
    }
    let advice = request
        .locks
        .as_ref()
        .zip(hot)
        .map(|(&LockRequest { grain, breadth, .. }, hot)| {
            locks::advise(&engine, &verdict, &coordination, &Wishes { hot, grain, breadth })
        })
        .transpose()?;
    advice.iter().for_each(|_| stage("locks"));
    let checked = Checked {
        spec: engine.spec.clone(),
        verdict,
        findings,
        untold,
        waivers: coordination.waivers,
        advice,
        tells_all: request.locks.as_ref().is_some_and(|it| it.tells_all),
    };
    Ok(Analysis {
        sources: loaded.sources,
        syntax: loaded.syntax,
        diagnostics: loaded.diagnostics,
        conclusion,
        checked: Some(checked),
        stages,
    })
}

fn severity(spec: &Spec, check: &Check, coordination: &Coordination) -> Option<FindingKind> {
    match (check.status(), check.subject.conflict()) {
        (Status::Proved, _) => None,
        (Status::Unknown, _) if check.leaves_verdict_open(spec) => Some(FindingKind::Unknown),
        _ if check.subject.kind == Kind::Opposition => None,
        // Each has a warning of its own.
        _ if !check.undecided_axioms().is_empty() => None,
        (Status::Unknown, _) => Some(FindingKind::Warning),
        (Status::Refuted, _) if check.subject.waiver(&coordination.waivers).is_some() => {
            Some(FindingKind::Waived)
        }
        (Status::Refuted, Some(_)) => Some(FindingKind::Conflict),
        (Status::Refuted, None) => Some(FindingKind::Fault),
    }
}

/// The findings that the request asks for, and how many it leaves untold.
fn findings(
    engine: &Engine,
    verdict: &Verdict,
    coordination: &Coordination,
    only: &[OperationId],
    request: &Request,
) -> (Vec<Finding>, usize) {
    let spec = &*engine.spec;
    let is_wanted = |check: &Check| match only {
        [one] => check.subject.operations.contains(one),
        [_, _] => check.subject.operations.iter().sorted().eq(only.iter().sorted()),
        _ => true,
    };
    let failed = verdict.checks.iter().enumerate().filter(|(_, check)| is_wanted(check));
    let mut chosen = failed
        .filter_map(|(at, check)| Some((severity(spec, check, coordination)?, at)))
        .sorted()
        .collect_vec();
    let subject = |at: usize| &verdict.checks[at].subject;
    // Contradictory axioms make every operation absurd.
    if request.stories != Stories::EachCheck
        && chosen.first().is_some_and(|&(severity, at)| {
            severity == FindingKind::Fault && subject(at).kind == Kind::Axioms
        })
    {
        chosen.truncate(1);
    }
    if request.stories != Stories::EachCheck {
        chosen.dedup_by(|(a, later), (b, earlier)| {
            a == b
                && subject(*later).conflict().is_some()
                && subject(*later).conflict() == subject(*earlier).conflict()
        });
    }
    if request.stories == Stories::NoConflicts {
        chosen.retain(|(severity, _)| *severity != FindingKind::Conflict);
    }
    let all = chosen.len();
    if matches!(request.stories, Stories::Few | Stories::NoConflicts) {
        // Faults often cause conflicts of their own, so they are mended first.
        let is_faulty = chosen.first().is_some_and(|(severity, _)| *severity == FindingKind::Fault);
        chosen.retain(|(severity, _)| !is_faulty || *severity == FindingKind::Fault);
        chosen.truncate(FIRST_FEW);
    }
    let footprints = Footprints::of(spec);
    let narrator = Narrator::new(engine, verdict, &footprints, request.depth);
    let told = engine.map(&chosen, |&(severity, check)| {
        let story = narrator.tell(&verdict.checks[check]);
        let needs_remedy = severity == FindingKind::Conflict
            && request.stories != Stories::EachCheck
            && !spec.store.is_database();
        let pair = subject(check).conflict().filter(|_| needs_remedy);
        let remedy = pair.and_then(|pair| locks::remedy(engine, &footprints, verdict, pair));
        let shown = story
            .counterexample
            .as_ref()
            .filter(|it| request.as_examples && it.interleaving.is_none());
        let example = shown
            .and_then(|shown| examples::from_counterexample(engine, &shown.query, &shown.model));
        Finding { check, severity, story, remedy, example }
    });
    (told, all - chosen.len())
}
