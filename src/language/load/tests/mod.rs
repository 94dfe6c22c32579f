//! Loading and type checking, tested from the text that a user writes.

mod attributes;
mod bodies;
mod catalogue;
mod datatypes;
mod inference;
mod libraries;
mod limits;
mod printing;
mod recovery;
mod structure;
mod termination;

use itertools::Itertools;

use super::{Libraries, Loaded, load_text};
use crate::language::syntax::parse_expression;
use crate::language::typing::Context;
use crate::spec::{Expr, OperationId, Spec, print};
use crate::text::diagnostic::{Diagnostic, render};
use crate::text::source::FileId;

/// Completes a spec whose operations do not matter.
const IDLE: &str = "@operations procedure idle()";

fn load(text: &str) -> Loaded {
    load_text("test.spec", text, &Libraries::default())
}

fn rendered(loaded: &Loaded) -> String {
    loaded.diagnostics.iter().map(|found| render(found, &loaded.sources, false)).join("\n")
}

fn codes(text: &str) -> Vec<&'static str> {
    load(text).diagnostics.iter().map(|found| found.code).collect()
}

/// The codes for a spec of just these declarations.
fn codes_of_init(declarations: &str) -> Vec<&'static str> {
    codes(&format!("@init {declarations} {IDLE}"))
}

#[track_caller]
fn clean(text: &str) -> Spec {
    let loaded = load(text);
    assert!(loaded.diagnostics.is_empty(), "{text}\n{}", rendered(&loaded));
    loaded.spec.unwrap()
}

fn typed(loaded: &Loaded, text: &str, context: &Context) -> Result<Expr, Vec<Diagnostic>> {
    let expr = parse_expression(text, FileId(0))?;
    loaded.scope.expression(loaded.spec.as_ref().unwrap(), &expr, context)
}

/// Parameters go by their names in the first operation.
fn printed<'a>(spec: &Spec, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<String> {
    exprs.into_iter().map(|expr| print::clause(spec, OperationId::FIRST, expr)).collect()
}

fn snapshot(name: &str, text: &str) {
    let shown = format!("{}\n\n{}", text.trim(), rendered(&load(text)));
    insta::with_settings!({
        snapshot_path => "../../../../snapshots/typing",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, shown) });
}
