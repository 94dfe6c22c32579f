//! The statements of one transaction, as SQL.

use itertools::Itertools;

use crate::report::sql::expression::{Translator, at_keys, kept};
use crate::report::sql::tables::{Sql, Tables, Unsayable};
use crate::spec::coordination::lock::{Hold, Mode};
use crate::spec::effect::RowWrite;
use crate::spec::history::database::SessionId;
use crate::spec::history::{Call, Entry};
use crate::spec::transaction::{Step, Test, Transaction, is_present, takes_effect};
use crate::spec::{Expr, ExprKind, Local, Time};

pub fn of(
    tables: &Tables,
    transaction: &Transaction,
    id: SessionId,
    call: &Call,
) -> Result<Vec<String>, Unsayable> {
    let (mut translator, mut statements, mut seen) =
        (Translator::new(tables, Some(call)), Vec::new(), 0);
    for (at, step) in transaction.steps.iter().enumerate() {
        if !matches!(step, Step::Write(write) if write.joins_previous) {
            seen = at;
        }
        translator.hidden = [0, seen].map(|first| overwritten(tables, id, first..at));
        statements.push(match step {
            Step::Acquire(hold) => acquire(&translator, hold)?,
            Step::Test(test) => check(&translator, test)?,
            Step::Write(write) => update(&translator, write)?,
            Step::Read(read) => {
                let sql = keep(&translator, &format!("read{at}"), &read.value)?;
                translator
                    .locals
                    .push((read.local.clone(), kept(&format!("read{at}"), &read.local.ty)?));
                sql
            }
        });
    }
    Ok(statements)
}

/// The rows that some steps write in the run, with the values that the session saw there before.
/// An application would have those in variables.
fn overwritten(tables: &Tables, id: SessionId, steps: std::ops::Range<usize>) -> Vec<Entry> {
    let (mut committed, mut own, mut found) = (&tables.run.start, Vec::<&Entry>::new(), Vec::new());
    for event in &tables.run.events {
        committed = event.state.as_ref().unwrap_or(committed);
        for entry in event.action.written.iter().filter(|_| event.action.session == id) {
            let earlier = own.iter().rfind(|it| it.cell == entry.cell).map(|it| it.value.clone());
            let value = earlier.unwrap_or_else(|| tables.evaluator.read(committed, &entry.cell));
            found.extend(
                steps
                    .contains(&event.action.step)
                    .then(|| Entry { cell: entry.cell.clone(), value }),
            );
            own.push(entry);
        }
    }
    found.into_iter().unique_by(|it| it.cell.clone()).collect()
}

fn keep(translator: &Translator, name: &str, value: &Expr) -> Sql {
    Ok(format!(
        "SELECT set_config('cec.{name}', ({})::text, true) AS read;",
        translator.whole(value)?
    ))
}

fn conditions(parts: impl IntoIterator<Item = String>) -> String {
    let whole = parts.into_iter().filter(|it| it != "true").join(" AND ");
    if whole.is_empty() { whole } else { format!(" WHERE {whole}") }
}

fn acquire(translator: &Translator, hold: &Hold) -> Sql {
    let (inner, mut rest) =
        translator.ranging_over(&Vec::from_iter(hold.key.each.iter().map(|it| it.0.clone())))?;
    if let Some((_, condition)) = &hold.key.each {
        rest = format!(" FROM {rest}{}", conditions([inner.whole(condition)?]));
    }
    let parts: Vec<_> = hold.key.parts.iter().map(|it| inner.whole(it)).try_collect()?;
    let key = if parts.is_empty() {
        "0".into()
    } else {
        format!("hashtext(concat_ws(':', {}))", parts.join(", "))
    };
    let shared = if hold.mode == Mode::Shared { "_shared" } else { "" };
    Ok(format!("SELECT pg_advisory_xact_lock{shared}({}, {key}) AS locked{rest};", hold.lock))
}

fn check(translator: &Translator, test: &Test) -> Sql {
    let (mut inner, mut sql) = (translator.clone(), String::new());
    for (row, name) in &test.locked {
        let keys: Vec<_> = row.keys().map(|it| translator.whole(it)).try_collect()?;
        inner.locals.push((name.clone(), "own.v".into()));
        let picks = conditions(
            at_keys("own", &keys).into_iter().chain([inner.whole(&is_present(&name.expr()))?]),
        );
        sql += &format!(
            "SELECT v FROM {} own{picks} FOR UPDATE; ",
            translator.tables.name(row.variable)
        );
        inner.locals.push((name.clone(), translator.whole(&row.expr)?));
    }
    Ok(sql
        + &match test.clause.defines {
            Some(index) => keep(&inner, &format!("let{index}"), &test.expr)?,
            None => format!("SELECT require({});", inner.whole(&test.expr)?),
        })
}

fn update(translator: &Translator, write: &RowWrite) -> Sql {
    let (mut inner, variable) = (translator.clone(), write.row.variable);
    let columns = (1..=write.row.keys().count()).map(|at| format!("own.k{at}")).collect_vec();
    let bound = write.row.keys().zip(&columns).filter_map(|(key, column)| match &key.kind {
        ExprKind::Local(local) if write.bound.contains(local) => {
            Some((local.clone(), column.clone()))
        }
        _ => None,
    });
    inner.locals.extend(bound.unique_by(|(local, _)| Local::clone(local)));
    let [committed, seen] = [Time::Old, Time::Now]
        .map(|time| translator.as_seen(variable, &columns, time, "own.v".into()));
    inner.locals.extend(write.own.locals().into_iter().zip([committed?, seen?, "own.v".into()]));
    let mut parts = Vec::new();
    for (key, column) in write.row.keys().zip(&columns) {
        parts.extend(
            Some(inner.whole(key)?)
                .filter(|key| key != column)
                .map(|key| format!("{column} = {key}")),
        );
    }
    for condition in
        [&write.when, &write.guard, &takes_effect(&write.own.current.expr(), &write.value)]
    {
        parts.push(inner.whole(condition)?);
    }
    Ok(format!(
        "UPDATE {} own SET v = {}{};",
        translator.tables.name(variable),
        inner.whole(&write.value)?,
        conditions(parts)
    ))
}
