//! The edits that one operation admits, and what each makes of it.

use std::iter::{repeat, repeat_n};

use itertools::Itertools;

use super::edit::{self, Edit, insertion, removal, weight};
use super::guards;
use super::mutations::Mutator;
use super::source::EditableSpec;
use crate::language::syntax::splice;
use crate::language::syntax::tree::{
    Clause, ClauseKind, Name, Procedure, Statement, StatementKind,
};
use crate::spec::effect::{GuardedEffect, frame_condition};
use crate::spec::{BinaryOp, Expr, ExprKind, Operation, OperationId, Time, print};

pub struct Variants<'a> {
    source: EditableSpec<'a>,
    id: OperationId,
    operation: &'a Operation,
    procedure: &'a Procedure,
}

impl<'a> Variants<'a> {
    pub fn of(source: EditableSpec<'a>, id: OperationId) -> Variants<'a> {
        let (operation, procedure) =
            (&source.spec.operations[id], &source.syntax.operations[id.index()]);
        Variants { source, id, operation, procedure }
    }

    /// The operation after the edits, if it is still valid.
    pub fn edited<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>) -> Option<Operation> {
        self.source.operation(&edit::apply(self.source.text(), self.procedure.span.range(), edits))
    }

    /// The edits to the clauses that are there.
    pub fn mutations(&self) -> Vec<Edit> {
        let Operation { params, body, .. } = self.operation;
        let written = body.iter().flat_map(|body| &body.expressions);
        let typed = self.operation.conditions().chain(written);
        let mut mutator = Mutator::new(self.source.spec, params, typed);
        let mut edits = Vec::new();
        for clause in &self.procedure.clauses {
            match &clause.kind {
                // Beside a body these say what it must do, so it is the body that is edited.
                ClauseKind::Modifies(_) | ClauseKind::Ensures(_) if body.is_some() => {}
                ClauseKind::Acquires(..) | ClauseKind::Isolation(_) => {}
                ClauseKind::Modifies(names) => edits.extend(self.unlistings(clause, names)),
                ClauseKind::Let(_, _, value) => edits.extend(mutator.edits_of(value, false)),
                ClauseKind::Ensures(effect) => edits.extend(mutator.edits_of(effect, true)),
                ClauseKind::Requires(_, condition) => {
                    let written = self.source.text()[condition.span.range()].split_whitespace();
                    let summary = format!("drop `{}`", { written }.join(" "));
                    let all = vec![removal(self.source.text(), clause.span.range())];
                    let found = (mutator.edits_of(condition, false).into_iter())
                        .chain(mutator.deletions_in(condition))
                        .chain([Edit::new(weight::DELETION, summary, all)]);
                    edits.extend(found.map(|edit| Edit { is_to_precondition: true, ..edit }));
                }
            }
        }
        edits.extend(
            self.procedure.body.iter().flat_map(|it| edits_of_statements(&mut mutator, it)),
        );
        edits
    }

    /// The edits that add a name to `modifies`, or a frame condition.
    pub fn omissions(&self) -> Vec<Edit> {
        if self.operation.body.is_some() {
            return Vec::new();
        }
        let (spec, modifies) = (self.source.spec, &self.operation.modifies);
        let mentioned = self.operation.ensures.iter().flat_map(Expr::variables).unique();
        let listings = mentioned.filter(|id| !modifies.contains(id)).map(|id| {
            let name = self.show(&spec.variable(id, Time::Now));
            let last = self.procedure.clauses.iter().rev().find_map(|clause| match &clause.kind {
                ClauseKind::Modifies(names) => names.last(),
                _ => None,
            });
            let splice = match last {
                Some(last) => insertion(last.span.range().end, format!(", {name}")),
                None => self.new_clause(None, &format!("modifies {name};")),
            };
            Edit::new(weight::OMISSION, format!("add `{name}` to `modifies`"), vec![splice])
        });
        let effect = GuardedEffect::of(spec, self.operation);
        let frames = modifies.iter().filter_map(|&id| {
            let written = effect.assignments_to(id).map(|it| &it.target).collect_vec();
            let depth = written.iter().map(|it| it.place.path.len()).max().unwrap_or(0);
            frame_condition(spec, id, repeat_n(None, depth), repeat("k".into()), &written)
        });
        let frames = frames.map(|it| {
            let clause = format!("ensures {};", self.show(&it));
            let splice = self.new_clause(self.procedure.clauses.last(), &clause);
            Edit::new(weight::SLIP, format!("add `{clause}`"), vec![splice])
        });
        listings.chain(frames).collect()
    }

    /// The edits that add a precondition which the invariant suggests.
    pub fn derived_guards(&self) -> Vec<Edit> {
        let guards = guards::from_invariant(self.source.spec, self.operation);
        guards.iter().map(|guard| self.requiring(guard)).collect()
    }

    /// The edits that add one of the usual bounds, each with its condition.
    pub fn boundary_guards(&self) -> Vec<(Edit, Expr)> {
        let guards = guards::boundaries(self.source.spec, self.operation);
        guards.into_iter().map(|guard| (self.requiring(&guard), guard)).collect()
    }

    /// The edits that require an argument to be the one on record, or not to be.
    pub fn matching_guards(&self) -> Vec<Edit> {
        let guards = guards::matches_with_state(self.source.spec, self.operation);
        guards.iter().flat_map(|it| [self.requiring(it), self.requiring(&it.opposite())]).collect()
    }

    /// Other designs: an argument must be the one on record, a case that the effect handles is
    /// refused, or a stored number is added instead.
    pub fn redesigns(&self) -> Vec<Edit> {
        let mut guards = guards::matches_with_state(self.source.spec, self.operation);
        guards.extend(guards::branches(self.operation));
        let mut edits = guards.iter().map(|guard| self.requiring(guard)).collect_vec();
        Expr::all(self.operation.ensures.clone()).walk(&mut |part| {
            let (before, value) = match &part.kind {
                ExprKind::Update { map, type_args, keys, value } => {
                    (map.select(type_args.clone(), keys.clone()), value)
                }
                ExprKind::Binary(BinaryOp::Eq, place, value) if !place.variables().is_empty() => {
                    (Some(place.read_at(Time::Old)), value)
                }
                _ => return,
            };
            let is_stored = matches!(value.kind, ExprKind::Param(..)) && value.ty.is_number();
            if let Some(before) = before.filter(|_| is_stored).map(|it| self.show(&it)) {
                let summary = format!("add `{}` to `{before}`", self.show(value));
                let splice = insertion(value.span.range().start, format!("{before} + "));
                edits.push(Edit::new(weight::ARITHMETIC, summary, vec![splice]));
            }
        });
        edits
    }

    fn requiring(&self, guard: &Expr) -> Edit {
        let clause = format!("requires {};", self.show(guard));
        let is_before_effect = |clause: &&Clause| !matches!(clause.kind, ClauseKind::Ensures(_));
        let after = self.procedure.clauses.iter().take_while(is_before_effect).last();
        let splices = vec![self.new_clause(after, &clause)];
        // One that restates the effect is hard to read.
        let builds_map = |part: &Expr| {
            part.ty.as_map().is_some()
                && matches!(part.kind, ExprKind::Update { .. } | ExprKind::Call { .. })
        };
        let weight = weight::PRECONDITION + u32::from(guard.contains(&builds_map));
        let edit = Edit::new(weight, format!("add `{clause}`"), splices);
        Edit { is_to_precondition: true, ..edit }
    }

    /// Takes out of `modifies` a variable that the effect does not mention.
    fn unlistings(&self, clause: &Clause, names: &[Name]) -> Vec<Edit> {
        let mentioned = Expr::all(self.operation.ensures.clone()).variables();
        let is_idle = |name: &Name| {
            mentioned.iter().all(|&id| self.source.spec.variables[id].name != name.text)
        };
        let unlisting = |at: usize| {
            let this = names[at].span.range();
            let splice = match (names[..at].last(), names.get(at + 1)) {
                (_, Some(next)) => (this.start..next.span.range().start, String::new()),
                (Some(previous), _) => (previous.span.range().end..this.end, String::new()),
                _ => removal(self.source.text(), clause.span.range()),
            };
            let summary = format!("drop `{}` from `modifies`", names[at].text);
            Edit::new(weight::SLIP, summary, vec![splice])
        };
        names.iter().positions(is_idle).map(unlisting).collect()
    }

    fn new_clause(&self, after: Option<&Clause>, clause: &str) -> edit::Splice {
        splice::new_clause(self.source.text(), self.procedure, after, clause)
    }

    fn show(&self, expr: &Expr) -> String {
        print::clause(self.source.spec, self.id, expr)
    }
}

fn edits_of_statements(mutator: &mut Mutator, statements: &[Statement]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for statement in statements {
        match &statement.kind {
            StatementKind::Var(_) => {}
            StatementKind::Assign(pairs) => {
                for (target, value) in pairs {
                    // Writing elsewhere hides a fault about as easily as a new precondition does.
                    let dearer = |edit: Edit| Edit { weight: edit.weight + weight::SLIP, ..edit };
                    edits.extend(mutator.edits_of(target, false).into_iter().map(dearer));
                    edits.extend(mutator.edits_of(value, false));
                }
            }
            StatementKind::If(condition, then, otherwise) => {
                edits.extend(mutator.edits_of(condition, false));
                edits.extend(
                    [then, otherwise].iter().flat_map(|it| edits_of_statements(mutator, it)),
                );
            }
            StatementKind::Forall(_, guard, body) => {
                edits.extend(guard.iter().flat_map(|guard| mutator.edits_of(guard, false)));
                edits.extend(edits_of_statements(mutator, body));
            }
        }
    }
    edits
}
