//! Escrow. The room under a numeric bound is shared out, and each replica spends only its share.

use itertools::Itertools;

use super::references::implications;
use super::{Change, ChangeId, Context};
use crate::assist::redesign::editor::{Companion, Editor};
use crate::assist::redesign::sites::{Site, Slot, is_fixed};
use crate::language::syntax::tree::Section;
use crate::prover::engine::Effort;
use crate::spec::query::Frame;
use crate::spec::{
    BinaryOp, Definition, Expr, ExprKind, Local, OperationId, Spec, Type, UnaryOp, print,
};
use crate::verify::check::START;
use crate::verify::check::obligation::enabled;

/// `forall keys :: lower <= upper`
struct Bound {
    keys: Vec<Local>,
    lower: Expr,
    upper: Expr,
}

/// A part of a bound that reads the state: a number, or a sum or a count over one more key.
struct Quantity {
    slot: Slot,
    is_aggregate: bool,
    /// Whether the room grows with it.
    gives_room: bool,
}

/// The terms of a sum, each with whether it is added.
fn terms(sum: &Expr, is_added: bool) -> Vec<(bool, &Expr)> {
    match &sum.kind {
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
            [terms(left, is_added), terms(right, is_added == (*op == BinaryOp::Add))].concat()
        }
        ExprKind::Unary(UnaryOp::Negate, inner) => terms(inner, !is_added),
        _ => vec![(is_added, sum)],
    }
}

/// Those that are added come first. `None` for no terms.
fn sum(terms: Vec<(bool, &Expr)>) -> Option<Expr> {
    terms.into_iter().sorted_by_key(|(is_added, _)| !is_added).fold(
        None,
        |sum, (is_added, term)| {
            let op = if is_added { BinaryOp::Add } else { BinaryOp::Sub };
            Some(match sum {
                None if is_added => term.clone(),
                _ => Expr::binary(op, sum.unwrap_or(Expr::int(0)), term.clone()),
            })
        },
    )
}

fn bounds(spec: &Spec) -> impl Iterator<Item = Bound> {
    spec.invariant.iter().flat_map(implications).filter_map(|(keys, premises, conclusion)| {
        let ExprKind::Binary(op, left, right) = &conclusion.kind else { return None };
        let (mut lower, upper) = match op {
            BinaryOp::Le | BinaryOp::Lt => (left.clone(), right.clone()),
            BinaryOp::Ge | BinaryOp::Gt => (right.clone(), left.clone()),
            _ => return None,
        };
        if matches!(op, BinaryOp::Lt | BinaryOp::Gt) {
            lower = Expr::binary(BinaryOp::Add, lower, Expr::int(1));
        }
        (premises.is_empty() && upper.ty == Type::Int).then_some(Bound { keys, lower, upper })
    })
}

impl Bound {
    fn quantities(&self, spec: &Spec) -> Option<Vec<Quantity>> {
        let all = [terms(&self.upper, true), terms(&self.lower, false)].concat().into_iter();
        let quantities =
            all.filter(|(_, term)| !term.variables().is_empty()).map(|(gives_room, term)| {
                if let Some(slot) = Slot::of(spec, term) {
                    return Some(Quantity { slot, is_aggregate: false, gives_room });
                }
                let ExprKind::Call { function, args, .. } = &term.kind else { return None };
                let function = &spec.functions[*function];
                (matches!(function.definition, Definition::Sum) || function.name == "countOf")
                    .then_some(())?;
                Some(Quantity {
                    slot: Slot::of(spec, args.first()?)?,
                    is_aggregate: true,
                    gives_room,
                })
            });
        quantities.collect()
    }

    /// The bound's keys for a write to one of its quantities.
    fn keys_at(&self, quantity: &Quantity, site: &Site) -> Option<Vec<Expr>> {
        let own = &quantity.slot.keys;
        (site.is_single
            && site.target.keys.len() == own.len() + usize::from(quantity.is_aggregate))
        .then_some(())?;
        let keys = self.keys.iter().map(|key| own.iter().position(|it| it.same_as(&key.expr())));
        keys.map(|at| Some(site.target.keys[at?].clone())).collect()
    }
}

pub fn shares(context: &Context) -> Vec<Change> {
    bounds(context.spec()).filter_map(|bound| share_out(context, &bound)).collect()
}

fn share_out(context: &Context, bound: &Bound) -> Option<Change> {
    let (spec, version) = (context.spec(), context.version);
    let quantities = bound.quantities(spec)?;
    let show = |expr: &Expr| print::expr(spec, expr, &|_, _| String::new());
    let (lower, upper, name) =
        (show(&bound.lower), show(&bound.upper), quantities.first()?.slot.column.name(spec));
    let is_from_zero = lower == "0";
    let room = if is_from_zero {
        upper.clone()
    } else {
        show(&Expr::binary(BinaryOp::Sub, bound.upper.clone(), bound.lower.clone()))
    };

    let mut editor = Editor::new(context);
    let known = context.solo.params.iter().find(|(_, ty)| ty != "Stamp").map(|(_, ty)| ty.clone());
    let replica = known.unwrap_or_else(|| version.unused("Replica"));
    let (here, is_new) = editor.shared_param("here", &replica, "replica");
    if is_new {
        editor.append(Section::Init, format!("type {replica};"));
    }
    editor.import("BoundedCounter");
    let keys = bound.keys.iter().map(|it| (print::escaped(&it.name), it.ty.to_string())).collect();
    let adopted = format!("(lambda any#: {replica} :: 0)[{here} := {room}]");
    let about = format!("Each replica's share of `{room}`.");
    let shares = editor.companion(
        &format!("{name}Shares"),
        &about,
        keys,
        [&format!("BoundedCounter {replica}"), &adopted],
    );
    let entry = shares.entry();
    let total = format!(
        "{}boundedValue({entry})",
        if is_from_zero { String::new() } else { format!("{lower} + ") }
    );
    for (section, relation) in [(Section::Invariant, "<="), (Section::Start, "==")] {
        editor.append(section, shares.everywhere(&format!("boundedIsValid({entry});")));
        editor.append(section, shares.everywhere(&format!("{total} {relation} {upper};")));
    }
    editor.solo.conditions.push(shares.everywhere(&format!("{entry}[{here}] == {room}")));

    let mut spenders = Vec::new();
    for quantity in &quantities {
        for site in context
            .sites
            .iter()
            .filter(|it| it.target.column.variable == quantity.slot.column.variable)
        {
            if site.target.column == quantity.slot.column {
                let share =
                    shares.at(context.keys(site.operation, &bound.keys_at(quantity, site)?));
                editor.pass_param(site.operation);
                let spends = follow(context, &mut editor, (site, quantity), [&share, &here])?;
                spenders.extend(spends.then_some(site.operation));
            }
        }
    }
    let is_about_bound = |it: &Expr| {
        quantities.iter().any(|part| it.variables().contains(&part.slot.column.variable))
    };
    let mut checks = context.stale();
    checks.retain(|(id, it)| spenders.contains(id) && is_about_bound(it));
    checks.first()?;
    checks.into_iter().for_each(|(id, it)| editor.check_at_origin(id, it));

    let (giving, procedure) = hand_over(context, &shares, [&here, &replica]);
    editor.append(Section::Operations, procedure);
    let spenders = context.names(spenders, "or");
    Some(editor.finish(
        ChangeId::Escrow(room.clone()),
        format!("Each replica spends only its own share of `{room}`"),
        format!("A call of {spenders} is refused where the replica's share is too small, although another has enough. {giving} moves some across."),
    ))
}

/// Lets the share follow one write, and says whether that can spend some of it.
fn follow(
    context: &Context,
    editor: &mut Editor,
    (site, quantity): (&Site, &Quantity),
    [share, here]: [&str; 2],
) -> Option<bool> {
    let (id, version) = (site.operation, context.version);
    let target = version.show(id, &site.target.expr);
    if site.value.ty == Type::Bool {
        // Only the origin can say whether the count grows. A refund might be paid twice.
        (site.value.as_bool()? && !quantity.gives_room).then_some(())?;
        let is_new = version.unused("isNew");
        editor.add_clause(id, &format!("let {{:origin}} {is_new} = !{target};"));
        editor
            .add_clause(id, &format!("requires {is_new} ==> boundedCanSpend({share}, {here}, 1);"));
        editor.wrap(
            &site.range,
            &is_new,
            ["", &format!("{share} := boundedDecrement({share}, {here}, 1);")],
        );
        return Some(true);
    }
    let mut gain = terms(&site.value, quantity.gives_room);
    gain.remove(gain.iter().position(|(is_added, it)| {
        *is_added == quantity.gives_room && it.same_as(&site.target.expr)
    })?);
    gain.iter().all(|(_, it)| is_fixed(it)).then_some(())?;
    let cost = sum(gain.iter().map(|(is_added, it)| (!is_added, *it)).collect())?;
    let (verb, amount) = match gain.iter().any(|(is_added, _)| *is_added) {
        true => ("boundedIncrement", sum(gain)?),
        false => ("boundedDecrement", cost.clone()),
    };
    editor.add_after(
        &site.range,
        &format!("{share} := {verb}({share}, {here}, {});", version.show(id, &amount)),
    );
    let spends = can_be_positive(context, id, &cost);
    if spends {
        editor.add_clause(id, &format!("requires {} <= {share}[{here}];", version.show(id, &cost)));
    }
    Some(spends)
}

fn can_be_positive(context: &Context, id: OperationId, cost: &Expr) -> bool {
    let mut query = enabled(context.spec(), &[id]);
    query.prove(Expr::binary(BinaryOp::Le, cost.clone(), Expr::int(0)), Frame::at(START));
    !context.engine.ask(&query, Effort::Moderate).is_impossible()
}

/// The name and the text of the operation that moves some of a share.
fn hand_over(
    context: &Context,
    shares: &Companion,
    [here, replica]: [&str; 2],
) -> (String, String) {
    let (name, entry) = (context.version.unused("handOver"), shares.entry());
    let free = |word: &str| {
        let is_taken = shares.keys.iter().any(|(key, _)| key == word)
            || context.spec().variables.iter().any(|it| it.name == word);
        if is_taken { format!("{word}'") } else { word.to_owned() }
    };
    let (amount, there) = (free("amount"), free("there"));
    let own = [
        format!("{amount}: int"),
        format!("{{:replica}} {here}: {replica}"),
        format!("{there}: {replica}"),
    ];
    let text = format!(
        "\n/// Gives some of this replica's share to another.\nprocedure {name}({})\n    \
         requires boundedCanSpend({entry}, {here}, {amount});\n\
         {{ {entry} := boundedTransfer({entry}, {here}, {there}, {amount}); }}",
        shares.bindings().into_iter().chain(own).join(", ")
    );
    (name, text)
}
