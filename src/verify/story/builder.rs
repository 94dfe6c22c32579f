//! Builds a story from a model: picks the moments and the entries that matter.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::given::given;
use super::{
    AttemptResult, Contrast, ContrastSides, Counterexample, EffectRole, Highlight, Moment,
    Narrator, StateRole, Story,
};
use crate::prover::engine::Found;
use crate::spec::eval::{Cell, Evaluator};
use crate::spec::history::causal::{CausalAction, Replica};
use crate::spec::history::database::DatabaseAction;
use crate::spec::history::{Call, Entry, History};
use crate::spec::query::{CallId, Claim, Frame, Model, Query, StateId, StateOrigin};
use crate::spec::{Expr, ExprKind, Spec, Value, VariableId, print};
use crate::text::diagnostic::Label;
use crate::text::source::{FileId, Span};
use crate::verify::check::START;
use crate::verify::reach::{self, Reach};

/// The most entries that one moment lists: enough for two records and where they are kept.
pub(super) const MAX_ENTRIES: usize = 12;
/// How many more the start may list.
const MAX_CONTEXT: usize = 40;

pub(super) struct StoryBuilder<'a> {
    pub spec: &'a Spec,
    pub evaluator: Evaluator<'a>,
    pub query: &'a Query,
    pub model: &'a Model,
    pub story: Story,
    /// The entries that the failure turns on, most important first.
    pub focus: Vec<Cell>,
    /// What else of the start the calls have read.
    pub context: Vec<Cell>,
    /// Each with its state, before the entries are chosen.
    moments: Vec<(Moment, Option<StateId>)>,
    /// The index of the moment at which a call is made at its replica.
    made_at: BTreeMap<CallId, usize>,
    contrast: Option<Contrast>,
    /// The clauses that the story is about.
    clauses: Vec<Expr>,
    violated: Option<(Span, Vec<(String, Value)>)>,
}

impl Narrator<'_> {
    /// Lets `outline` pick what to show of a model, and completes the story.
    pub(super) fn build(
        &self,
        query: &Query,
        found: &Found,
        outline: impl FnOnce(&mut StoryBuilder),
    ) -> Story {
        self.build_from(query, found.model(), outline)
    }

    /// The same for a model that something else than the engine has replayed.
    pub(super) fn build_from(
        &self,
        query: &Query,
        model: &Model,
        outline: impl FnOnce(&mut StoryBuilder),
    ) -> Story {
        let spec = &*self.engine.spec;
        self.engine.evaluate(&model.world, |evaluator| {
            let (story, focus, moments, made_at, contrast, clauses, violated) = Default::default();
            let mut builder = StoryBuilder {
                spec,
                evaluator,
                query,
                model,
                story,
                focus,
                context: Vec::new(),
                moments,
                made_at,
                contrast,
                clauses,
                violated,
            };
            outline(&mut builder);
            builder.finish()
        })
    }

    /// How a failure of `query` is reached from `@start`, if the spec has one.
    pub(super) fn reach(&self, query: &Query) -> Option<Reach> {
        let is_wanted = self.engine.spec.start.is_some() && self.depth > 0;
        is_wanted.then(|| reach::history(self.engine, &self.runs, query, self.depth))
    }
}

impl StoryBuilder<'_> {
    pub fn name(&self, call: CallId) -> &str {
        &self.spec.operations[self.query.calls[call]].name
    }

    pub fn show(&self, cell: &Cell) -> String {
        cell.show(self.spec, &self.model.world)
    }

    pub fn state(&mut self, state: StateId, role: StateRole) {
        self.moments.push((Moment::State(role), Some(state)));
    }

    /// Shows the effect that leads to `state`.
    pub fn effect(&mut self, state: StateId, role: EffectRole) {
        if let StateOrigin::After { call, .. } = self.query.states[state] {
            self.moments.push((Moment::Effect(self.call(call), role), Some(state)));
        }
    }

    /// Shows the effect that leads to `state` at a replica. The first time that a call is shown it
    /// is made there, and after that it is delivered.
    pub fn at_replica(&mut self, replica: Replica, state: StateId) {
        if let StateOrigin::After { call, .. } = self.query.states[state] {
            let delivery_of = self.made_at.get(&call).copied();
            self.made_at.entry(call).or_insert(self.moments.len());
            let action = CausalAction { replica, call: self.call(call), delivery_of };
            self.moments.push((Moment::Causal(action), Some(state)));
        }
    }

    pub fn statement_of(&mut self, action: DatabaseAction) {
        self.moments.push((Moment::Statement(action), None));
    }

    /// Shows a call that leads to no state.
    pub fn attempt(&mut self, call: CallId, result: AttemptResult) {
        self.moments.push((Moment::Attempt(self.call(call), result), None));
    }

    fn call(&self, call: CallId) -> Call {
        Call::in_model(self.query, self.model, call)
    }

    pub fn focus_on(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.focus.extend(cells);
    }

    /// Has the story state the constants and open functions of a clause.
    pub fn mention(&mut self, clause: &Expr) {
        self.clauses.push(clause.clone());
    }

    pub fn label(&mut self, span: Span, message: impl Into<String>) {
        if !span.is_empty() && !self.story.labels.iter().any(|label| label.span == span) {
            self.story.labels.push(Label { span, message: message.into() });
        }
    }

    /// Points at the smallest false part of a claim. `when` ends the label, as in "false `when`".
    pub fn blame(&mut self, claim: &Claim, when: &str) {
        let point = self.evaluator.pinpoint(self.query, self.model, claim);
        let value = |value: &Value| print::value(self.spec, &self.model.world, value);
        let mut elements =
            point.bindings.iter().map(|(name, bound)| format!("{name} = {}", value(bound)));
        let elements = elements.join(", ");
        let message =
            format!("false{}{elements}{when}", if elements.is_empty() { "" } else { " for " });
        let trail = point.trail.iter().copied().filter(|span| !span.is_empty()).collect_vec();
        let own = trail
            .iter()
            .rfind(|span| span.file == FileId::default())
            .or(trail.first())
            .copied()
            .unwrap_or(claim.expr.span);
        self.label(own, message);
        if let Some(&innermost) = trail.last() {
            self.label(innermost, "because this is false");
        }
        if let Some(&outermost) = trail.first() {
            self.label(outermost, "by way of this");
        }
        self.violated.get_or_insert((own, point.bindings));
        self.clauses.push(claim.expr.clone());
        self.focus.extend(point.reads);
    }

    /// Points at each `{:origin}` check that would refuse the call in the start state: the call
    /// comes from a replica that is behind.
    pub fn mark_origin_checks(&mut self, call: CallId) {
        let checks = &self.spec.operations[self.query.calls[call]].origin_requires;
        for check in Frame::at(START).with_call(call).claims(checks) {
            if self.evaluator.claim(self.query, self.model, &check) == Ok(false) {
                self.label(check.expr.span, "checked only where the call is made, and false here");
            }
        }
    }

    /// The entries in which two states differ, of those that a failed equality looks at.
    pub fn differing(&mut self, equality: &Claim) -> Vec<Cell> {
        let states = &self.model.states;
        let all =
            self.evaluator.differences(&states[equality.frame.now], &states[equality.frame.old]);
        let reads = self.evaluator.pinpoint(self.query, self.model, equality).reads;
        let (seen, others): (Vec<Cell>, Vec<Cell>) =
            all.into_iter().partition(|cell| reads.contains(cell));
        let variables = equality.expr.variables();
        let cells = if seen.is_empty() {
            others.into_iter().filter(|cell| variables.contains(&cell.variable)).collect()
        } else {
            seen
        };
        self.focus.extend(cells.iter().cloned());
        cells
    }

    pub fn contrast(&mut self, sides: ContrastSides, states: [StateId; 2], cells: &[Cell]) {
        let row = |cell: &Cell| {
            (cell.clone(), states.map(|state| self.evaluator.read(&self.model.states[state], cell)))
        };
        let rows = self.by_crowd(cells).iter().take(MAX_ENTRIES).map(row).collect();
        self.contrast = Some(Contrast { sides, rows });
    }

    /// The distinct cells, with one for each crowd.
    fn by_crowd(&self, cells: &[Cell]) -> Vec<Cell> {
        cells.iter().map(|cell| cell.for_crowd(&self.model.world)).unique().collect()
    }

    /// Points at the clause of a call's effect that writes an entry.
    pub fn blame_effect(&mut self, call: CallId, cell: &Cell, message: &str) {
        if let Some(statement) = self.statement(call, START, cell) {
            return self.label(statement, message);
        }
        let ensures = &self.spec.operations[self.query.calls[call]].ensures;
        let writes = |expr: &&Expr| {
            expr.contains(&|part| matches!(part.kind, ExprKind::Variable(id, crate::spec::Time::Now) if id == cell.variable))
        };
        let span = ensures
            .iter()
            .find(writes)
            .map_or(self.spec.operations[self.query.calls[call]].span, |clause| clause.span);
        self.label(span, message);
    }

    /// The entries that an effect changes, apart from those that `@equals` does not look at.
    pub fn changes(&self, state: StateId) -> Vec<Cell> {
        let StateOrigin::After { from, .. } = self.query.states[state] else { return Vec::new() };
        let changed =
            self.evaluator.differences(&self.model.states[from], &self.model.states[state]);
        let compared = |variable: VariableId| {
            let claim = Claim {
                expr: self.spec.variables[variable].equality.clone(),
                frame: Frame::at(state),
            };
            self.evaluator.reads(self.query, self.model, &claim)
        };
        let is_unnamed_field = |cell: &Cell| cell.path.iter().any(|(types, _)| !types.is_empty());
        let fields =
            changed.iter().filter(|cell| is_unnamed_field(cell)).map(|cell| cell.variable).dedup();
        let visible: BTreeSet<Cell> = fields.flat_map(compared).collect();
        let has_visible = |cell: &Cell| visible.iter().any(|other| other.variable == cell.variable);
        changed
            .into_iter()
            .filter(|cell| {
                !is_unnamed_field(cell)
                    || !has_visible(cell)
                    || visible.contains(cell)
                    || self.focus.contains(cell)
            })
            .collect()
    }

    fn leaves_as_it_is(&self, state: StateId) -> bool {
        let states = &self.model.states;
        matches!(self.query.states[state], StateOrigin::After { from, .. }
            if self.evaluator.differences(&states[from], &states[state]).is_empty())
    }

    /// The moments, each with the entries that it shows.
    fn history(&self) -> History<Highlight> {
        let changes = self.moments.iter().map(|(_, state)| state.map(|state| self.changes(state)));
        let changes = changes.map(|cells| self.by_crowd(&cells.unwrap_or_default())).collect_vec();
        let focus = self.by_crowd(&self.focus);
        let focus = focus.iter().take(MAX_ENTRIES).collect_vec();
        // With little else to show, what the calls write is worth showing too.
        let written = changes.iter().flatten().filter(|cell| !focus.contains(cell)).unique();
        let written = written.take(3usize.saturating_sub(focus.len()));
        let shown = focus.iter().copied().chain(written).sorted().cloned();
        let shown = Cell::innermost(shown);

        let mut history = History::new(self.model.world.clone(), self.model.states[START].clone());
        for ((moment, id), changed) in self.moments.iter().zip(&changes) {
            let mut highlight =
                Highlight { moment: moment.clone(), entries: Vec::new(), changes_nothing: false };
            let Some(id) = *id else {
                history.push(highlight, None);
                continue;
            };
            let mut cells = shown.clone();
            if moment.call().is_some() {
                highlight.changes_nothing = self.leaves_as_it_is(id);
                cells.retain(|cell| changed.iter().any(|it| it.overlaps(cell)));
                if cells.is_empty() {
                    cells.extend(changed.first().cloned());
                }
            } else if id == START {
                let context = self.by_crowd(&self.context).into_iter().take(MAX_CONTEXT);
                cells = Cell::innermost(cells.into_iter().chain(context).sorted());
            } else {
                cells.retain(|cell| focus.iter().any(|it| it.covers(cell)));
            }
            let state = &self.model.states[id];
            let entries = cells.iter().map(|cell| Entry::read(&self.evaluator, state, cell));
            highlight.entries = entries.dedup_by(|one, other| one.cell == other.cell).collect();
            history.push(highlight, Some(state.clone()));
        }
        history
    }

    fn finish(mut self) -> Story {
        let name = self.clauses.iter().rev().find_map(|it| self.spec.invariant_name(it.span));
        if let Some(name) = name {
            self.story.headline += &format!(": {name}");
        }
        let history = self.history();
        let (violated, bindings) = self.violated.unzip();
        let counterexample = Counterexample {
            query: self.query.clone(),
            model: self.model.clone(),
            given: given(self.spec, self.query, self.model, &self.clauses),
            history,
            contrast: self.contrast,
            interleaving: None,
            violated,
            invariant_name: name.map(String::from),
            bindings: bindings.unwrap_or_default(),
        };
        Story { counterexample: Some(counterexample), ..self.story }
    }
}
