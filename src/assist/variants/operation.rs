//! The edits that one operation admits, and what each makes of it.

use std::cell::RefCell;
use std::iter::{repeat, repeat_n};
use std::ops::Range;

use itertools::{Either, Itertools};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{self, Edit, Nature, insertion, removal, weight};
use super::mutations::Mutator;
use super::source::EditableSpec;
use super::vocabulary::Vocabulary;
use crate::language::syntax::splice;
use crate::language::syntax::tree::{
    Clause, ClauseKind, Name, Procedure, Statement, StatementKind,
};
use crate::spec::effect::{GuardedEffect, frame_condition};
use crate::spec::{
    BinaryOp, Expr, ExprKind, Local, Operation, OperationId, Precondition, Time, print,
};

/// A summary quotes no more of a statement than this.
const MOST_QUOTED: usize = 60;

pub struct Variants<'a> {
    pub vocabulary: Vocabulary<'a>,
    pub(super) source: EditableSpec<'a>,
    pub(super) operation: &'a Operation,
    pub(super) procedure: &'a Procedure,
    id: OperationId,
    /// The words that follow `is` somewhere in the spec.
    tested: FxHashSet<&'a str>,
    /// What each text of the procedure was read as.
    read: RefCell<FxHashMap<String, Option<Operation>>>,
}

impl<'a> Variants<'a> {
    pub fn of(source: EditableSpec<'a>, id: OperationId) -> Variants<'a> {
        let (operation, procedure) =
            (&source.spec.operations[id], &source.syntax.operations[id.index()]);
        let (vocabulary, read) = (Vocabulary::of(source.spec, id), RefCell::default());
        let tested = source.text().split(" is ").skip(1).map(first_word).collect();
        Variants { vocabulary, source, operation, procedure, id, tested, read }
    }

    /// The operation after the edits, if it is still valid. New guards are not read from their
    /// text, which is much quicker.
    pub fn edited(&self, edits: &[&Edit]) -> Option<Operation> {
        let (guards, others): (Vec<_>, Vec<_>) =
            edits.iter().partition_map(|&edit| match &edit.nature {
                Nature::Guard(guard) => Either::Left(guard),
                _ => Either::Right(edit),
            });
        let mut operation =
            if others.is_empty() { self.operation.clone() } else { self.as_read(&others)? };
        for guard in guards {
            let (conjuncts, span) = (guard.conjuncts(), operation.span);
            operation.requires.extend(conjuncts.clone());
            let (defines, is_origin, is_locked) = Default::default();
            operation.preconditions.push(Precondition {
                conjuncts,
                defines,
                is_origin,
                is_locked,
                span,
            });
        }
        Some(operation)
    }

    /// The operation that the edited text says, if that is valid.
    pub fn as_read(&self, edits: &[&Edit]) -> Option<Operation> {
        let text =
            edit::apply(self.source.text(), self.procedure.span.range(), edits.iter().copied());
        let mut read = self.read.borrow_mut();
        read.entry(text).or_insert_with_key(|text| self.source.operation(text)).clone()
    }

    /// The edits to the clauses that are there.
    pub fn mutations(&self) -> Vec<Edit> {
        let Operation { params, body, .. } = self.operation;
        let written = body.iter().flat_map(|body| &body.expressions);
        let typed = self.operation.conditions().chain(written);
        let mut mutator = Mutator::new(self.source.spec, params, typed);
        mutator.variables = self.vocabulary.variables.iter().copied().sorted().collect();
        let terms =
            self.vocabulary.terms.iter().filter(|it| it.ty.is_number() || it.ty.is_opaque());
        mutator.terms = terms.map(|term| (term, self.show(term))).collect();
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
        let listings = mentioned.filter_map(|id| {
            let summary =
                format!("add `{}` to `modifies`", self.show(&spec.variable(id, Time::Now)));
            Some(Edit::new(weight::OMISSION, summary, vec![self.listing(id)?]))
        });
        let effect = GuardedEffect::of(spec, self.operation);
        let frames = modifies.iter().filter_map(|&id| {
            let written = effect.assignments_to(id).map(|it| &it.target).collect_vec();
            let depth = written.iter().map(|it| it.place.path.len()).max().unwrap_or(0);
            let frame =
                frame_condition(spec, id, repeat_n(None, depth), repeat("k".into()), &written)?;
            Some((frame, if written.is_empty() { weight::IDLE_VARIABLE } else { weight::SLIP }))
        });
        let frames = frames.map(|(it, weight)| {
            let clause = format!("ensures {};", self.show(&it));
            let splice = self.new_clause(self.procedure.clauses.last(), &clause);
            Edit::new(weight, format!("add `{clause}`"), vec![splice])
        });
        listings.chain(frames).collect()
    }

    /// The edit that adds the parameter `value` to `target`, where the effect stores it there.
    pub fn accumulating(&self, target: &Expr, value: &Expr) -> Option<Edit> {
        let (before, at) = (self.show(target), self.span_of(value)?.start);
        let read =
            if self.procedure.body.is_some() { before.clone() } else { format!("old({before})") };
        let summary = format!("add `{}` to `{before}`", self.show(value));
        Some(Edit::new(weight::ARITHMETIC, summary, vec![insertion(at, format!("{read} + "))]))
    }

    /// Where a part of the operation is written, unless it comes from a function's body.
    pub fn span_of(&self, part: &Expr) -> Option<Range<usize>> {
        let (whole, range) = (self.procedure.span, part.span.range());
        (part.span.file == whole.file && whole.range().contains(&range.start)).then_some(range)
    }

    pub fn requiring(&self, guard: &Expr, weight: u32) -> Edit {
        let clause = format!("requires {};", self.show(guard));
        let is_before_effect = |clause: &&Clause| !matches!(clause.kind, ClauseKind::Ensures(_));
        let after = self.procedure.clauses.iter().take_while(is_before_effect).last();
        let splices = vec![self.new_clause(after, &clause)];
        let edit = Edit::new(weight, format!("add `{clause}`"), splices);
        Edit { is_to_precondition: true, nature: Nature::Guard(guard.clone()), ..edit }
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
            Edit::new(weight::IDLE_VARIABLE, summary, vec![splice])
        };
        names.iter().positions(is_idle).map(unlisting).collect()
    }

    /// A part of the text on one line, cut short if it is long.
    pub(super) fn quote(&self, range: Range<usize>) -> String {
        let line = self.source.text()[range].split_whitespace().join(" ");
        match line.char_indices().nth(MOST_QUOTED) {
            Some((end, _)) => format!("{} …", line[..end].trim_end()),
            None => line,
        }
    }

    pub(super) fn new_clause(&self, after: Option<&Clause>, clause: &str) -> edit::Splice {
        splice::new_clause(self.source.text(), self.procedure, after, clause)
    }

    /// As the author would write it: `None` without its type, and `is` if the spec has it.
    pub fn show(&self, expr: &Expr) -> String {
        let (spec, mut tests) = (self.source.spec, Vec::new());
        expr.walk(&mut |part| {
            if let ExprKind::Binary(BinaryOp::Eq, _, right) = &part.kind
                && let ExprKind::Constant(id) = right.kind
                && right.ty.is_opaque()
                && spec
                    .constants
                    .iter()
                    .any(|it| it.ty == right.ty && self.tested.contains(&*it.name))
                && spec.constants[id].unique
            {
                tests.push(&spec.constants[id].name);
            }
        });
        let bare = expr.replace(&mut |part| match (&part.kind, spec.as_member(part)) {
            (&ExprKind::Call { function, .. }, Some((_, []))) => {
                Some(Local::new(&*spec.functions[function].name, part.ty.clone(), part.span).expr())
            }
            _ => None,
        });
        let text = print::clause(spec, self.id, &bare);
        let mut parts = text.split(" == ");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, rest| {
            let is_test = tests.iter().any(|name| *name == first_word(rest));
            format!("{text} {} {rest}", if is_test { "is" } else { "==" })
        })
    }
}

fn first_word(text: &str) -> &str {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default()
}

fn edits_of_statements(mutator: &mut Mutator, statements: &[Statement]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for statement in statements {
        match &statement.kind {
            StatementKind::Var(_) => {}
            StatementKind::Assign(pairs) => {
                for (target, value) in pairs {
                    // Writing elsewhere hides a fault more easily than reading elsewhere does.
                    let dearer =
                        |edit: Edit| Edit { weight: edit.weight.max(weight::TARGET), ..edit };
                    let replaces_it = |edit: &Edit| {
                        edit.is_addition() && edit.splices[0].0 == target.span.range()
                    };
                    let elsewhere =
                        mutator.edits_of(target, false).into_iter().filter(|it| !replaces_it(it));
                    edits.extend(elsewhere.map(dearer));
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
