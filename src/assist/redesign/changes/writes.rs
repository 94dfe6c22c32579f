//! Changes that make two writes of one row commute.

use itertools::Itertools;

use super::{Change, ChangeId, Context};
use crate::assist::redesign::editor::Editor;
use crate::assist::redesign::sites::{Column, Site, is_fixed};
use crate::language::syntax::splice::removal;
use crate::language::syntax::tree::Section;
use crate::spec::{BinaryOp, Expr, ExprKind, Role};
use crate::text::english;

/// `let seen = m[k]; m[k] := seen + e` becomes `m[k] := m[k] + e`.
pub fn deltas(context: &Context) -> Vec<Change> {
    let version = context.version;
    let change = |site: &Site| {
        let (id, operation) = (site.operation, &context.spec().operations[site.operation]);
        let ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..) = site.value.kind else {
            return None;
        };
        let is_param = |part: &Expr, at| matches!(part.kind, ExprKind::Param(_, it) if it == at);
        let (clause, at) = operation.preconditions.iter().find_map(|clause| {
            let Role::Read(read) = &operation.params[clause.defines?].role else { return None };
            let is_used =
                site.value.contains(&|part| clause.defines.is_some_and(|at| is_param(part, at)));
            (site.is_single && is_used && read.same_as(&site.target.expr))
                .then_some((clause, clause.defines?))
        })?;
        let value =
            site.value.replace(&mut |part| is_param(part, at).then(|| site.target.expr.clone()));
        let (mut editor, target) = (Editor::new(context), version.show(id, &site.target.expr));
        editor
            .splices
            .push((site.range.clone(), format!("{target} := {};", version.show(id, &value))));
        let name = &operation.params[at].name;
        let words = version.at(version.procedure(id).span).split(|it: char| !it.is_alphanumeric());
        match words.filter(|word| word == name).count() {
            2 => editor.splices.push(removal(version.text(), clause.span.range())),
            _ => editor.check_at_origin(id, clause.conjuncts.first()?),
        }
        let operation = &operation.name;
        Some(editor.finish(
            ChangeId::Delta(id, site.target.column.clone()),
            format!("{operation} sends its change to `{target}`, and not the result"),
            "Concurrent changes add up, so a caller cannot know the new value.".into(),
        ))
    };
    context.sites.iter().filter_map(change).collect()
}

/// The contested writes of a column, if each sets one row to what the arguments say.
fn overwrites<'c>(context: &'c Context, column: &Column) -> Option<Vec<&'c Site>> {
    let sites = context.contested(column);
    let is_alike =
        sites.iter().map(|it| it.target.keys.iter().map(|key| &key.ty).collect_vec()).all_equal();
    let are_plain = sites.iter().all(|it| it.is_single && is_fixed(&it.value));
    (!sites.is_empty() && is_alike && are_plain).then_some(sites)
}

/// It changes nothing on one replica only where a precondition lets the value only rise.
pub fn greater_values(context: &Context) -> Vec<Change> {
    let change = |column: &Column| {
        let (sites, mut editor) = (overwrites(context, column)?, Editor::new(context));
        for site in &sites {
            let operation = &context.spec().operations[site.operation];
            let mut checks = operation.requires.iter().chain(&operation.origin_requires);
            (site.value.ty.is_number()
                && checks.any(|it| it.contains(&|part| part.same_as(&site.target.expr))))
            .then_some(())?;
            let is_greater =
                Expr::binary(BinaryOp::Gt, site.value.clone(), site.target.expr.clone());
            editor.wrap(&site.range, &context.version.show(site.operation, &is_greater), ["", ""]);
        }
        let (name, writers) =
            (column.name(context.spec()), context.names(sites.iter().map(|it| it.operation), "or"));
        Some(editor.finish(
            ChangeId::Greater(column.clone()),
            format!("The greater `{name}` wins"),
            format!("Of two concurrent calls of {writers}, the smaller value is dropped, and its caller is not told."),
        ))
    };
    context.columns().filter_map(change).collect()
}

/// Columns that are always written together share one stamp, so that they stay together.
pub fn later_writes(context: &Context) -> Vec<Change> {
    let columns =
        context.columns().filter_map(|column| Some((column, overwrites(context, column)?)));
    let writers = |sites: &[&Site]| {
        sites
            .iter()
            .map(|it| (it.operation, context.keys(it.operation, &it.target.keys)))
            .collect_vec()
    };
    let groups = columns.into_group_map_by(|(_, sites)| writers(sites)).into_values();
    let groups = groups.sorted_by_key(|group| group[0].0.clone());
    groups.map(|group| later_write(context, &group)).collect()
}

fn later_write(context: &Context, group: &[(&Column, Vec<&Site>)]) -> Change {
    let (mut editor, text) = (Editor::new(context), context.version.text());
    let sites =
        group.iter().flat_map(|(_, sites)| sites).sorted_by_key(|it| it.range.start).collect_vec();
    let columns =
        english::list(group.iter().map(|(it, _)| format!("`{}`", it.name(context.spec()))), "and");
    editor.import("Stamped");
    let (stamp, is_new) = editor.shared_param("stamp", "Stamp", "fresh");
    editor.solo.at_first.extend(is_new.then(|| format!("{stamp} == Stamp(0, 0)")));
    let keys = editor.key_names(sites[0].target.keys.iter().map(|it| &it.ty));
    let hint = format!("{}Stamp", group[0].0.name(context.spec()));
    let about = format!("The stamp of the latest write to {columns}.");
    let stamps = editor.companion(&hint, &about, keys, ["Stamp", "Stamp(0, 0)"]);
    editor
        .append(Section::Start, stamps.everywhere(&format!("{} == Stamp(0, 0);", stamps.entry())));
    editor
        .solo
        .conditions
        .push(stamps.everywhere(&format!("stampWins({stamp}, {})", stamps.entry())));

    let entry = |site: &Site| stamps.at(context.keys(site.operation, &site.target.keys));
    let are_adjacent = |a: &&&Site, b: &&&Site| {
        entry(a) == entry(b) && text[a.range.end..b.range.start].trim().is_empty()
    };
    for run in sites.chunk_by(are_adjacent) {
        let (entry, whole) = (entry(run[0]), run[0].range.start..run[run.len() - 1].range.end);
        editor.wrap(
            &whole,
            &format!("stampWins({stamp}, {entry})"),
            ["", &format!("{entry} := {stamp};")],
        );
        editor.pass_param(run[0].operation);
    }
    let writers = context.names(sites.iter().map(|it| it.operation), "or");
    editor.finish(
        ChangeId::Later(group[0].0.clone()),
        format!("The later write to {columns} wins"),
        format!(
            "Of two concurrent calls of {writers}, the one with the earlier stamp is lost, and its caller is not told. \
             Each call needs a stamp of its own that is later than all that its replica has seen."
        ),
    )
}
