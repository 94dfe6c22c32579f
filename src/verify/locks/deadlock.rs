//! Finds calls that can each hold a lock which the next one waits for.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::prover::engine::{Engine, Search};
use crate::spec::coordination::lock::{Hold, Key, LockModel};
use crate::spec::query::{CallId, Frame, Model, Query};
use crate::spec::{Expr, Local, Spec, print};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::verify::check::START;
use crate::verify::check::obligation::{enabled, parameter_facts};

const MAX_CALLS: usize = 4;
const MAX_CYCLES: usize = 200;
const MAX_WARNINGS: usize = 8;

/// A call that has one lock, and asks for another.
#[derive(Clone)]
struct Wait<'a> {
    held: &'a Hold,
    wanted: &'a Hold,
    /// All else that it has by then.
    earlier: Vec<&'a Hold>,
    /// Whether the two are keys of one lock, and the lower comes first.
    is_ordered: bool,
}

/// One warning for each group of operations that can deadlock.
pub fn warnings(engine: &Engine, locks: &LockModel) -> Vec<Diagnostic> {
    let waits = waits(&engine.spec, locks);
    let (mut cycles, mut warned, mut found) = (Vec::new(), Vec::<BTreeSet<_>>::new(), Vec::new());
    for (length, start) in
        (2..=MAX_CALLS).cartesian_product(waits.iter().filter(|it| !it.is_ordered))
    {
        extend(&waits, &mut vec![start], length, &mut cycles);
    }
    for cycle in cycles {
        let operations = cycle.iter().map(|wait| wait.held.operation).collect();
        if found.len() < MAX_WARNINGS
            && !warned.iter().any(|known| known.is_subset(&operations))
            && let Some(model) = calls(engine, &cycle)
        {
            found.push(warning(&engine.spec, locks, &cycle, &model));
            warned.push(operations);
        }
    }
    found
}

/// The waits that lie on a cycle of locks.
fn waits<'a>(spec: &Spec, locks: &'a LockModel) -> Vec<Wait<'a>> {
    let mut waits = Vec::new();
    for holds in spec.operations.keys().map(|id| locks.holds_of(id).collect_vec()) {
        let mut earlier: Vec<&Hold> = Vec::new();
        for group in holds.chunk_by(|a, b| a.lock == b.lock && a.is_ascending && b.is_ascending) {
            for (&wanted, &held) in group.iter().cartesian_product(earlier.iter().chain(group)) {
                let is_ordered = group.iter().any(|it| std::ptr::eq(*it, held));
                if !std::ptr::eq(held, wanted) || held.key.each.is_some() {
                    waits.push(Wait { held, wanted, earlier: earlier.clone(), is_ordered });
                }
            }
            earlier.extend(group);
        }
    }
    let steps: BTreeSet<_> = waits.iter().map(|it| (it.held.lock, it.wanted.lock)).collect();
    let leads = |from: usize, to: usize| {
        let reached = (1..MAX_CALLS).fold(BTreeSet::from([from]), |reached, _| {
            &reached | &steps.iter().filter(|it| reached.contains(&it.0)).map(|it| it.1).collect()
        });
        reached.contains(&to)
    };
    waits.retain(|wait| leads(wait.wanted.lock, wait.held.lock));
    waits
}

/// Adds the cycles of this length that begin with `path`. A longer one than two has no lock twice.
fn extend<'w, 'a>(
    waits: &'w [Wait<'a>],
    path: &mut Vec<&'w Wait<'a>>,
    length: usize,
    cycles: &mut Vec<Vec<&'w Wait<'a>>>,
) {
    let last = path[path.len() - 1];
    if path.len() == length {
        return cycles.extend(last.wanted.excludes(path[0].held).then(|| path.clone()));
    }
    for next in waits.iter().filter(|next| last.wanted.excludes(next.held)) {
        if cycles.len() < MAX_CYCLES
            && (length == 2 || path.iter().all(|it| it.held.lock != next.held.lock))
        {
            path.push(next);
            extend(waits, path, length, cycles);
            path.pop();
        }
    }
}

/// Calls that wait in this cycle. Locks come before preconditions, so those hold only if they can.
fn calls(engine: &Engine, cycle: &[&Wait]) -> Option<Model> {
    let (spec, mut query) = (&*engine.spec, enabled(&engine.spec, &[]));
    let calls = cycle.iter().map(|wait| query.add_call(wait.held.operation)).collect_vec();
    let mut keys = Vec::new();
    for (wait, &call) in cycle.iter().zip(&calls) {
        let [held, wanted] = [wait.held, wait.wanted].map(|it| one_key(&mut query, call, &it.key));
        // A call that has a key does not wait for it again, unless it asks for more.
        if wait.held.lock == wait.wanted.lock
            && (wait.is_ordered || wait.held.mode >= wait.wanted.mode)
        {
            query.assume(held.differs_from(&wanted), Frame::at(START).with_call(call));
        }
        keys.push([held, wanted]);
    }
    for (at, next) in (0..cycle.len()).circular_tuple_windows() {
        let frame = Frame::at(START).with_calls(calls[at], calls[next]);
        query.assume(keys[at][1].differs_from(&keys[next][0]).negated(), frame);
    }
    let has = |at: usize| {
        let earlier = cycle[at].earlier.iter().map(|hold| (*hold, &hold.key));
        earlier.chain([(cycle[at].held, &keys[at][0])]).collect_vec()
    };
    for [one, other] in (0..cycle.len()).array_combinations() {
        let mut facts = parameter_facts(spec, query.calls[calls[one]], query.calls[calls[other]]);
        let rivals = has(one).into_iter().cartesian_product(has(other));
        let rivals = rivals.filter(|((mine, _), (theirs, _))| mine.excludes(theirs));
        facts.extend(rivals.map(|((_, mine), (_, theirs))| mine.differs_from(theirs)));
        query.assume(Expr::all(facts), Frame::at(START).with_calls(calls[one], calls[other]));
    }
    let any = engine.find(&query, &Search::SMALLEST)?;
    calls.iter().for_each(|&call| query.assume_made_at(spec, call, START));
    Some(engine.find(&query, &Search::SMALLEST).unwrap_or(any).into_model())
}

/// The key, or any one of a set of keys.
fn one_key(query: &mut Query, call: CallId, key: &Key) -> Key {
    let Some((local, _)) = &key.each else { return key.clone() };
    let member = Local::new(&local.name, local.ty.clone(), local.span);
    let (parts, condition) = key.at(&member.expr());
    query.locals.push(member);
    query.assumptions.extend(Frame::at(START).with_call(call).claims(&condition));
    Key { parts, each: None }
}

fn warning(spec: &Spec, locks: &LockModel, cycle: &[&Wait], model: &Model) -> Diagnostic {
    let calls = cycle.iter().zip(&model.arguments).map(|(wait, arguments)| {
        let operation = &spec.operations[wait.held.operation];
        let declared = arguments.iter().take(operation.declared_params().len());
        let mut values = declared.map(|value| print::value(spec, &model.world, value));
        format!("{}({})", operation.name, values.join(", "))
    });
    let message = format!("{} can deadlock", english::list(calls, "and"));
    let Wait { held, wanted, .. } = cycle[0];
    let help = if !cycle.iter().map(|wait| wait.held.lock).all_equal() {
        "let every operation take these locks in the same order"
    } else if held.mode < wanted.mode && held.key.same_as(&wanted.key) {
        "take the lock once, in the stronger mode"
    } else {
        r#"take the keys of one lock together, in ascending order: say `acquires {:ascending} …`, or `"order": "ascending"` on each in a locks file"#
    };
    let waits = cycle.iter().unique_by(|wait| wait.wanted.span);
    let warning = waits.fold(Diagnostic::warning("deadlock", message), |warning, wait| {
        let label = format!("waits for this while it holds `{}`", locks.show(spec, wait.held));
        warning.at(wait.wanted.span, label)
    });
    warning.help(help)
}
