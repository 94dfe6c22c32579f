//! The report as one JSON document.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::{locks, wording};
use crate::language::coordination::{lock_file, restriction_file};
use crate::spec::coordination::restriction::by_position;
use crate::spec::query::StateOrigin;
use crate::spec::{self, OperationId, Spec, Substitution, Value, print};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{Sources, Span};
use crate::verify::analysis::{Analysis, Checked, Finding};
use crate::verify::check::{Check, Pair};
use crate::verify::locks::Advice;
use crate::verify::story::Evidence;

const FORMAT: u32 = 1;

pub fn document(analysis: &Analysis) -> Json {
    let mut document = json!({
        "format": FORMAT,
        "file": analysis.name(),
        "result": analysis.conclusion,
        "diagnostics": analysis.diagnostics.iter().map(|found| diagnostic(found, &analysis.sources)).collect_vec(),
        "checks": [],
        "conflicts": [],
    });
    let Some(checked) = &analysis.checked else { return document };
    let findings: BTreeMap<usize, &Finding> =
        checked.findings.iter().map(|finding| (finding.check, finding)).collect();
    let checks = checked
        .verdict
        .checks
        .iter()
        .enumerate()
        .map(|(at, one)| check(&checked.spec, one, findings.get(&at).copied()));
    document["checks"] = checks.collect();
    document["conflicts"] =
        checked.verdict.conflicts().into_iter().map(|pair| conflict(checked, pair)).collect();
    document["assumptions"] = json!(wording::assumptions(&checked.spec));
    if let Some(advice) = &checked.advice {
        add_advice(&mut document, checked, advice);
    }
    document
}

fn place(sources: &Sources, span: Span) -> Json {
    let (line, column) = sources.position(span);
    json!({ "file": sources.file(span.file).name, "line": line, "column": column })
}

fn merged(mut object: Json, more: Json) -> Json {
    if let (Json::Object(object), Json::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

fn diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    let severity = format!("{:?}", diagnostic.severity).to_lowercase();
    let words = json!({ "severity": severity, "code": diagnostic.code, "message": diagnostic.message, "help": diagnostic.help });
    merged(words, diagnostic.span().map(|span| place(sources, span)).unwrap_or_default())
}

fn names(spec: &Spec, operations: impl IntoIterator<Item = OperationId>) -> Json {
    operations.into_iter().map(|id| spec.operations[id].name.as_str()).collect()
}

fn check(spec: &Spec, check: &Check, finding: Option<&Finding>) -> Json {
    let operations = names(spec, check.subject.operations.iter().copied());
    let mut entry =
        json!({ "kind": check.subject.kind, "operations": operations, "status": check.status });
    if let Some(index) = check.subject.example {
        entry["example"] = json!(index + 1);
    }
    if let Some(doubt) = &check.doubt {
        entry["reason"] = json!(doubt.reason.to_string());
    }
    let Some(Finding { story, example, .. }) = finding else { return entry };
    let clause =
        |span: Span| merged(json!({ "text": spec.sources.text(span) }), place(&spec.sources, span));
    entry["message"] = json!(story.headline);
    entry["clauses"] = story
        .labels
        .iter()
        .map(|label| merged(clause(label.span), json!({ "message": label.message })))
        .collect();
    entry["notes"] = json!(story.notes);
    for (key, value) in
        [("help", json!(story.help)), ("harm", json!(story.harm)), ("as_example", json!(example))]
    {
        if !value.is_null() {
            entry[key] = value;
        }
    }
    if let Some(evidence) = &story.evidence {
        entry["counterexample"] = counterexample(spec, evidence, check.subject.operations.len());
        if let Some(span) = evidence.violated {
            let bindings: Map<String, Json> = evidence
                .bindings
                .iter()
                .map(|(name, value)| (name.clone(), json!(value)))
                .collect();
            entry["counterexample"]["violated"] = merged(clause(span), json!({ "for": bindings }));
        }
    }
    entry
}

/// Of a pair's story, the calls that follow the pair are listed apart.
fn counterexample(spec: &Spec, evidence: &Evidence, subjects: usize) -> Json {
    let (query, model) = (&evidence.query, &evidence.model);
    let world = &model.world;
    let named = |names: &mut dyn Iterator<Item = (&String, &spec::Type)>,
                 values: &[Value]|
     -> Map<String, Json> {
        names
            .zip(values)
            .map(|((name, ty), value)| (name.clone(), spec::json::value(spec, world, value, ty)))
            .collect()
    };
    let mut calls = (query.calls.iter().zip(&model.arguments))
        .map(|(&id, arguments)| {
            let operation = &spec.operations[id];
            json!({ "operation": operation.name, "arguments": named(&mut operation.params.iter().map(|p| (&p.name, &p.ty)), arguments) })
        })
        .collect_vec();
    let later = calls.split_off(if subjects == 2 { 2 } else { calls.len() });
    let states = model.states.iter().enumerate().map(|(state, values)| {
        let variables = named(
            &mut spec.variables.iter().map(|variable| (&variable.name, &variable.ty)),
            values,
        );
        let relation = match query.states[state] {
            StateOrigin::After { from, .. } => json!({ "from": from }),
            StateOrigin::EqualTo(other) => json!({ "equal_to": other }),
            StateOrigin::Free if state > 0 => json!({ "origin": true }),
            StateOrigin::Free => Json::Null,
        };
        merged(json!({ "after": evidence.calls_before(state), "variables": variables }), relation)
    });
    let functions = world.functions.iter().map(|((id, type_args), table)| {
        let function = &spec.functions[*id];
        let types: Substitution =
            function.type_params.iter().cloned().zip(type_args.iter().cloned()).collect();
        let params = function.params.iter().map(|param| param.ty.substitute(&types)).collect_vec();
        let table =
            spec::json::table(spec, world, table, &params, &function.result.substitute(&types));
        merged(json!({ "name": function.name }), spec::json::instance(type_args, table))
    });
    let by_zero = world.by_zero.iter().map(|(op, table)| {
        let number =
            if *op == spec::BinaryOp::RealDiv { spec::Type::Real } else { spec::Type::Int };
        merged(
            json!({ "name": format!("{op:?} by zero").to_lowercase() }),
            spec::json::table(spec, world, table, std::slice::from_ref(&number), &number),
        )
    });
    json!({
        "constants": named(&mut spec.constants.iter().map(|constant| (&constant.name, &constant.ty)), &world.constants),
        "functions": functions.chain(by_zero).collect_vec(),
        "sizes": world.sizes.iter().map(|(ty, size)| (ty.to_string(), json!(size))).collect::<Map<_, _>>(),
        "calls": calls,
        "later_calls": later,
        "states": states.collect_vec(),
    })
}

fn conflict(checked: &Checked, pair: Pair) -> Json {
    let spec = &*checked.spec;
    let mut entry = json!({ "operations": names(spec, [pair.0, pair.1]) });
    if let Some(waiver) = checked.waivers.get(&pair) {
        entry["waived"] = json!(waiver.reason);
    }
    if let Some(alternatives) =
        checked.advice.as_ref().and_then(|advice| advice.alternatives.get(&pair))
    {
        let atoms = |conjuncts: Vec<spec::Expr>| {
            conjuncts.iter().map(|atom| by_position(spec, pair, atom)).collect::<Json>()
        };
        entry["restrictions"] =
            alternatives.iter().map(|found| atoms(found.conjuncts(pair.0 == pair.1))).collect();
    }
    entry
}

fn add_advice(document: &mut Json, checked: &Checked, advice: &Advice) {
    let (spec, model) = (&*checked.spec, &advice.model);
    let dependency = |&(operation, on): &Pair| json!({ "operation": spec.operations[operation].name, "on": spec.operations[on].name });
    let holds = spec.operations.iter().enumerate().map(|(id, operation)| {
        (
            operation.name.clone(),
            model.holds_of(id).map(|hold| lock_file::hold_to_json(spec, model, hold)).collect(),
        )
    });
    let routes = advice.routes.iter().map(|route| {
        let keys = route.members.iter().map(|(id, key)| (spec.operations[*id].name.clone(), json!(print::clause(spec, *id, key))));
        json!({ "type": route.key_type.to_string(), "keys": keys.collect::<Map<_, _>>(), "crossing": names(spec, route.crossing.iter().copied()) })
    });
    document["dependencies"] = advice.dependencies.shown.iter().map(dependency).collect();
    document["undecided_dependencies"] =
        advice.dependencies.undecided.iter().map(dependency).collect();
    document["locks"] = json!({
        "result": checked.conclusion_with_locks(),
        "order": model.names,
        "operations": holds.collect::<Map<_, _>>(),
        "uncoordinated": names(spec, locks::uncoordinated(spec, advice)),
        "undecided": advice.undecided.iter().map(|&(first, second)| names(spec, [first, second])).collect_vec(),
        "restrictions": restriction_file::entries(spec, &advice.restrictions),
    });
    document["routes"] = routes.collect();
    document["not_idempotent"] = names(
        spec,
        advice
            .not_idempotent
            .shown
            .iter()
            .chain(&advice.not_idempotent.undecided)
            .copied()
            .sorted(),
    );
}
