//! The `{:enforced}` clauses, as real constraints.
//!
//! Each variable has a table of its own, and a constraint often spans several. So it stands on a
//! mirror: a table that a call brings up to date just before it commits.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::report::sql::expression::Translator;
use crate::report::sql::tables::{Unsayable, type_of};
use crate::spec::effect::Place;
use crate::spec::{Expr, Local, VariableId};
use crate::verify::stores::database::constraint::{self, Constraint, Rule};
use crate::verify::stores::database::rows_of;

pub struct Mirror {
    pub create: Vec<String>,
    pub update: String,
    pub read: BTreeSet<VariableId>,
}

/// Those of the clauses that read any of the `written` variables.
pub fn mirrors(translator: &Translator, written: &[VariableId]) -> Result<Vec<Mirror>, Unsayable> {
    let (spec, mut mirrors) = (translator.tables.spec, Vec::new());
    for clause in spec.invariant_clauses.iter().filter(|clause| clause.is_enforced) {
        let whole = Expr::all(clause.conjuncts.clone());
        if !whole.variables().iter().any(|id| written.contains(id)) {
            continue;
        }
        let mut add = |bound: &[Local],
                       when: &Expr,
                       columns: &[Expr],
                       rule: &dyn Fn(&str, usize) -> String| {
            let names = (1..=columns.len()).map(|at| format!("c{at}")).join(", ");
            let made = mirror(
                translator,
                mirrors.len(),
                bound,
                when,
                columns,
                &rule(&names, mirrors.len()),
            );
            made.map(|it| mirrors.push(it))
        };
        let (always, check) = (Expr::bool(true), |_: &str, _| "CHECK (c1)".to_owned());
        let unique = |columns: &str, _| format!("UNIQUE ({columns})");
        let Some(constraints) = constraint::of(spec, clause) else {
            add(&[], &always, &[whole], &check)?;
            continue;
        };
        for constraint @ Constraint { when, rule, .. } in &constraints {
            let bound = constraint.bound();
            match rule {
                // With the values beside it, two calls that change one row conflict as on one table.
                Rule::Check(condition) => {
                    let values = Place::all_in(condition)
                        .into_iter()
                        .filter(Place::is_row)
                        .map(|it| it.expr);
                    add(
                        &bound,
                        &always,
                        &[condition.clone()].into_iter().chain(values).collect_vec(),
                        &check,
                    )?
                }
                Rule::Unique(columns) => add(
                    &bound,
                    when,
                    &[&columns[..], std::slice::from_ref(&always)].concat(),
                    &|it, at| unique(it, at) + " DEFERRABLE",
                )?,
                Rule::ForeignKey { target, exists } => {
                    let (parent, ids) = rows_of(spec, target.variable);
                    let exists = exists.replace(&mut |part| {
                        part.same_as(&target.expr).then(|| parent.expr.clone())
                    });
                    add(
                        &ids,
                        &exists,
                        &parent.keys().cloned().chain([always.clone()]).collect_vec(),
                        &unique,
                    )?;
                    let references = |columns: &str, at: usize| {
                        format!(
                            "FOREIGN KEY ({columns}) REFERENCES \"constraint {at}\" ({columns}) DEFERRABLE INITIALLY DEFERRED"
                        )
                    };
                    add(
                        &bound,
                        when,
                        &target.keys().cloned().chain([always.clone()]).collect_vec(),
                        &references,
                    )?
                }
                Rule::Exclusion { columns, range, includes_end } => {
                    let equal = (3..3 + columns.len()).map(|at| format!(", int8range(hashtext(c{at}::text), hashtext(c{at}::text), '[]') WITH &&"));
                    let (end, equal) = (if *includes_end { ']' } else { ')' }, { equal }.join(""));
                    let rule = |_: &str, _| {
                        format!(
                            "EXCLUDE USING gist (numrange(c1, c2, '[{end}') WITH &&{equal}) WHERE (c1 <= c2) DEFERRABLE"
                        )
                    };
                    add(&bound, when, &[&range[..], columns].concat(), &rule)?
                }
            }
        }
    }
    Ok(mirrors)
}

/// A row for each value of `bound`, whose columns are null unless `when` holds.
fn mirror(
    translator: &Translator,
    index: usize,
    bound: &[Local],
    when: &Expr,
    columns: &[Expr],
    rule: &str,
) -> Result<Mirror, Unsayable> {
    let (name, mut inner) = (format!("\"constraint {}\"", index + 1), translator.clone());
    inner.locals.extend(bound.iter().cloned().zip((1..).map(|at| format!("own.k{at}"))));
    let (mut definitions, mut values) = (vec!["at int".to_owned()], Vec::new());
    for (local, at) in bound.iter().zip(1..) {
        definitions.push(format!("k{at} {}", type_of(&local.ty)?));
    }
    for (column, at) in columns.iter().zip(1..) {
        definitions.push(format!("c{at} {}", type_of(&column.ty)?));
        values.push(format!("CASE WHEN {} THEN {} END", inner.whole(when)?, inner.whole(column)?));
    }
    let keys = translator.tables.tuples(&bound.iter().map(|it| it.ty.clone()).collect_vec())?;
    let rows = keys.iter().zip(1..).map(|(key, at)| {
        Ok(format!(
            "({})",
            [format!("{at}")].into_iter().chain(translator.tables.literals(key)?).join(", ")
        ))
    });
    let rows = rows.collect::<Result<Vec<_>, Unsayable>>()?.join(", ");
    let (targets, values) =
        ((1..=columns.len()).map(|at| format!("c{at}")).join(", "), values.join(", "));
    let update = format!(
        "UPDATE {name} own SET ({targets}) = ROW({values}) WHERE ROW({targets}) IS DISTINCT FROM ROW({values});"
    );
    let create = vec![
        format!("CREATE TABLE {name} ({}, {rule});", definitions.join(", ")),
        format!("INSERT INTO {name} VALUES {rows};"),
        update.clone(),
    ];
    Ok(Mirror {
        create,
        update,
        read: columns.iter().chain([when]).flat_map(Expr::variables).collect(),
    })
}
