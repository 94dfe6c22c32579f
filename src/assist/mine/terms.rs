//! The terms that candidates are made of. They come from the variables' types and from the
//! operations, and never from the invariant.

use itertools::Itertools;

use super::keys::{KeySet, Keys};
use super::mentioned;
use super::units::{Unit, Units};
use crate::assist::dependencies::Dependencies;
use crate::assist::parts::Variables;
use crate::assist::prove::constant;
use crate::spec::rewrite::substitute_one;
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, KeysWhere, Local, Member, Spec, Substitution, Time, Type,
    Universe,
};
use crate::text::source::Span;

/// A record may have a field of its own type.
const MAX_LEVELS: usize = 5;
/// Of more constants of one type, only those are used that an operation or `@start` names.
const MAX_NAMES: usize = 12;

#[derive(Clone, Debug)]
pub struct MinedTerm {
    pub expr: Expr,
    pub kind: TermKind,
    pub keys: KeySet,
    pub needs: Dependencies,
    /// The tests for the constructors whose fields it reads. A candidate speaks only of the states
    /// in which they hold.
    pub within: Vec<Expr>,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermKind {
    /// A quantified variable.
    Key,
    /// A constant or a number.
    Fixed,
    /// An entry of the state: `stock[i]`.
    Place,
    /// A function without a body, at keys: `weight(b)`.
    Given,
    /// A total of a map, or something that an operation mentions: `countOf(enrolled[c])`.
    Derived,
    /// A term at a key that the state holds: `bids[l][winner[l]]`.
    Composed,
    /// A condition holds of two different keys.
    Twice,
    /// A whole candidate, such as that a relation is transitive.
    Law,
}

impl MinedTerm {
    pub fn new(spec: &Spec, keys: &Keys, expr: Expr, kind: TermKind) -> MinedTerm {
        let (needs, mut within) = (Dependencies::of(spec, &expr), Vec::new());
        if kind != TermKind::Law {
            add_constructors(spec, &expr, &mut within);
        }
        MinedTerm { keys: keys.of(&expr), needs, within, unit: Unit::default(), expr, kind }
    }

    /// Whether it sums up a whole variable.
    pub fn is_total(&self) -> bool {
        self.keys == 0 && self.needs.is_costly && self.expr.ty.is_number()
    }
}

/// Adds the tests without which the fields in `expr` mean nothing, the outermost first.
fn add_constructors(spec: &Spec, expr: &Expr, tests: &mut Vec<Expr>) {
    if matches!(expr.kind, ExprKind::Bind { .. }) {
        return;
    }
    expr.children().into_iter().for_each(|part| add_constructors(spec, part, tests));
    if let Some((Member::Read(field), [value])) = spec.as_member(expr)
        && let Some(datatype) = value.ty.as_datatype()
    {
        let layout = &datatype.layout;
        let alike = layout.fields.iter().filter(|it| it.name == layout.fields[field].name);
        let holders = alike.map(|it| datatype.test(value, it.constructor)).collect_vec();
        let is_needed = holders.len() < layout.constructors.len();
        let test = Expr::any(holders);
        if is_needed && !tests.iter().any(|it| it.same_as(&test)) {
            tests.push(test);
        }
    }
}

/// `then`, if all that is `given` holds. Nothing is given twice.
pub fn provided(given: Vec<Expr>, then: Expr) -> Expr {
    let mut distinct: Vec<Expr> = Vec::new();
    for part in given {
        if !distinct.iter().any(|it| it.same_as(&part)) {
            distinct.push(part);
        }
    }
    if distinct.is_empty() {
        then
    } else {
        Expr::binary(BinaryOp::Implies, Expr::all(distinct), then)
    }
}

/// The terms about some `variables`, the simplest first.
pub fn all(
    spec: &Spec,
    universe: &Universe,
    variables: &Variables,
    keys: &mut Keys,
    units: &mut Units,
) -> Vec<MinedTerm> {
    let mut found = Vec::new();
    for &id in variables {
        descend(spec, universe, keys, spec.variable(id, Time::Now), MAX_LEVELS, &mut found);
    }
    let (maps, places): (Vec<_>, Vec<_>) = found.into_iter().partition(|e| e.ty.as_map().is_some());
    let mut derived = Vec::new();
    let mut composed = Vec::new();
    for (index, operation) in spec.operations.iter().enumerate() {
        derived.extend(mentioned::reads(operation).iter().filter_map(|it| keys.generalise(it)));
        composed.extend(mentioned::stored(spec, index, keys, units, &places));
    }
    let (named, given) = mentioned::fixed(spec, keys);
    derived.extend(maps.iter().flat_map(|map| totals(spec, map)));
    let swapped = |terms: &[Expr]| terms.iter().filter_map(|term| keys.swapped(term)).collect_vec();
    let places = [places.clone(), swapped(&places)].concat();
    derived.extend(swapped(&derived));

    // Of many accounts that are only declared, none is special.
    let is_crowd = |ty: &Type| spec.constants.iter().filter(|it| it.ty == *ty).count() > MAX_NAMES;
    let constants =
        spec.constants.keys().filter(|id| named.contains(id) || !is_crowd(&spec.constants[*id].ty));
    let constants = constants.map(|id| constant(spec, id));
    let constants = constants.filter(|c| !c.ty.is_composite()).collect_vec();
    let basic = places.iter().chain(&given).chain(&derived);
    let pointers = places
        .iter()
        .chain(&given)
        .chain(&constants)
        .cloned()
        .chain(keys.firsts().map(Local::expr));
    for (pointer, term) in pointers.filter(|p| p.ty.is_opaque()).cartesian_product(basic.clone()) {
        let targets = keys.members(keys.of(term)).filter(|key| key.ty == pointer.ty);
        composed.extend(targets.map(|key| substitute_one(term, key, &pointer)));
    }
    let conditions = basic.filter(|term| term.ty == Type::Bool && !term.variables().is_empty());
    let twice = conditions.flat_map(|term| twice(keys, term)).collect_vec();
    composed.extend(places.iter().filter_map(|place| somewhere(keys, place)));
    let laws = places.iter().flat_map(|place| laws_of_relation(keys, place)).collect_vec();
    let groups = [
        (TermKind::Key, keys.locals.iter().map(Local::expr).collect()),
        (TermKind::Fixed, constants),
        (TermKind::Place, places),
        (TermKind::Given, given),
        (TermKind::Derived, derived),
        (TermKind::Twice, twice),
        (TermKind::Law, laws),
        (TermKind::Composed, composed),
    ];
    let terms =
        groups.into_iter().flat_map(|(kind, exprs)| exprs.into_iter().map(move |e| (e, kind)));
    terms
        .map(|(expr, kind)| MinedTerm::new(spec, keys, expr, kind))
        .filter(|term| term.kind == TermKind::Key || keys.is_canonical(term.keys))
        .collect()
}

/// That a condition holds of two different keys.
pub fn twice(keys: &Keys, condition: &Expr) -> Vec<Expr> {
    let twins = keys.twins(condition).into_iter();
    twins.map(|(differ, twin)| Expr::all(vec![differ, condition.clone(), twin])).collect()
}

/// That a set within a map has a member: `exists u :: admin[o][u]`.
fn somewhere(keys: &Keys, place: &Expr) -> Option<Expr> {
    let ExprKind::Select { keys: indices, .. } = &place.kind else { return None };
    let ExprKind::Local(key) = &indices.last()?.kind else { return None };
    let bound = Local::new(&*key.name, key.ty.clone(), Span::default());
    let body = substitute_one(place, key, &bound.expr());
    (place.ty == Type::Bool && key.ty.is_opaque() && keys.of(&body) != 0)
        .then(|| Expr::quantified(Binder::Exists, vec![bound], body))
}

/// Adds `place` and all that is inside it. A type that only names parts, as the fields of a record
/// do, is spelt out; any other key is quantified.
fn descend(
    spec: &Spec,
    universe: &Universe,
    keys: &mut Keys,
    place: Expr,
    levels: usize,
    found: &mut Vec<Expr>,
) {
    if let Some(datatype) = place.ty.as_datatype() {
        let layout = &datatype.layout;
        // Of two constructors, one test tells both.
        let count = layout.constructors.len();
        found.extend((usize::from(count <= 2)..count).map(|at| datatype.test(&place, at)));
        for field in layout.fields.iter().filter_map(|it| layout.field_named(&it.name)).unique() {
            descend(spec, universe, keys, datatype.read(&place, field), levels, found);
        }
        return;
    }
    found.push(place.clone());
    let Some(map) = place.ty.as_map().filter(|_| levels > 0) else { return };
    for types in universe.map_instances(map) {
        if types.iter().any(|ty| ty.contains(&|part| matches!(part, Type::Other(_)))) {
            continue;
        }
        let mut used = keys.of(&place);
        let choices = map.open(&types).0.into_iter().map(|ty| {
            let is_passed = spec.operations.iter().flat_map(|op| &op.params).any(|p| p.ty == ty);
            let names = spec.constants.keys_where(|c| c.unique && c.ty == ty && !is_passed);
            let names = names.map(|id| constant(spec, id)).collect_vec();
            if names.is_empty() { keys.next(&ty, &mut used).into_iter().collect() } else { names }
        });
        for chosen in choices.collect_vec().into_iter().multi_cartesian_product().take(64) {
            if let Some(entry) = place.select(types.clone(), chosen) {
                descend(spec, universe, keys, entry, levels - 1, found);
            }
        }
    }
}

/// Each function that takes such a map alone to a number, applied to it.
pub fn totals<'a>(spec: &'a Spec, map: &'a Expr) -> impl Iterator<Item = Expr> + 'a {
    spec.functions.iter_enumerated().filter_map(|(id, function)| {
        let mut types = Substitution::new();
        let ([param], []) = (&function.params[..], &function.state[..]) else { return None };
        bind(&param.ty, &map.ty, &mut types);
        let type_args =
            function.type_params.iter().map(|var| Type::Var(var.clone()).substitute(&types));
        let fits = param.ty.substitute(&types) == map.ty
            && function.result.is_number()
            && function.type_params.iter().all(|var| types.iter().any(|(bound, _)| bound == var))
            && types.iter().all(|(_, ty)| ty.is_opaque());
        let call = ExprKind::Call {
            function: id,
            type_args: type_args.collect(),
            args: vec![map.clone()],
        };
        fits.then(|| Expr::new(call, function.result.clone(), Span::default()))
    })
}

fn bind(pattern: &Type, ty: &Type, types: &mut Substitution) {
    match pattern {
        Type::Var(var) => types.push((var.clone(), ty.clone())),
        _ => pattern.parts().zip(ty.parts()).for_each(|(pattern, ty)| bind(pattern, ty, types)),
    }
}

/// For a relation on one type, the laws that take three keys: it is transitive, and all that are
/// related to one key are related to each other.
fn laws_of_relation(keys: &Keys, place: &Expr) -> Vec<Expr> {
    let pair = keys.members(keys.of(place)).array_combinations().find(|[a, b]| a.ty == b.ty);
    let Some([first, second]) = pair.filter(|_| place.ty == Type::Bool) else { return Vec::new() };
    let bound = ["a", "b", "c"].map(|name| Local::new(name, first.ty.clone(), Span::default()));
    let [a, b, c] = bound.each_ref().map(Local::expr);
    let related = |x: &Expr, y: &Expr| substitute_one(&substitute_one(place, first, x), second, y);
    let same = Expr::binary(BinaryOp::Eq, a.clone(), b.clone());
    let laws = [
        (vec![related(&a, &b), related(&b, &c)], related(&a, &c)),
        (
            vec![related(&a, &c), related(&b, &c)],
            Expr::any(vec![same, related(&a, &b), related(&b, &a)]),
        ),
    ];
    let law = |(given, then)| {
        let body = Expr::binary(BinaryOp::Implies, Expr::all(given), then);
        Expr::quantified(Binder::Forall, bound.to_vec(), body)
    };
    laws.map(law).into()
}
