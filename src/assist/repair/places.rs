//! The places that a fault points at, and the search in each.

use itertools::Itertools;

use super::activity::{Activity, ActivityProfile};
use super::purpose::{Harm, Purpose};
use super::search::{Findings, GRAVE, MOST_REJECTED, Ruling, search};
use super::{RepairOptions, guesses, rank};
use crate::assist::variants::usefulness::still_acts;
use crate::assist::variants::{Edit, EditableSpec, Mutator, VariantChecker, Variants, edit};
use crate::language::syntax::tree::{self, DeclarationKind};
use crate::prover::engine::{Effort, Engine};
use crate::spec::{Expr, Function, OperationId, Outcome, Spec};
use crate::verify::check::{
    self, Check, Checker, Failure, Kind, OPERATION_KINDS, Part, Results, Status,
};

/// The penalty for a loss in simulated runs that may be chance.
const CAUTION: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditSite {
    Axioms,
    Equals,
    Invariant,
    Start,
    Operation(OperationId),
}

/// Where an edit could remove a fault, the invariant aside.
pub fn blamed_for(fault: &Check, spec: &Spec) -> Vec<EditSite> {
    let part = fault.failure().map(|failure| failure.obligation.part);
    match (fault.subject.kind, fault.subject.example, part) {
        (Kind::Axioms, ..) => vec![EditSite::Axioms],
        (Kind::Start, ..) => vec![EditSite::Start],
        (_, _, Some(Part::PreconditionAgrees(id) | Part::EffectAgrees(id))) => {
            vec![EditSite::Equals, EditSite::Operation(id)]
        }
        (Kind::Equals, ..) => vec![EditSite::Equals],
        (_, Some(_), Some(Part::Exists)) => Vec::new(),
        (_, Some(example), _) => {
            let called = spec.examples[example].calls.iter().rev().map(|(id, _)| *id);
            called.unique().map(EditSite::Operation).collect()
        }
        _ => fault.subject.operations.iter().copied().map(EditSite::Operation).collect(),
    }
}

/// One fault of a spec in which earlier faults are mended already.
pub struct RepairTask<'a, 'p> {
    /// The spec as its author wrote it, to which all edits refer.
    pub source: EditableSpec<'a>,
    pub settled: &'a [Edit],
    /// Of the spec with the settled edits.
    pub engine: &'a Engine<'p>,
    pub verdict: &'a Results,
    pub fault: &'a Check,
    pub options: &'a RepairOptions,
    pub activity: &'a ActivityProfile,
}

impl<'p> RepairTask<'_, 'p> {
    pub fn mends(&self, place: EditSite) -> Findings<Engine<'p>> {
        match place {
            EditSite::Operation(id) if self.fault.subject.kind != Kind::Equals => {
                let (found, had_doubts) = self.in_operation(id, Effort::Moderate);
                if found.mends.is_empty() && had_doubts && !found.is_partial {
                    self.in_operation(id, Effort::Full).0
                } else {
                    found
                }
            }
            _ => self.in_whole_text(place),
        }
    }

    /// Also says whether a variant was lost to an undecided check.
    fn in_operation(&self, id: OperationId, effort: Effort) -> (Findings<Engine<'p>>, bool) {
        let spec = &self.engine.spec;
        let is_due = |check: &&Check| {
            let Some(example) = check.subject.example else {
                return check.subject.operations == [id];
            };
            let mut called = spec.examples[example].calls.iter().map(|(called, _)| *called);
            let is_ours = check.subject == self.fault.subject || called.clone().all_equal();
            called.contains(&id) && (is_ours || check.status() == Status::Proved)
        };
        let due = self.verdict.checks.iter().filter(is_due).sorted_by_key(|it| !it.is_fault());
        let mut checker = VariantChecker::new(
            self.engine,
            id,
            due.clone().map(|it| it.subject.clone()).collect(),
            effort,
        );
        due.clone().for_each(|check| checker.learn(spec, check));

        let faults = due.filter(|check| check.is_fault()).collect_vec();
        let fails = |kind| faults.iter().any(|check| check.subject.kind == kind);
        // No precondition says which of two outcomes was meant.
        let is_open = fails(Kind::Completeness);
        let is_suspect = |edit: &Edit| !(is_open && edit.is_to_precondition);
        let variants = Variants::of(self.source, id);
        let broken = faults.iter().filter(|check| check.subject.kind != Kind::Completeness);
        let broken = broken.flat_map(|check| self.broken_goals(check)).collect_vec();
        let demands = guesses::demands(&variants.vocabulary);
        let edits = guesses::edits(&variants, &broken, &demands);
        // An example says what the operation is for, better than any guess.
        let is_guessed = !fails(Kind::Example) && !self.options.strategy.stops_at_first;
        let purpose = is_guessed.then(|| Purpose::of(self.engine, id, demands));
        let mut harmful = 0;
        let mut found = search(edits, self.options.strategy, is_suspect, |edits| {
            if checker.has_given_up() || self.engine.cancel.is_cancelled() {
                return Ruling::GiveUp;
            }
            let Some(edited) = variants.edited(edits) else { return Ruling::Invalid };
            let does_harm = |purpose: &Purpose| purpose.plain_harm(&edited).is_some();
            if harmful >= MOST_REJECTED && purpose.as_ref().is_some_and(does_harm) {
                return Ruling::Fails;
            }
            let admitted = checker.admit(edited).filter(|_| variants.as_read(edits).is_some());
            let Some(engine) = admitted else { return Ruling::Fails };
            let ruling = self.rule(engine, id, effort, purpose.as_ref().map(|it| (it, edits)));
            harmful += usize::from(matches!(ruling, Ruling::Harms(_)));
            ruling
        });
        found.mends = rank::distinct_in_order(found.mends, id, &spec.operations[id]);
        (found, checker.has_doubts())
    }

    /// The goals of a check that are false in its counterexample.
    fn broken_goals(&self, check: &Check) -> Vec<Expr> {
        let Some(Failure { obligation, found: Some(found) }) = check.failure() else {
            return Vec::new();
        };
        let (query, model) = (&obligation.query, found.model());
        self.engine.evaluate(&model.world, |evaluator| {
            let goals = query.goals.iter();
            let broken = goals.filter(|goal| evaluator.claim(query, model, goal) != Ok(true));
            broken.map(|goal| goal.expr.clone()).collect()
        })
    }

    /// Of a variant that passes its checks.
    fn rule(
        &self,
        engine: Engine<'p>,
        id: OperationId,
        effort: Effort,
        purpose: Option<(&Purpose, &[&Edit])>,
    ) -> Ruling<Engine<'p>> {
        let before = &self.source.spec.operations[id];
        if !still_acts(&engine, id, before, effort) {
            return Ruling::Fails;
        }
        if self.options.strategy.stops_at_first {
            return Ruling::Works(0, engine);
        }
        let drift = match purpose.map_or(Ok(0), |(purpose, edits)| purpose.judge(&engine, edits)) {
            Ok(drift) => drift,
            Err(harm) => return Ruling::Harms(harm),
        };
        let (losses, variant) = (self.activity.lost_in(&engine), &engine.spec.operations[id]);
        let is_needed = |it: &&Activity| {
            purpose.is_some_and(|(purpose, _)| purpose.needs(**it, &losses, variant))
        };
        if let Some(&activity) = losses.iter().find(is_needed) {
            return Ruling::Harms(Harm::Stops(activity));
        }
        let example = self.fault.subject.example.map(|at| &self.source.spec.examples[at]);
        let is_to_refuse = example.is_some_and(|it| matches!(it.outcome, Outcome::Refused));
        let change = rank::strictness(&engine, id, before, is_to_refuse);
        let lost = if purpose.is_some() {
            CAUTION * losses.len().min(1) as u32
        } else {
            GRAVE * losses.len() as u32
        };
        let penalty = rank::oddness(&engine, id) + change + drift + lost;
        // Once the time is up, harm goes unseen.
        if engine.cancel.is_cancelled() { Ruling::GiveUp } else { Ruling::Works(penalty, engine) }
    }

    /// An edit here can change any check, so each is judged on the whole spec.
    fn in_whole_text(&self, place: EditSite) -> Findings<Engine<'p>> {
        let text = self.source.text();
        let judge = |edits: &[&Edit]| {
            let edits = self.settled.iter().chain(edits.iter().copied());
            let Some(spec) = self.source.load(&edit::apply(text, 0..text.len(), edits)) else {
                return Ruling::Invalid;
            };
            let engine = self.engine.for_spec(spec);
            match (Checker::new(&engine, Effort::Full).check(&self.fault.subject).status(), place) {
                (Status::Unknown, _) => Ruling::GiveUp,
                (Status::Refuted, _) => Ruling::Fails,
                _ if !self.leaves_all_else(&engine) => Ruling::Fails,
                (_, EditSite::Operation(id)) => self.rule(engine, id, Effort::Full, None),
                (_, EditSite::Axioms) if !all_still_act(&engine) => Ruling::Fails,
                _ => Ruling::Works(0, engine),
            }
        };
        let mut found = search(self.edits_in(place), self.options.strategy, |_| true, judge);
        found.mends.truncate(rank::MOST_KEPT);
        found
    }

    /// Whether the fault is gone, and no other is new.
    fn leaves_all_else(&self, engine: &Engine) -> bool {
        let Ok(verdict) = check::run_without_pairs(engine, &check::Options::default()) else {
            return false;
        };
        let was_there = |check: &Check| {
            self.verdict.checks.iter().any(|it| it.is_fault() && it.subject == check.subject)
        };
        // Under contradictory axioms, the faults of operations could not show.
        let was_hidden = |check: &Check| {
            self.fault.subject.kind == Kind::Axioms && OPERATION_KINDS.contains(&check.subject.kind)
        };
        let mut faults = verdict.checks.iter().filter(|check| check.is_fault());
        faults.all(|it| it.subject != self.fault.subject && (was_there(it) || was_hidden(it)))
    }

    fn edits_in(&self, place: EditSite) -> Vec<Edit> {
        let EditableSpec { spec, syntax, .. } = self.source;
        let written: Vec<&tree::Expr> = match place {
            EditSite::Operation(id) => {
                let variants = Variants::of(self.source, id);
                return guesses::edits(&variants, &[], &guesses::demands(&variants.vocabulary));
            }
            EditSite::Axioms => (syntax.init.iter())
                .flat_map(|declaration| match &declaration.kind {
                    DeclarationKind::Axiom(axiom) if !defines_function(spec, axiom) => vec![axiom],
                    DeclarationKind::Constants { bindings, .. } => {
                        bindings.iter().flat_map(|it| &it.condition).map(|it| &it.1).collect()
                    }
                    _ => Vec::new(),
                })
                .collect(),
            EditSite::Equals => syntax.equals.iter().map(|equals| &equals.body).collect(),
            EditSite::Invariant => syntax.invariant.iter().collect(),
            EditSite::Start => syntax.start.iter().collect(),
        };
        let typed = spec.axioms.iter().chain(&spec.invariant).chain(spec.start.iter().flatten());
        let mut mutator = Mutator::new(spec, &[], typed);
        written.into_iter().flat_map(|expr| mutator.edits_of(expr, false)).collect()
    }
}

/// Such an axiom is the function's body, and the invariant may rest on it.
fn defines_function(spec: &Spec, axiom: &tree::Expr) -> bool {
    let mut bodies = spec.functions.iter().filter_map(Function::body);
    bodies.any(|body| {
        body.span.file == axiom.span.file && axiom.span.range().contains(&body.span.range().start)
    })
}

fn all_still_act(engine: &Engine) -> bool {
    let mut operations = engine.spec.operations.iter_enumerated();
    operations.all(|(id, operation)| still_acts(engine, id, operation, Effort::Full))
}
