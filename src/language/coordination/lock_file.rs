//! The file in which a team says which locks each operation takes.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::json::{Field, Node, Object, Reader, tidied};
use crate::language::syntax;
use crate::language::typing::Context;
use crate::spec::coordination::lock::{Hold, Key, LockModel, Mode};
use crate::spec::coordination::restriction::without_lets;
use crate::spec::{ExprKind, Local, OperationId, Side, Spec, Type, print};
use crate::text::source::FileId;

const FILE: &str =
    r#"{"format": 1, "operations": {"withdraw": [{"lock": "account", "key": ["client"]}]}}"#;
const ASCENDING: &str = "ascending";
const HOLD: &str = r#"{"lock": "account", "key": ["client"], "mode": "exclusive"}"#;

/// Adds to the locks of the spec.
pub(super) fn read(reader: &mut Reader, file: FileId, model: &mut LockModel) {
    let (text, in_spec) = (tidied(&reader.spec.sources.file(file).text), model.clone());
    let operations = reader.document(&text, file).and_then(|document| {
        if document.text().starts_with('[') {
            let help = "a list of restrictions goes with `--restrictions`";
            reader.error(document.span, "expected an object, and this is a list", help);
            return None;
        }
        let whole = reader.object(document, &["format", "operations", "comment"], FILE)?;
        if let Some(format) = whole.get("format").filter(|format| format.text() != "1") {
            reader.error(
                format.span,
                "this format is unknown",
                "this version of cec reads format 1",
            );
        }
        let operations = reader.field(&whole, "operations", FILE)?;
        reader.object(operations, &[], FILE)
    });
    for Field { name, span, value: list } in
        operations.map(|operations| operations.fields).unwrap_or_default()
    {
        let Some(operation) = reader.operation(&name, span) else { continue };
        for node in reader.list(list, &format!("[{HOLD}]")) {
            let hold = hold(reader, node, operation, model);
            model.holds.extend(hold.filter(|hold| !in_spec.covers(hold)));
        }
    }
}

fn hold(
    reader: &mut Reader,
    node: Node,
    operation: OperationId,
    model: &mut LockModel,
) -> Option<Hold> {
    let object =
        reader.object(node, &["lock", "key", "mode", "each", "where", "order", "comment"], HOLD)?;
    let name = reader.field(&object, "lock", HOLD).and_then(|name| reader.string(name))?;
    let mode = match object
        .get("mode")
        .map(|mode| (reader.string(mode).map(|word| word.to_lowercase()), mode.span))
    {
        Some((word, _)) if word.as_deref()? == "shared" => Mode::Shared,
        Some((word, span)) if word.as_deref()? != "exclusive" => {
            reader.error(span, "there is no such mode", "the modes are `shared` and `exclusive`");
            return None;
        }
        _ => Mode::Exclusive,
    };
    let key = key(reader, &object, operation)?;
    let order = object.get("order");
    if let Some(order) = order
        && !reader.string(order)?.eq_ignore_ascii_case(ASCENDING)
    {
        reader.error(order.span, "there is no such order", "the only order is `ascending`");
    }
    let (lock, is_ascending) = (model.index_of(&name), order.is_some());
    let hold = Hold { operation, lock, key, mode, is_ascending, span: node.span };
    if let Some(message) = model.objection_to(&hold) {
        reader.error(node.span, message, "give one lock the same types of key everywhere");
        return None;
    }
    Some(hold)
}

fn key(reader: &mut Reader, object: &Object, id: OperationId) -> Option<Key> {
    let (spec, operation) = (reader.spec, &reader.spec.operations[id]);
    let own = |index: usize| without_lets(spec, id, &operation.param(Side::First, index));
    let mut context = Context {
        expected: None,
        names: operation
            .params
            .iter()
            .enumerate()
            .map(|(index, param)| (param.name.clone(), own(index)))
            .collect(),
        positions: (0..operation.declared_params().len()).map(own).collect(),
    };
    let mut key = Key::default();
    if object.get("each").or(object.get("where")).is_some() {
        const SET: &str =
            r#"{"lock": "stock", "key": ["k"], "each": "k: Sku", "where": "basket[k] != 0"}"#;
        let (each, condition) =
            (reader.field(object, "each", SET)?, reader.field(object, "where", SET)?);
        let local = variable(reader, each)?;
        context.names.push((local.name.clone(), local.expr()));
        key.each = Some((
            local,
            reader.expression(
                condition,
                &Context { expected: Some(Type::Bool), ..context.clone() },
            )?,
        ));
        reader.field(object, "key", SET)?;
    }
    let parts =
        object.get("key").map(|parts| reader.strings(parts, r#"["client"]"#)).unwrap_or_default();
    key.parts =
        parts.into_iter().map(|part| reader.expression(part, &context)).collect::<Option<_>>()?;
    if key.each.is_some() && key.parts.is_empty() {
        reader.error(
            object.span,
            "a set of keys needs a key",
            "name the variable of `each` in `key`",
        );
    }
    Some(key)
}

/// Reads `k: Sku`.
fn variable(reader: &mut Reader, node: Node) -> Option<Local> {
    let parsed = syntax::parse_expression(
        &format!("(forall {} :: true)", reader.string(node)?),
        node.span.file,
    );
    let typed = parsed
        .and_then(|parsed| reader.scope.expression(reader.spec, &parsed, &Context::default()));
    if let Ok(ExprKind::Bind { type_params, locals, .. }) = typed.as_ref().map(|expr| &expr.kind)
        && let ([], [only]) = (&type_params[..], &locals[..])
    {
        return Some(Local::new(&only.name, only.ty.clone(), node.span));
    }
    reader.error(node.span, "expected one variable with its type", "such as `k: Sku`");
    None
}

/// One lock that an operation takes, as the file has it.
#[derive(Serialize)]
pub struct HoldEntry<'a> {
    lock: &'a str,
    key: Vec<String>,
    mode: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    each: Option<String>,
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    condition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<&'static str>,
}

impl<'a> HoldEntry<'a> {
    pub fn of(spec: &Spec, model: &'a LockModel, hold: &Hold) -> HoldEntry<'a> {
        let text = |expr| print::clause(spec, hold.operation, expr);
        let key = hold.written_key(spec);
        let each = key.each.as_ref();
        HoldEntry {
            lock: &model.names[hold.lock],
            key: key.parts.iter().map(text).collect(),
            mode: hold.mode.to_string(),
            each: each.map(|(local, _)| format!("{}: {}", local.name, local.ty)),
            condition: each.map(|(_, condition)| text(condition)),
            order: hold.is_ascending.then_some(ASCENDING),
        }
    }
}

/// One lock a line, so that a change shows as a small diff.
pub fn write(spec: &Spec, model: &LockModel) -> String {
    let mut operations = spec.operations.iter_enumerated().map(|(id, operation)| {
        let holds = model
            .holds_of(id)
            .map(|hold| format!("\n      {}", json!(HoldEntry::of(spec, model, hold))))
            .join(",");
        format!(
            "\n    {}: [{holds}{}]",
            json!(operation.name),
            if holds.is_empty() { "" } else { "\n    " }
        )
    });
    format!("{{\n  \"format\": 1,\n  \"operations\": {{{}\n  }}\n}}\n", operations.join(","))
}
