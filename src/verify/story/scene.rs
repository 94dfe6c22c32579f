//! Builds a story from a model: picks the entries that matter and puts them into words.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Contrast, Evidence, Lane, Narrator, Step, Story};
use crate::prover::engine::Found;
use crate::spec::eval::{Cell, Evaluator};
use crate::spec::query::{CallId, Claim, Frame, Model, Query, StateId, StateOrigin};
use crate::spec::{Definition, Expr, ExprKind, Role, Spec, Type, Value, print};
use crate::text::diagnostic::Label;
use crate::text::source::{FileId, Span};
use crate::verify::check::START;
use crate::verify::reach::{self, History, Reach};

/// The most entries that one step lists: enough for two records and where they are kept.
const MAX_ENTRIES: usize = 12;

pub(super) struct Scene<'a> {
    pub spec: &'a Spec,
    pub evaluator: Evaluator<'a>,
    pub query: &'a Query,
    pub model: &'a Model,
    pub story: Story,
    /// The entries that the failure turns on, most important first.
    focus: Vec<Cell>,
    /// Each step with its state, before the entries are chosen.
    steps: Vec<(Step, Option<StateId>)>,
    /// The clauses that the story is about.
    clauses: Vec<Expr>,
    violated: Option<(Span, Vec<(String, String)>)>,
}

impl Narrator<'_> {
    /// Lets `direct` set up a scene over a model, and completes its story.
    pub(super) fn stage(
        &self,
        query: &Query,
        found: &Found,
        direct: impl FnOnce(&mut Scene),
    ) -> Story {
        let (spec, model) = (&*self.engine.spec, found.model());
        self.engine.evaluate(&model.world, |evaluator| {
            let (story, focus, steps, clauses, violated) = Default::default();
            let mut scene =
                Scene { spec, evaluator, query, model, story, focus, steps, clauses, violated };
            direct(&mut scene);
            scene.finish()
        })
    }

    /// Says how a failure of `query` is reached from `@start`, if the spec has one.
    pub(super) fn add_history(&self, story: &mut Story, query: &Query) {
        let spec = &*self.engine.spec;
        if spec.start.is_none() || self.depth == 0 {
            return;
        }
        story.notes.extend(match reach::history(self.engine, query, self.depth) {
            Reach::Found(history) => Some(format!("reachable from `@start`: {}", retell(spec, &history))),
            Reach::NotWithin(depth) => Some(format!(
                "not reachable from `@start` within {depth} call{} made in turn; if it never is, the invariant is too weak, and `cec mine` may find what it lacks",
                if depth == 1 { "" } else { "s" }
            )),
            Reach::Undecided => None,
        });
    }
}

/// The calls in the order in which they are made, and then those that come from a stale replica.
fn retell(spec: &Spec, history: &History) -> String {
    let History { query, found, prefix, seen } = history;
    let call = |call: CallId| as_written(spec, query, found.model(), call);
    let (current, stale): (Vec<CallId>, Vec<CallId>) =
        (0..seen.len()).partition(|&own| seen[own] == prefix.len());
    let last = (!current.is_empty()).then(|| current.into_iter().map(call).join(" alongside "));
    let in_turn = prefix.iter().copied().map(call).chain(last).join(", then ");
    let late = stale.into_iter().map(|own| {
        let known = match seen[own] {
            0 => "none of these calls".into(),
            1 => "only the first call".into(),
            count => format!("only the first {count} calls"),
        };
        format!("{} arrives late, from a stale replica that had seen {known}", call(own))
    });
    std::iter::once(in_turn).chain(late).join("; ")
}

/// Such as `withdraw(Client1, 1)`.
fn as_written(spec: &Spec, query: &Query, model: &Model, call: CallId) -> String {
    let operation = &spec.operations[query.calls[call]];
    let declared = model.arguments[call].iter().take(operation.declared_params().len());
    let arguments = declared.map(|value| print::value(spec, &model.world, value)).join(", ");
    format!("{}({arguments})", operation.name)
}

/// A call with the values that it has read.
fn call_text(spec: &Spec, query: &Query, model: &Model, call: CallId) -> String {
    let params = spec.operations[query.calls[call]].params.iter().zip(&model.arguments[call]);
    let read = params
        .filter(|(param, _)| matches!(param.role, Role::Read(_)))
        .map(|(param, value)| {
            format!("{} = {}", param.name, print::value(spec, &model.world, value))
        })
        .join(", ");
    let with = if read.is_empty() { "" } else { " with " };
    format!("{}{with}{read}", as_written(spec, query, model, call))
}

impl Scene<'_> {
    pub fn name(&self, call: CallId) -> &str {
        &self.spec.operations[self.query.calls[call]].name
    }

    pub fn value(&self, state: StateId, cell: &Cell) -> String {
        print::value(
            self.spec,
            &self.model.world,
            &self.evaluator.read(&self.model.states[state], cell),
        )
    }

    pub fn show(&self, cell: &Cell) -> String {
        cell.show(self.spec, &self.model.world)
    }

    /// Adds a step that shows a state, and the call that leads to it if `shows_call`.
    pub fn step(&mut self, lane: Lane, label: &str, state: StateId, shows_call: bool) {
        let call = match self.query.states[state] {
            StateOrigin::After { call, .. } if shows_call => {
                Some(call_text(self.spec, self.query, self.model, call))
            }
            _ => None,
        };
        self.steps
            .push((Step { lane, label: label.into(), call, entries: Vec::new() }, Some(state)));
    }

    /// Adds a step for a call that leads to no state.
    pub fn attempt(&mut self, label: &str, call: CallId, outcome: &str) {
        let call = Some(call_text(self.spec, self.query, self.model, call));
        self.steps.push((
            Step {
                lane: Lane::Everywhere,
                label: label.into(),
                call,
                entries: vec![outcome.into()],
            },
            None,
        ));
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
        let bindings =
            point.bindings.iter().map(|(name, bound)| (name.clone(), value(bound))).collect_vec();
        let elements = bindings.iter().map(|(name, value)| format!("{name} = {value}")).join(", ");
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
        self.violated.get_or_insert((own, bindings));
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

    pub fn contrast(&mut self, titles: [&str; 2], states: [StateId; 2], cells: &[Cell]) {
        let row = |cell: &Cell| {
            [self.show(cell), self.value(states[0], cell), self.value(states[1], cell)]
        };
        self.story.contrast = Some(Contrast {
            titles: titles.map(String::from),
            rows: cells.iter().take(MAX_ENTRIES).map(row).collect(),
        });
    }

    /// Points at the clause of a call's effect that writes an entry.
    pub fn blame_effect(&mut self, call: CallId, cell: &Cell, message: &str) {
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

    /// The entries that a step changes, apart from those that `@equals` does not look at.
    fn changes(&self, state: StateId) -> Vec<Cell> {
        let StateOrigin::After { from, .. } = self.query.states[state] else { return Vec::new() };
        let changed =
            self.evaluator.differences(&self.model.states[from], &self.model.states[state]);
        let compared = |variable: usize| {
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

    fn finish(mut self) -> Story {
        let changes = self
            .steps
            .iter()
            .map(|(_, state)| state.map(|state| self.changes(state)).unwrap_or_default())
            .collect_vec();
        let focus = self.focus.iter().unique().take(MAX_ENTRIES).cloned().collect_vec();
        // With little else to show, what the calls write is worth showing too.
        let written = changes
            .iter()
            .flatten()
            .filter(|cell| !focus.contains(cell))
            .unique()
            .take(3usize.saturating_sub(focus.len()));
        let shown = focus.iter().chain(written).sorted().collect_vec();
        for ((mut step, state), changed) in
            std::mem::take(&mut self.steps).into_iter().zip(&changes)
        {
            if let Some(state) = state {
                let is_whole = step.call.is_none();
                let cells = shown.iter().filter(|cell| {
                    if state == START {
                        true
                    } else if is_whole {
                        focus.contains(cell)
                    } else {
                        changed.contains(cell)
                    }
                });
                let entry =
                    |cell: &Cell| format!("{} = {}", self.show(cell), self.value(state, cell));
                step.entries = cells.copied().map(entry).collect();
                if !is_whole && self.leaves_as_it_is(state) {
                    step.entries.push("no change".into());
                } else if !is_whole && step.entries.is_empty() {
                    step.entries.extend(changed.first().map(entry));
                }
            }
            self.story.steps.push(step);
        }
        let (violated, bindings) = self.violated.clone().unzip();
        let evidence = Evidence {
            query: self.query.clone(),
            model: self.model.clone(),
            violated,
            bindings: bindings.unwrap_or_default(),
        };
        Story { given: self.given(), evidence: Some(evidence), ..self.story }
    }

    /// The constants and open functions that the calls and the blamed clauses mention.
    fn given(&self) -> Vec<String> {
        let (spec, world) = (self.spec, &self.model.world);
        let operations = self.query.calls.iter().map(|&id| &spec.operations[id]);
        let mut open = operations
            .flat_map(|op| op.requires.iter().chain(&op.ensures))
            .chain(&self.clauses)
            .collect_vec();
        let (mut constants, mut functions) = (BTreeSet::new(), BTreeSet::new());
        while let Some(expr) = open.pop() {
            expr.walk(&mut |part| match &part.kind {
                ExprKind::Constant(id) => drop(constants.insert(*id)),
                ExprKind::Call { function, .. } if functions.insert(*function) => {
                    open.extend(spec.functions[*function].body())
                }
                _ => {}
            });
        }
        let value = |value: &Value| print::value(spec, world, value);
        let constants = constants
            .into_iter()
            .filter(|&id| !(spec.constants[id].unique && spec.constants[id].ty.is_opaque()));
        let mut given = constants
            .map(|id| format!("{} = {}", spec.constants[id].name, value(&world.constants[id])))
            .collect_vec();
        for id in functions
            .into_iter()
            .filter(|&id| matches!(spec.functions[id].definition, Definition::Open))
        {
            let function = &spec.functions[id];
            let tables = world
                .functions
                .iter()
                .filter(|((of, _), _)| *of == id)
                .map(|(_, table)| table)
                .collect_vec();
            for table in &tables {
                let entry = |(key, entry): (&Vec<Value>, &Value)| {
                    format!(
                        "{}({}) = {}",
                        function.name,
                        key.iter().map(value).join(", "),
                        value(entry)
                    )
                };
                given.extend(table.entries.iter().take(MAX_ENTRIES).map(entry));
            }
            let keys = function.params.iter().try_fold(1usize, |keys, param| match &param.ty {
                Type::Bool => keys.checked_mul(2),
                ty if ty.is_opaque() => keys.checked_mul(world.size(ty) as usize),
                _ => None,
            });
            let is_listed_whole = tables.iter().any(|table| Some(table.entries.len()) == keys);
            if function.type_params.is_empty() && !is_listed_whole {
                let otherwise = tables.first().map_or_else(
                    || Value::default_of(&function.result),
                    |table| table.otherwise.clone(),
                );
                let rest = if tables.iter().any(|table| !table.entries.is_empty()) {
                    "anything else"
                } else {
                    "anything"
                };
                let rest = if function.params.is_empty() { "" } else { rest };
                given.push(format!("{}({rest}) = {}", function.name, value(&otherwise)));
            }
        }
        given.extend(
            self.query
                .locals
                .iter()
                .zip(&self.model.locals)
                .map(|(local, bound)| format!("{} = {}", local.name, value(bound))),
        );
        given
    }
}
