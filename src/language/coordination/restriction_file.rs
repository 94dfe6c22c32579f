//! Restrictions and waivers, in the JSON of the original CEC tool.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::json::{Node, Reader, tidied};
use crate::language::typing::Context;
use crate::spec::coordination::restriction::{Restrictions, by_position, mirrored, without_lets};
use crate::spec::coordination::{Coordination, Pair, Stated, Waiver};
use crate::spec::{BinaryOp, Expr, ExprKind, OperationId, Side, Spec, Type};
use crate::text::source::FileId;

const FIELDS: [&str; 6] =
    ["operation1", "operation2", "restrictions", "waive", "checks", "comment"];
const ENTRY: &str =
    r#"{"operation1": "withdraw", "operation2": "withdraw", "restrictions": ["@1 != @3"]}"#;

pub(super) fn read(reader: &mut Reader, file: FileId, coordination: &mut Coordination) {
    let text = tidied(&reader.spec.sources.file(file).text);
    let Some(document) = reader.document(&text, file) else { return };
    for node in reader.list(document, &format!("[{ENTRY}]")) {
        entry(reader, node, coordination);
    }
}

fn entry(reader: &mut Reader, node: Node, coordination: &mut Coordination) -> Option<()> {
    let object = reader.object(node, &FIELDS, ENTRY)?;
    let [first, second] = [FIELDS[0], FIELDS[1]].map(|field| {
        let node = reader.field(&object, field, ENTRY)?;
        let name = reader.string(node)?;
        reader.operation(&name, node.span)
    });
    let (first, second) = (first?, second?);
    let pair = (first.min(second), first.max(second));
    if let Some(waive) = object.get("waive") {
        let reason = serde_json::from_str::<String>(waive.text()).unwrap_or_default();
        if reason.trim().is_empty() {
            reader.error(
                waive.span,
                "a waiver needs a reason",
                r#"write `"waive": "why this conflict is acceptable"`"#,
            );
        }
        let [accepts_instability, accepts_divergence] =
            object.get("checks").map_or([true; 2], |list| waived_checks(reader, list));
        let span = waive.span;
        coordination.waivers.push(Waiver {
            pair,
            accepts_instability,
            accepts_divergence,
            reason,
            span,
        });
        object.get("restrictions")?;
    } else if let Some(list) = object.get("checks") {
        reader.error(list.span, "`checks` belongs to a waiver", r#"add `"waive": "the reason"`"#);
    }
    let list = reader.field(&object, "restrictions", ENTRY)?;
    let context = context(reader.spec, (first, second));
    let mut conjuncts = Vec::new();
    for node in reader.strings(list, r#"["@1 != @3"]"#) {
        let Some(expr) = reader.expression(node, &context) else { continue };
        if expr.contains(&compares_with_itself) {
            reader.error(
                node.span,
                "this compares a parameter with itself",
                "the second call's `x` is written `x'`",
            );
        }
        conjuncts.push(if first <= second { expr } else { mirrored(&expr) });
    }
    coordination.stated.extend((!conjuncts.is_empty()).then_some(Stated {
        pair,
        conjuncts,
        span: list.span,
    }));
    Some(())
}

/// Whether the list names stability, and commutativity.
fn waived_checks(reader: &mut Reader, list: Node) -> [bool; 2] {
    const CHECKS: [&str; 2] = ["stability", "commutativity"];
    const HELP: &str = "a waiver accepts `stability`, `commutativity` or both";
    let (nodes, mut named) = (reader.strings(list, r#"["commutativity"]"#), [false; 2]);
    if nodes.is_empty() {
        reader.error(list.span, "this waiver accepts no check", HELP);
    }
    for node in nodes {
        let Some(name) = reader.string(node) else { continue };
        match CHECKS.iter().position(|check| check.eq_ignore_ascii_case(&name)) {
            Some(at) => named[at] = true,
            None => reader.error(node.span, "no such check can be waived", HELP),
        }
    }
    named
}

fn compares_with_itself(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, a, b) if matches!(a.kind, ExprKind::Param(..)) && a.same_as(b))
}

/// `x` is the first call's parameter of that name, or else the second's; `x'` is the second's.
fn context(spec: &Spec, (first, second): Pair) -> Context {
    let params = |id: OperationId, side: Side| {
        let operation = &spec.operations[id];
        let own = (0..operation.params.len())
            .map(move |index| without_lets(spec, id, &operation.param(Side::First, index)));
        let placed = own.map(move |expr| if side == Side::First { expr } else { mirrored(&expr) });
        operation.params.iter().map(|param| &param.name).zip(placed).collect_vec()
    };
    let (mut names, mut positions) = (Vec::new(), Vec::new());
    for (id, side) in [(second, Side::Second), (first, Side::First)] {
        let operation = &spec.operations[id];
        for (name, expr) in params(id, side) {
            let spellings = [name.clone(), format!("{}.{name}", operation.name)];
            let primed = spellings
                .clone()
                .map(|name| name + "'")
                .into_iter()
                .filter(|_| side == Side::Second);
            names.extend(primed.chain(spellings).map(|name| (name, expr.clone())));
        }
        positions.splice(
            0..0,
            (0..operation.declared_params().len()).map(|index| operation.param(side, index)),
        );
    }
    Context { expected: Some(Type::Bool), names, positions }
}

/// The restrictions of one pair, as the file has them.
#[derive(Serialize)]
pub struct RestrictionEntry<'a> {
    operation1: &'a str,
    operation2: &'a str,
    restrictions: Vec<String>,
}

pub fn entries<'a>(spec: &'a Spec, restrictions: &Restrictions) -> Vec<RestrictionEntry<'a>> {
    let entries = restrictions.iter().map(|(&pair, conjuncts)| RestrictionEntry {
        operation1: &spec.operations[pair.0].name,
        operation2: &spec.operations[pair.1].name,
        restrictions: conjuncts.iter().map(|conjunct| by_position(spec, pair, conjunct)).collect(),
    });
    entries.collect()
}

/// One entry a line, so that a change shows as a small diff.
pub fn write(spec: &Spec, restrictions: &Restrictions) -> String {
    format!(
        "[{}\n]\n",
        entries(spec, restrictions).iter().map(|entry| format!("\n  {}", json!(entry))).join(",")
    )
}
