//! What to say of a check that stayed unknown: which clause is at fault, and what would help.

use itertools::Itertools;

use super::Story;
use super::clauses::{self, Clause, Origin, core};
use crate::prover::engine::{Cause, Effort, Engine, Reason, Search, Unsupported};
use crate::prover::solver::Fault;
use crate::spec::query::{Claim, Query};
use crate::spec::{Expr, ExprKind, Spec};
use crate::text::diagnostic::Label;
use crate::text::source::{FileId, Span};
use crate::verify::check::Check;

/// How many subsets of the clauses may be tried.
const TRIES: usize = 12;
/// How many causes are told, and how many clauses are marked for each.
const MOST: usize = 2;

/// Its name, and its cure.
fn explain(cause: Cause) -> (&'static str, &'static str) {
    match cause {
        Cause::NonlinearArithmetic => {
            ("nonlinear arithmetic", "multiply and divide only by literals, or bound the factors")
        }
        Cause::Recursion => (
            "recursion, which is unfolded but not proved by induction",
            "state the fact with a sum or a quantifier",
        ),
        Cause::MapsAsValues => (
            "a function or a quantifier over whole maps",
            "give the function a body, or state the fact key by key",
        ),
        Cause::AlternatingQuantifiers => (
            "alternating quantifiers",
            "replace an `exists` under a `forall` by a map that names the witness",
        ),
        Cause::QuantifiersOverTypes => (
            "a quantifier over types that relates two values, or uses an entry as a key",
            "state it for the types that the spec uses",
        ),
        Cause::QuantifiersOverNumbers => {
            ("a quantifier over numbers", "index by a declared type, and not by `int`")
        }
        Cause::Sums => (
            "a law of sums that the prover lacks",
            "keep the total in a variable, or state the fact key by key",
        ),
    }
}

/// Such as "the axiom on line 3".
fn place(spec: &Spec, origin: Origin, span: Span) -> String {
    let noun = if origin == Origin::Axiom { "axiom" } else { "clause" };
    let library = (span.file != FileId::default()).then(|| &spec.sources.file(span.file).name);
    let library = library.map(|name| format!(" of {name}")).unwrap_or_default();
    format!("the {noun} on line {}{library}", spec.sources.position(span).0)
}

pub(super) fn tell(engine: &Engine, check: &Check) -> Story {
    let operations = check.subject.operations.iter().map(|&id| &engine.spec.operations[id]);
    let names = operations.clone().map(|operation| &operation.name).join(" and ");
    let headline = format!(
        "could not decide {}{}{names}",
        check.subject.kind,
        if names.is_empty() { "" } else { " of " }
    );
    let labels = operations
        .map(|operation| operation.span)
        .dedup()
        .map(|span| Label { span, message: String::new() })
        .collect();
    let story = Story { headline, labels, ..Story::default() };
    let Some((doubt, open)) = check.doubt().zip(check.open_obligation()) else { return story };
    let mut inquest = Inquest { engine, query: &open.query, story, remedies: Vec::new() };
    inquest.story.notes.push(doubt.reason.to_string());
    match &doubt.reason {
        Reason::Solver(fault @ (Fault::Timeout(_) | Fault::GaveUp | Fault::OutOfMemory)) => {
            inquest.blame(Some(fault))
        }
        Reason::NoSmallModel | Reason::NoReplay(_) => inquest.blame(None),
        Reason::Axioms(axioms) => {
            for axiom in axioms.iter().filter(|axiom| axiom.endangers_proofs) {
                let place = inquest.mark(Origin::Axiom, &axiom.expr, "proofs may rest on this");
                inquest.advise(format!("in {place}, {}", explain(Cause::MapsAsValues).1));
            }
        }
        Reason::Solver(_) => inquest.advise("run `cec doctor` to try the solver"),
        Reason::NoInterleaving => inquest.advise("`cec locks` finds a fix that can be proved"),
        Reason::Statements => inquest.advise("write the effect as a body"),
        Reason::BoogieFailed => inquest.advise("try `--backend z3`, whose proofs go further"),
        Reason::Contradiction => {
            inquest.advise("this is a bug in cec or in a solver; please report it with the spec")
        }
        Reason::Unsupported(Unsupported::TooManyKeys(_)) => {
            inquest.advise("use a map with fewer keys")
        }
        Reason::Unsupported(_) | Reason::UnnamedTypes => {
            inquest.advise("state it for the types that the spec uses")
        }
    }
    let help = (!inquest.remedies.is_empty()).then(|| inquest.remedies.join("; or "));
    Story { help, ..inquest.story }
}

struct Inquest<'a> {
    engine: &'a Engine<'a>,
    query: &'a Query,
    story: Story,
    remedies: Vec<String>,
}

impl Inquest<'_> {
    fn advise(&mut self, remedy: impl Into<String>) {
        self.remedies.push(remedy.into());
    }

    /// Labels a clause, and says where it is.
    fn mark(&mut self, origin: Origin, clause: &Expr, message: &str) -> String {
        if self.story.labels.iter().all(|label| label.span != clause.span) {
            self.story.labels.push(Label { span: clause.span, message: message.into() });
        }
        place(&self.engine.spec, origin, clause.span)
    }

    /// `fault` is the solver's, if it had one.
    fn blame(&mut self, fault: Option<&Fault>) {
        let axioms = self.engine.needed_axioms(self.query);
        let mut clauses = clauses::of(&self.engine.spec, &axioms, self.query);
        clauses.retain(|clause| !clause.claim.expr.span.is_empty());
        if self.blame_lack_of_states(&clauses) {
            return;
        }
        let goal = self.open_goal();
        let place = goal.as_ref().and_then(|goal| self.mark_goal(&goal.expr));
        let causes = self.blame_causes(goal, clauses);
        let has_cause = !causes.is_empty();
        // The solver sees only an approximation of these, however long it looks.
        let is_hidden = |it: &Cause| {
            matches!(it, Cause::Recursion | Cause::MapsAsValues | Cause::QuantifiersOverTypes)
        };
        if fault.is_some() {
            let note =
                "no counterexample was found among small states either, which proves nothing";
            self.story.notes.push(note.into());
        }
        if let Some(place) = place.filter(|_| !has_cause) {
            self.advise(format!("split {place}, or add to the invariant the facts that imply it"));
        }
        match fault {
            Some(Fault::Timeout(_)) if !causes.iter().any(is_hidden) => {
                self.advise("raise `--timeout`")
            }
            Some(Fault::GaveUp) if !has_cause => {
                self.advise("try a newer Z3; `cec doctor` shows the one in use")
            }
            _ if self.remedies.is_empty() => {
                self.advise("write each effect as an equation, such as `m == old(m)[key := value]`")
            }
            _ => {}
        }
    }

    /// If no small state meets the assumptions, neither more time nor another solver finds one.
    fn blame_lack_of_states(&mut self, clauses: &[Clause]) -> bool {
        let is_plain = |clause: &Clause| {
            let is_hard =
                |it: &Expr| matches!(it.kind, ExprKind::Bind { .. } | ExprKind::Call { .. });
            !clause.claim.expr.contains(&is_hard)
        };
        let assumed = clauses.iter().filter(|clause| clause.origin != Origin::Effect).cloned();
        let (plain, suspects): (Vec<Clause>, Vec<Clause>) = assumed.partition(is_plain);
        let has_no_state = |some: &[Clause]| {
            let (engine, query) = clauses::alone(self.engine, self.query, &[&plain, some].concat());
            let search = Search { levels: 3..=3, smallest: false, world: None };
            engine.find(&query, &search).is_none()
        };
        if suspects.is_empty() || !has_no_state(&suspects) {
            return false;
        }
        let few = core(suspects, TRIES, has_no_state);
        let mut places = Vec::new();
        for (at, Clause { origin, claim }) in few.iter().take(2 * MOST).enumerate() {
            let message =
                if at == 0 { "no small model of this was found" } else { "together with this" };
            places.push(self.mark(*origin, &claim.expr, message));
        }
        if !places.is_empty() {
            let note =
                "a counterexample is a finite table, with one value at all but a few numbers";
            self.story.notes.push(note.into());
            let cure = match few.iter().any(|clause| clause.origin == Origin::Axiom) {
                true => ", or give its functions a body",
                false => "",
            };
            let places = places.into_iter().unique().join(" or ");
            self.advise(format!("weaken {places} so that a small table can meet it{cure}"));
        }
        !few.is_empty()
    }

    /// Says where the goal is, if it is a clause that could be put otherwise.
    fn mark_goal(&mut self, goal: &Expr) -> Option<String> {
        if goal.span.is_empty() {
            None
        } else if self.engine.spec.variables.iter().any(|variable| variable.equality == *goal) {
            self.mark(Origin::Assumption, goal, "not proved to end up the same");
            None
        } else {
            Some(self.mark(Origin::Assumption, goal, "neither proved nor refuted"))
        }
    }

    /// The first goal that is not proved alone.
    fn open_goal(&self) -> Option<Claim> {
        let is_open = |goal: &&Claim| {
            let alone = Query { goals: vec![(*goal).clone()], ..self.query.clone() };
            self.query.goals.len() == 1 || !self.engine.ask(&alone, Effort::Quick).is_impossible()
        };
        self.query.goals.iter().find(is_open).cloned()
    }

    /// Marks the clauses that bring in what is hard for a solver, and says what that is.
    fn blame_causes(&mut self, goal: Option<Claim>, mut clauses: Vec<Clause>) -> Vec<Cause> {
        let mut query = self.query.clone();
        if let Some(goal) = goal {
            query.goals = vec![goal.clone()];
            let claim = Claim { expr: goal.expr.negated(), ..goal };
            clauses.extend(
                (!claim.expr.span.is_empty())
                    .then_some(Clause { origin: Origin::Assumption, claim }),
            );
        }
        let exprs = clauses.iter().map(|clause| clause.claim.expr.clone()).collect_vec();
        let causes = self.engine.causes(&query, &exprs);
        let mut told = causes.iter().flatten().copied().sorted().dedup().take(MOST).collect_vec();
        // Sums are seldom at fault where anything else may be.
        if told.len() > 1 {
            told.retain(|&cause| cause != Cause::Sums);
        }
        for &cause in &told {
            let (name, cure) = explain(cause);
            let guilty = clauses.iter().zip(&causes).filter(|(_, own)| own.contains(&cause));
            let guilty = guilty.map(|(it, _)| it).unique_by(|it| it.claim.expr.span).take(MOST);
            let label = name.split(',').next().unwrap_or(name);
            let places = guilty.map(|it| self.mark(it.origin, &it.claim.expr, label)).collect_vec();
            self.advise(format!("in {}, {cure}", places.iter().unique().join(" and ")));
        }
        let names = told.iter().map(|&cause| explain(cause).0).join(", or ");
        self.story.notes.extend((!told.is_empty()).then(|| format!("the likely cause is {names}")));
        told
    }
}
