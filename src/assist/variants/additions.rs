//! The edits that write one more update, into a body or as an `ensures`.

use std::ops::Range;

use itertools::Itertools;

use super::edit::{Edit, Nature, Splice, insertion, removal, weight};
use super::operation::Variants;
use super::updates::{Column, Update, container, places_in, rooted_in};
use crate::language::syntax::tree::{ClauseKind, Statement, StatementKind};
use crate::spec::effect::{Written, reads_new};
use crate::spec::rewrite::substitute;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Member, Time, UnaryOp, VariableId};

/// Where a statement is in the text, and each of its targets with its value.
type WrittenAssignment<'a> = (Range<usize>, &'a [(Expr, Expr)]);

impl Variants<'_> {
    /// `None` if the `ensures` already speak of its variable, and not in one equation.
    pub fn updating(&self, update: &Update, weight: u32) -> Option<Edit> {
        let update = &self.without_capture(update);
        let variable = update.column(self.source.spec).variable;
        let (summary, splice) = match &self.procedure.body {
            Some(body) => self.as_statement(body, update),
            None => self.as_clause(variable, update)?,
        };
        let splices = self.listing(variable).into_iter().chain([splice]).collect();
        Some(Edit { nature: Nature::Addition, ..Edit::new(weight, summary, splices) })
    }

    /// The same update, with no bound variable named like a parameter.
    fn without_capture(&self, update: &Update) -> Update {
        let renamed = update.bound.iter().map(|local| {
            let mut name = local.name.clone();
            while self.operation.params.iter().any(|param| param.name == name) {
                name.push('\'');
            }
            Local::new(name, local.ty.clone(), local.span)
        });
        let bound = renamed.collect_vec();
        let pairs = update.bound.iter().cloned().zip(bound.iter().map(Local::expr)).collect_vec();
        Update { bound, ..update.map(|part| substitute(part, &[], &pairs)) }
    }

    /// Gives an update of the body, which has this `target`, another value.
    pub fn revaluing(&self, target: &Expr, value: &Expr, weight: u32) -> Option<Edit> {
        let assignments = self.assignments().into_iter().flat_map(|(_, pairs)| pairs);
        let (_, old) = assignments.filter(|(it, _)| it.same_as(target)).exactly_one().ok()?;
        let (range, new) = (old.span.range(), self.show(value));
        let summary = format!("change `{}` to `{new}`", self.quote(range.clone()));
        let edit = Edit::new(weight, summary, vec![(range, new)]);
        Some(Edit { nature: Nature::Addition, ..edit })
    }

    /// The edits that put one assignment of the body under a condition.
    pub fn conditioning(&self, condition: &Expr, weight: u32) -> Vec<Edit> {
        let condition = self.show(condition);
        let wrapped = self.assignments().into_iter().map(|(range, _)| {
            let summary = format!("do `{}` only if `{condition}`", self.quote(range.clone()));
            let (open, close) = (format!("if ({condition}) {{ "), " }");
            let splices = vec![insertion(range.start, open), insertion(range.end, close)];
            Edit { nature: Nature::Addition, ..Edit::new(weight, summary, splices) }
        });
        wrapped.collect()
    }

    /// The edits that move a statement ahead of the first that overwrites what it reads.
    pub fn reorderings(&self) -> Vec<Edit> {
        let Some(body) = &self.procedure.body else { return Vec::new() };
        let moves = body.iter().filter_map(|late| {
            let (range, expressions) =
                (late.span.range(), &self.operation.body.as_ref()?.expressions);
            let reads = expressions.iter().filter(|it| range.contains(&it.span.range().start));
            let early = self.first_to_overwrite(body, reads).filter(|it| it.span < late.span)?;
            let text = self.source.text();
            let moved = self.ahead_of(early, &text[range.clone()]);
            let [late, early] = [late, early].map(|it| self.quote(it.span.range()));
            let summary = format!("move `{late}` before `{early}`");
            Some(Edit::new(weight::SLIP, summary, vec![moved, removal(text, range)]))
        });
        moves.collect()
    }

    /// Each assignment of the body, at any depth.
    fn assignments(&self) -> Vec<WrittenAssignment<'_>> {
        let mut open = self.operation.body.iter().flat_map(|it| &it.statements).collect_vec();
        let mut found = Vec::new();
        while let Some(statement) = open.pop() {
            match statement {
                Written::Assign(pairs, span) => found.push((span.range(), &pairs[..])),
                Written::If(_, then, otherwise) => open.extend(then.iter().chain(otherwise)),
                Written::Forall(.., body) => open.extend(body),
            }
        }
        found.reverse();
        found
    }

    fn first_to_overwrite<'s, 'e>(
        &self,
        block: &'s [Statement],
        reads: impl Iterator<Item = &'e Expr>,
    ) -> Option<&'s Statement> {
        let spec = self.source.spec;
        let read = reads.flat_map(|expr| {
            let mut places = places_in(spec, expr);
            // To read one field of a record is not to read the others.
            let records = places.iter().filter_map(|it| container(spec, it)).collect_vec();
            places.retain(|place| !records.contains(place));
            places.into_iter().filter_map(|place| Column::of(spec, place))
        });
        let read = read.collect_vec();
        let overwrites = |(target, _): &(Expr, Expr)| {
            Column::of(spec, target).is_some_and(|written| {
                let nest = |it: &Column| {
                    it.name.starts_with(&written.name) || written.name.starts_with(&it.name)
                };
                read.iter().any(|it| it.variable == written.variable && nest(it))
            })
        };
        let assignments = self.assignments();
        block.iter().find(|statement| {
            let mut inner =
                assignments.iter().filter(|it| statement.span.range().contains(&it.0.start));
            inner.any(|(_, pairs)| pairs.iter().any(overwrites))
        })
    }

    /// It goes last in its block, unless it reads what the block overwrites.
    fn as_statement(&self, body: &[Statement], update: &Update) -> (String, Splice) {
        let (mut block, mut conditions) = (body, &update.conditions[..]);
        while let [first, rest @ ..] = conditions
            && let Some(branch) = branch_under(block, first)
        {
            (block, conditions) = (branch, rest);
        }
        let assignment = format!("{} := {};", self.show(&update.target), self.show(&update.value));
        let condition = Expr::all(conditions.to_vec());
        let bound = update.bound.iter().map(|it| format!("{}: {}", it.name, it.ty)).join(", ");
        let statement = match (bound.is_empty(), condition.as_bool()) {
            (true, Some(true)) => assignment,
            (true, _) => format!("if ({}) {{ {assignment} }}", self.show(&condition)),
            (false, Some(true)) => format!("forall {bound} {{ {assignment} }}"),
            (false, _) => format!("forall {bound} | {} {{ {assignment} }}", self.show(&condition)),
        };
        let reads = conditions.iter().chain([&update.target, &update.value]);
        let splice = match (self.first_to_overwrite(block, reads), block.last()) {
            (Some(next), _) => self.ahead_of(next, &statement),
            (_, Some(last)) => {
                let end = last.span.range().end;
                let rest = self.source.text()[end..].lines().next().unwrap_or_default();
                let gap = self.gap_before(last);
                let has_comment = gap != " " && rest.trim_start().starts_with("//");
                insertion(
                    end + if has_comment { rest.len() } else { 0 },
                    format!("{gap}{statement}"),
                )
            }
            _ => insertion(self.procedure.span.range().end - "}".len(), format!(" {statement} ")),
        };
        (format!("add `{statement}`"), splice)
    }

    fn ahead_of(&self, next: &Statement, statement: &str) -> Splice {
        insertion(next.span.range().start, format!("{statement}{}", self.gap_before(next)))
    }

    /// A line break and the indentation, if the statement begins a line.
    fn gap_before(&self, statement: &Statement) -> &str {
        let before = &self.source.text()[..statement.span.range().start];
        match before.trim_end_matches([' ', '\t']).strip_suffix('\n') {
            Some(lines) => &before[lines.len()..],
            None => " ",
        }
    }

    fn as_clause(&self, variable: VariableId, update: &Update) -> Option<(String, Splice)> {
        let (spec, modifies) = (self.source.spec, &self.operation.modifies);
        let whole = spec.variable(variable, Time::Now);
        let equation = |so_far: &Expr| {
            let condition = Expr::all(update.conditions.clone());
            let kept = rooted_in(spec, &update.target, so_far);
            let value = match condition.as_bool() {
                Some(true) => update.value.clone(),
                _ => Expr::choice(condition, update.value.clone(), kept.clone()),
            };
            let new = self.stored(&kept, value, so_far, &update.bound)?;
            Some(match (whole.ty.as_map(), new.as_bool()) {
                (Some(_), _) => format!("{} == old({})", self.show(&whole), self.show(&new)),
                (_, Some(true)) => self.show(&whole),
                (_, Some(false)) => self.show(&whole.negated()),
                _ => self.show(&Expr::binary(BinaryOp::Eq, whole.clone(), new.read_at(Time::Old))),
            })
        };
        let mut about = self.operation.ensures.iter().filter(|it| reads_new(it, &[variable]));
        let Some(clause) = about.next() else {
            let clause = format!("ensures {};", equation(&whole)?);
            let splice = self.new_clause(self.procedure.clauses.last(), &clause);
            return Some((format!("add `{clause}`"), splice));
        };
        let ExprKind::Binary(BinaryOp::Eq, left, right) = &clause.kind else { return None };
        if about.next().is_some() || !left.same_as(&whole) || reads_new(right, modifies) {
            return None;
        }
        let summary =
            format!("also set `{}` to `{}`", self.show(&update.target), self.show(&update.value));
        Some((summary, (clause.span.range(), equation(&right.read_at(Time::Now))?)))
    }

    /// `whole` with `value` at `place`, which is a part of it.
    fn stored(&self, place: &Expr, value: Expr, whole: &Expr, bound: &[Local]) -> Option<Expr> {
        if place == whole {
            return Some(value);
        }
        let (spec, span) = (self.source.spec, Default::default());
        let outer = container(spec, place)?;
        let new = match (&place.kind, spec.as_member(place)) {
            (_, Some((Member::Read(field), _))) => {
                outer.ty.as_datatype()?.update(outer, field, value)
            }
            (ExprKind::Select { keys, .. }, _) if keys.iter().any(|key| key.mentions(bound)) => {
                let local = |key: &Expr| bound.iter().find(|it| it.expr().same_as(key)).cloned();
                let (binder, locals) =
                    (Binder::Lambda, keys.iter().map(local).collect::<Option<_>>()?);
                let lambda =
                    ExprKind::Bind { binder, type_params: Vec::new(), locals, body: value };
                Expr::new(lambda, outer.ty.clone(), span)
            }
            (ExprKind::Select { type_args, keys, .. }, _) => {
                let (map, type_args, keys) = (outer.clone(), type_args.clone(), keys.clone());
                Expr::new(ExprKind::Update { map, type_args, keys, value }, outer.ty.clone(), span)
            }
            _ => return None,
        };
        self.stored(outer, new, whole, bound)
    }

    /// Adds a variable to `modifies`, unless it is there or a body implies it.
    pub(super) fn listing(&self, variable: VariableId) -> Option<Splice> {
        let name = self.show(&self.source.spec.variable(variable, Time::Now));
        let lists = self.procedure.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Modifies(names) => Some(names),
            _ => None,
        });
        let listed = lists.flatten().collect_vec();
        match listed.last() {
            _ if listed.iter().any(|it| it.text == self.source.spec.variables[variable].name) => {
                None
            }
            Some(last) => Some(insertion(last.span.range().end, format!(", {name}"))),
            None if self.procedure.body.is_some() => None,
            None => Some(self.new_clause(None, &format!("modifies {name};"))),
        }
    }
}

/// The branch of an `if` in `block` that is taken under `condition`, which was read from there.
fn branch_under<'s>(block: &'s [Statement], condition: &Expr) -> Option<&'s [Statement]> {
    let is_else =
        matches!(&condition.kind, ExprKind::Unary(UnaryOp::Not, it) if it.span == condition.span);
    block.iter().find_map(|statement| match &statement.kind {
        StatementKind::If(written, then, otherwise) if written.span == condition.span => {
            Some(if is_else { &otherwise[..] } else { then }).filter(|it| !it.is_empty())
        }
        _ => None,
    })
}
