//! Writes each effect as a body, so that a change has statements to work on.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::version::Version;
use crate::language::syntax::splice::{Splice, insertion, removal};
use crate::language::syntax::tree::ClauseKind;
use crate::spec::effect::{self, RowWrite, Statement};
use crate::spec::rewrite::substitute;
use crate::spec::{Expr, ExprKind, OperationId, Time, VariableId, print};

/// An effect that is no list of assignments stays as it is.
pub fn spelt_out<'a>(version: &Version<'a>) -> Option<Version<'a>> {
    let ids = version.spec.operations.keys();
    let splices = ids.filter_map(|id| with_body(version, id)).flatten().collect_vec();
    version.edited(&splices).or_else(|| Some(version.clone()))
}

fn with_body(version: &Version, id: OperationId) -> Option<Vec<Splice>> {
    let (procedure, text) = (version.procedure(id), version.text());
    let is_effect =
        |kind: &ClauseKind| matches!(kind, ClauseKind::Modifies(_) | ClauseKind::Ensures(_));
    let effect = procedure.clauses.iter().filter(|it| is_effect(&it.kind)).collect_vec();
    (procedure.body.is_none() && !effect.is_empty()).then_some(())?;

    let lines = effect.iter().flat_map(|clause| version.at(clause.span).lines());
    let comments = lines.filter_map(|line| Some(line[line.find("//")?..].to_owned()));
    let (mut body, mut written) = (comments.collect_vec(), BTreeSet::new());
    for statement in effect::statements(&version.spec, &version.spec.operations[id]).ok()? {
        let Statement::Write(write) = statement else { return None };
        body.push(assignment(version, id, &write, &written));
        written.insert(write.row.variable);
    }
    let mut splices = effect.iter().map(|it| removal(text, it.span.range())).collect_vec();
    let header = procedure.header.range();
    splices.extend(
        text[header.clone()].ends_with(';').then(|| (header.end - 1..header.end, String::new())),
    );
    let end = procedure.span.range().end;
    let rest = text[end..].lines().next().filter(|it| it.trim_start().starts_with("//"));
    splices
        .push(insertion(end + rest.map_or(0, str::len), format!("\n{{\n{}\n}}", body.join("\n"))));
    Some(splices)
}

/// Only a variable that is `written` already needs `old`.
fn assignment(
    version: &Version,
    id: OperationId,
    write: &RowWrite,
    written: &BTreeSet<VariableId>,
) -> String {
    let before = write.row.expr.read_at(Time::Old);
    let own = write.own.locals().map(|local| (local, before.clone()));
    let show = |expr: &Expr| {
        let expr = substitute(expr, &[], &own).replace(&mut |part| match part.kind {
            ExprKind::Variable(id, _) if !written.contains(&id) => Some(part.read_at(Time::Now)),
            _ => None,
        });
        print::clause(&version.spec, id, &expr)
    };
    let statement = format!("{} := {};", show(&write.row.expr), show(&write.value));
    let conditions =
        [&write.when, &write.guard].into_iter().filter(|it| it.as_bool() != Some(true));
    let guard = Some(show(&Expr::all(conditions.cloned().collect()))).filter(|it| it != "true");
    let bound =
        write.bound.iter().map(|it| format!("{}: {}", print::escaped(&it.name), it.ty)).join(", ");
    match guard {
        None if bound.is_empty() => statement,
        None => format!("forall {bound} {{ {statement} }}"),
        Some(guard) if bound.is_empty() => format!("if ({guard}) {{ {statement} }}"),
        Some(guard) => format!("forall {bound} | {guard} {{ {statement} }}"),
    }
}
