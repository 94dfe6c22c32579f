//! The fields that `cec locks` adds to the document of a spec.

use itertools::Itertools;
use serde::Serialize;

use super::{Object, names};
use crate::language::coordination::lock_file::HoldEntry;
use crate::language::coordination::restriction_file::{self, RestrictionEntry};
use crate::report::fixes::{self, FixKind, FixText};
use crate::report::locks;
use crate::spec::{Spec, print};
use crate::verify::analysis::Checked;
use crate::verify::check::{Conclusion, Pair};
use crate::verify::locks::{Advice, Route};

#[derive(Serialize)]
pub struct AdviceFields<'a> {
    dependencies: Vec<DependencyEntry<'a>>,
    undecided_dependencies: Vec<DependencyEntry<'a>>,
    locks: LocksEntry<'a>,
    routes: Vec<RouteEntry<'a>>,
    not_idempotent: Vec<&'a str>,
    #[serde(flatten)]
    on_database: Option<DatabaseFields<'a>>,
}

#[derive(Serialize)]
struct DatabaseFields<'a> {
    fixes: Vec<FixEntry<'a>>,
    retry: Vec<&'static str>,
}

#[derive(Serialize)]
struct FixEntry<'a> {
    kind: FixKind,
    operations: Vec<&'a str>,
    clause: String,
    sql: Vec<String>,
}

#[derive(Serialize)]
struct DependencyEntry<'a> {
    operation: &'a str,
    on: &'a str,
}

#[derive(Serialize)]
struct LocksEntry<'a> {
    result: Option<Conclusion>,
    order: &'a [String],
    operations: Object<&'a str, Vec<HoldEntry<'a>>>,
    uncoordinated: Vec<&'a str>,
    undecided: Vec<Vec<&'a str>>,
    restrictions: Vec<RestrictionEntry<'a>>,
    needless_waits: Vec<Vec<&'a str>>,
}

#[derive(Serialize)]
struct RouteEntry<'a> {
    #[serde(rename = "type")]
    key_type: String,
    keys: Object<&'a str, String>,
    crossing: Vec<&'a str>,
}

impl<'a> AdviceFields<'a> {
    /// None unless locks were asked for.
    pub fn of(checked: &'a Checked) -> Option<AdviceFields<'a>> {
        let (spec, advice) = (&*checked.spec, checked.advice.as_ref()?);
        let redelivered = &advice.not_idempotent;
        let not_idempotent = redelivered.shown.iter().chain(&redelivered.undecided);
        Some(AdviceFields {
            dependencies: dependencies(spec, &advice.dependencies.shown),
            undecided_dependencies: dependencies(spec, &advice.dependencies.undecided),
            locks: locks(checked, advice),
            routes: advice.routes.iter().map(|found| route(spec, found)).collect(),
            not_idempotent: names(spec, not_idempotent.copied().sorted()),
            on_database: spec.store.is_database().then(|| DatabaseFields {
                fixes: fixes::all(spec, advice)
                    .into_iter()
                    .map(|FixText { kind, operations, clause, sql }| FixEntry {
                        kind,
                        operations: names(spec, operations),
                        clause,
                        sql,
                    })
                    .collect(),
                retry: fixes::to_retry(spec, advice).into_iter().map(|(code, _)| code).collect(),
            }),
        })
    }
}

fn dependencies<'a>(spec: &'a Spec, pairs: &[Pair]) -> Vec<DependencyEntry<'a>> {
    let entry = |&(operation, on): &Pair| DependencyEntry {
        operation: &spec.operations[operation].name,
        on: &spec.operations[on].name,
    };
    pairs.iter().map(entry).collect()
}

fn locks<'a>(checked: &'a Checked, advice: &'a Advice) -> LocksEntry<'a> {
    let (spec, model) = (&*checked.spec, &advice.model);
    let operations = spec.operations.iter_enumerated().map(|(id, operation)| {
        let holds = model.holds_of(id).map(|hold| HoldEntry::of(spec, model, hold));
        (operation.name.as_str(), holds.collect())
    });
    LocksEntry {
        result: checked.conclusion_with_locks(),
        order: &model.names,
        operations: operations.collect(),
        uncoordinated: names(spec, locks::uncoordinated(spec, advice)),
        undecided: advice.undecided.iter().map(|pair| names(spec, [pair.0, pair.1])).collect(),
        restrictions: restriction_file::entries(spec, &advice.restrictions),
        needless_waits: advice.needless_waits.iter().map(|it| names(spec, [it.0, it.1])).collect(),
    }
}

fn route<'a>(spec: &'a Spec, route: &Route) -> RouteEntry<'a> {
    let keys = (route.members.iter())
        .map(|(id, key)| (spec.operations[*id].name.as_str(), print::clause(spec, *id, key)));
    RouteEntry {
        key_type: route.key_type.to_string(),
        keys: keys.collect(),
        crossing: names(spec, route.crossing.iter().copied()),
    }
}
