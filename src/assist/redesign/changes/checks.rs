//! Changes to what an operation assumes and checks.

use itertools::Itertools;

use super::{Change, ChangeId, Context};
use crate::assist::redesign::editor::Editor;
use crate::assist::redesign::sites::{Site, is_absence};
use crate::language::syntax::splice::insertion;
use crate::spec::{ExprKind, Role};

/// No proof can tell an id that a program makes from a name that a person picks. So words decide.
const CREATING: [&str; 14] = [
    "add", "create", "file", "insert", "issue", "make", "new", "open", "place", "post", "publish",
    "register", "sign", "submit",
];
const PICKED: [&str; 12] = [
    "address", "code", "domain", "email", "handle", "login", "mail", "name", "path", "slug",
    "title", "url",
];

pub fn fresh_ids(context: &Context) -> Vec<Change> {
    let (version, spec) = (context.version, context.spec());
    let change = |site: &Site| {
        let (id, operation) = (site.operation, &spec.operations[site.operation]);
        let &ExprKind::Param(_, at) = &site.target.keys.iter().exactly_one().ok()?.kind else {
            return None;
        };
        let param = &operation.params[at];
        let words =
            [&operation.name, &param.name, &param.ty.to_string()].map(|it| it.to_lowercase());
        let is_made = CREATING.iter().any(|it| words[0].starts_with(it))
            && !PICKED.iter().any(|it| words[1..].iter().any(|word| word.contains(it)));
        let checks_absence =
            context.troubles.iter().filter(|it| it.pair == (id, id)).any(|trouble| {
                trouble.stale().is_some_and(|(_, conjunct)| {
                    conjunct.contains(&|part| part.same_as(&site.target.expr))
                        && !conjunct.contains(&|it| matches!(it.kind, ExprKind::Bind { .. }))
                })
            });
        let is_plain = matches!(param.role, Role::Plain) && param.ty.is_opaque();
        (is_made
            && is_plain
            && checks_absence
            && !site.value.ty.is_number()
            && !is_absence(spec, &site.value))
        .then_some(())?;
        let mut editor = Editor::new(context);
        editor
            .splices
            .push(insertion(version.procedure(id).params[at].name.span.range().start, "{:fresh} "));
        let (name, param) = (&operation.name, &param.name);
        Some(editor.finish(
            ChangeId::Fresh(id, at),
            format!("The `{param}` of {name} is a generated id"),
            format!("The caller must make `{param}` unique, as a UUID is. Nothing checks that."),
        ))
    };
    context.sites.iter().filter_map(change).unique_by(|it| it.id.clone()).collect()
}

pub fn at_origin(context: &Context) -> Vec<Change> {
    let change = |(id, conjunct)| {
        let mut editor = Editor::new(context);
        editor.check_at_origin(id, conjunct);
        let (name, shown) = (context.version.name(id), context.version.show(id, conjunct));
        let breakers = context
            .troubles
            .iter()
            .filter(|it| it.stale().is_some_and(|it| it.0 == id && it.1.same_as(conjunct)));
        let breakers = context.names(breakers.map(|it| it.other_than(id)), "or");
        let (change, price) = match context.spec().operations[id].read_by(conjunct) {
            Some(read) => (
                format!("The `{read}` that {name} reads may be stale"),
                format!(
                    "{name} goes on with the `{read}` of its own replica, although a concurrent {breakers} has changed that."
                ),
            ),
            None => (
                format!("Only the replica that calls {name} checks `{shown}`"),
                format!(
                    "{name} is accepted although a concurrent {breakers} makes that false. The invariant does not need the check; your users might."
                ),
            ),
        };
        editor.finish(ChangeId::Origin(id, shown), change, price)
    };
    context.stale().into_iter().map(change).collect()
}
