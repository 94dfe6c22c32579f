//! The conditions that tell the states of one object apart: what the preconditions ask of it.

use itertools::Itertools;

use crate::assist::interface::InterfaceOptions;
use crate::assist::interface::formula::{self, atoms, with_sign};
use crate::assist::interface::predicates::Cube;
use crate::assist::interface::system::System;
use crate::assist::prove::constant;
use crate::spec::rewrite::{inline, substitute};
use crate::spec::{BinaryOp, Expr, ExprKind, KeysWhere, Local, Role, Spec, Time, Type};

/// A type with more names than this is a list of things, and no status.
const MOST_VALUES: usize = 24;
const MOST_FLAGS: usize = 6;
const MOST_DETAILS: usize = 4;
/// A record may have a field of its own type.
const MOST_LEVELS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Observation,
    /// One value of the object's main status.
    Stage,
    /// A Boolean, or one value of any other status.
    Flag,
    /// Any other condition, such as that something is left to refund.
    Detail,
}

#[derive(Clone, Default)]
pub struct Facets {
    /// A [`Cube`] has a bit for each. They are in the order of their kinds.
    pub tests: Vec<Expr>,
    kinds: Vec<Kind>,
    /// What to say where each is false, and true.
    words: Vec<[Option<String>; 2]>,
}

/// An entry or a field of the object that has a few values.
struct Status {
    place: Expr,
    /// For each value, its name and the test for it.
    values: Vec<(String, Expr)>,
    /// The constructors without which the place means nothing.
    within: Vec<Expr>,
}

impl Facets {
    pub fn of(system: &System, options: &InterfaceOptions) -> Facets {
        let mut facets = Facets::default();
        for observation in &options.observations {
            facets.add_condition(system, Kind::Observation, observation.clone());
        }
        let mut statuses = statuses(system);
        let stage = statuses.iter().position(|it| it.values.len() > 2);
        let stage = stage.map(|at| statuses.remove(at));
        statuses.truncate(MOST_FLAGS);
        stage.iter().for_each(|status| facets.add_status(system, Kind::Stage, status));
        statuses.iter().for_each(|status| facets.add_status(system, Kind::Flag, status));
        statuses.extend(stage);
        let details = match options.predicates.is_empty() {
            true if options.refinements == 0 => Vec::new(),
            true => details(system, &statuses),
            false => options.predicates.clone(),
        };
        details.into_iter().for_each(|it| facets.add_condition(system, Kind::Detail, it));
        facets
    }

    fn add(&mut self, kind: Kind, test: Expr, words: [Option<String>; 2]) {
        if self.tests.len() < Cube::BITS as usize {
            self.tests.push(test);
            self.kinds.push(kind);
            self.words.push(words);
        }
    }

    fn add_condition(&mut self, system: &System, kind: Kind, test: Expr) {
        let words = [test.opposite(), test.clone()].map(|it| Some(system.print(&it)));
        self.add(kind, test, words);
    }

    fn add_status(&mut self, system: &System, kind: Kind, status: &Status) {
        for (name, test) in &status.values {
            let unless = (status.values.len() == 1).then(|| system.print(&test.opposite()));
            let word = if kind == Kind::Stage { name.clone() } else { system.print(test) };
            let whole = status.within.iter().chain([test]).cloned().collect();
            self.add(kind, Expr::all(whole), [unless, Some(word)]);
        }
    }

    /// Without the kinds after `finest`.
    pub fn down_to(&self, finest: Kind) -> Facets {
        let count = self.kinds.partition_point(|&kind| kind <= finest);
        Facets {
            tests: self.tests[..count].to_vec(),
            kinds: self.kinds[..count].to_vec(),
            words: self.words[..count].to_vec(),
        }
    }

    /// The bits of one kind.
    pub fn mask(&self, kind: Kind) -> Cube {
        self.kinds.iter().positions(|&it| it == kind).map(|at| 1 << at).sum()
    }

    /// What `cube` says of the facets in `mask`.
    pub fn describe(&self, cube: Cube, mask: Cube) -> Expr {
        let chosen = self.tests.iter().enumerate().filter(|(at, _)| mask >> at & 1 == 1);
        Expr::all(chosen.map(|(at, test)| with_sign(test, cube >> at & 1 == 1)).collect())
    }

    /// The same in words.
    pub fn say(&self, cube: Cube, mask: Cube) -> String {
        let chosen = self.words.iter().enumerate().filter(|(at, _)| mask >> at & 1 == 1);
        chosen.filter_map(|(at, words)| words[usize::from(cube >> at & 1 == 1)].as_ref()).join(", ")
    }
}

/// `condition` with the functions opened up that only name a condition.
fn opened(spec: &Spec, condition: &Expr) -> Expr {
    inline(spec, condition, &|call| call.ty == Type::Bool)
}

/// The object's statuses that some precondition reads, with those that most do first.
fn statuses(system: &System) -> Vec<Status> {
    let spec = system.spec();
    let guards = spec.operations.iter().map(|operation| {
        let clauses = operation.requires.iter().chain(&operation.origin_requires);
        let with_reads = Expr::all(clauses.cloned().collect()).replace(&mut |part| {
            let ExprKind::Param(_, index) = part.kind else { return None };
            let Role::Read(read) = &operation.params[index].role else { return None };
            formula::is_small(read).then(|| read.clone())
        });
        opened(spec, &with_reads)
    });
    let (guards, mut found) = (guards.collect_vec(), Vec::new());
    let written = spec.operations.iter().flat_map(|operation| &operation.modifies);
    for &id in written.sorted().dedup() {
        let variable = spec.variable(id, Time::Now);
        let entry = system.object.as_ref().map_or(Some(variable.clone()), |object| {
            let map = variable.ty.as_map().filter(|map| map.params == 0)?;
            let is_by_object = map.open(&[]).0 == [object.ty.clone()];
            is_by_object.then(|| variable.select(Vec::new(), vec![object.expr()]))?
        });
        entry.into_iter().for_each(|it| descend(system, &guards, it, &[], MOST_LEVELS, &mut found));
    }
    let readers = |status: &Status| {
        guards.iter().filter(|it| it.contains(&|part| is_like(part, &status.place))).count()
    };
    found.retain(|it| (1..=MOST_VALUES).contains(&it.values.len()) && readers(it) > 0);
    found.sort_by_cached_key(|it| std::cmp::Reverse(readers(it)));
    found
}

/// Adds `place`, and each field inside it.
fn descend(
    system: &System,
    guards: &[Expr],
    place: Expr,
    within: &[Expr],
    levels: usize,
    found: &mut Vec<Status>,
) {
    let spec = system.spec();
    let Some(levels) = levels.checked_sub(1) else { return };
    let is = |value: Expr| (system.print(&value), Expr::binary(BinaryOp::Eq, place.clone(), value));
    let mut values = Vec::new();
    if let Some(datatype) = place.ty.as_datatype() {
        let layout = &datatype.layout;
        let tests = (0..layout.constructors.len()).map(|at| datatype.test(&place, at));
        if layout.constructors.len() > 1 {
            values = layout.constructors.iter().cloned().zip(tests).collect_vec();
        }
        for field in layout.fields.iter().filter_map(|it| layout.field_named(&it.name)).unique() {
            let alike = layout.fields.iter().filter(|it| it.name == layout.fields[field].name);
            let holders = alike.filter_map(|it| Some(values.get(it.constructor)?.1.clone()));
            let mut within = within.to_vec();
            within.extend((!values.is_empty()).then(|| Expr::any(holders.collect())));
            descend(system, guards, datatype.read(&place, field), &within, levels, found);
        }
    } else if let Some(map) = place.ty.as_map() {
        // The keys of a record of Boogie 2 are unique constants.
        for types in system.engine.universe.map_instances(map) {
            let (keys, _) = map.open(&types);
            let names = spec.constants.keys_where(|it| it.unique && keys == [it.ty.clone()]);
            let fields =
                names.filter_map(|id| place.select(types.clone(), vec![constant(spec, id)]));
            for field in fields.take(MOST_VALUES) {
                descend(system, guards, field, within, levels, found);
            }
        }
    } else if place.ty == Type::Bool {
        values.push((system.print(&place), place.clone()));
    } else if place.ty == Type::Int {
        let codes = codes(guards, &place).into_iter().map(is);
        values.extend(codes.map(|(_, test)| (system.print(&test), test)));
    } else {
        let names = spec.constants.keys_where(|it| it.unique && it.ty == place.ty);
        values.extend(names.map(|id| is(constant(spec, id))));
    }
    found.push(Status { place, values, within: within.to_vec() });
}

/// The numbers that preconditions test an integer for, if there are enough to make it a status.
fn codes(guards: &[Expr], place: &Expr) -> Vec<Expr> {
    let mut codes: Vec<Expr> = Vec::new();
    for guard in guards {
        guard.walk(&mut |part| {
            if let ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right) = &part.kind
                && is_like(left, place)
                && matches!(right.kind, ExprKind::Literal(_))
                && !codes.iter().any(|it| it.same_as(right))
            {
                codes.push(right.clone());
            }
        });
    }
    if codes.len() > 2 { codes } else { Vec::new() }
}

/// Whether `expr` is the same place, of this object or of any other.
fn is_like(expr: &Expr, place: &Expr) -> bool {
    match (&expr.kind, &place.kind) {
        (_, ExprKind::Local(_)) => true,
        (ExprKind::Call { function: a, .. }, ExprKind::Call { function: b, .. }) if a != b => false,
        (ExprKind::Select { .. }, ExprKind::Select { .. })
        | (ExprKind::Call { .. }, ExprKind::Call { .. }) => {
            expr.children().into_iter().zip(place.children()).all(|(a, b)| is_like(a, b))
        }
        _ => expr.same_as(place),
    }
}

/// What else the object's own calls ask of it alone.
fn details(system: &System, statuses: &[Status]) -> Vec<Expr> {
    let is_status = |expr: &Expr| statuses.iter().any(|it| expr.same_as(&it.place));
    let tests_status = |atom: &Expr| match &atom.kind {
        _ if is_status(atom) => true,
        ExprKind::Binary(BinaryOp::Eq, left, right) => is_status(left) || is_status(right),
        ExprKind::Call { args, .. } => args.iter().any(is_status),
        _ => false,
    };
    let guards = system.own().flat_map(|step| &system.steps[step].guard);
    let mut found: Vec<Expr> = Vec::new();
    for atom in guards.flat_map(|guard| atoms(&opened(system.spec(), guard))) {
        let atom = match &atom.kind {
            ExprKind::Binary(BinaryOp::Ne, ..) => atom.opposite(),
            // Bound anew, so that no quantifier ends up inside a copy of itself.
            _ => substitute(&atom, &[], &[]),
        };
        if found.len() < MOST_DETAILS
            && !atom.variables().is_empty()
            && !tests_status(&atom)
            && formula::is_small(&atom)
            && formula::object_depth(&atom) <= 1
            && system.object.as_ref().is_none_or(|object| reads_only(&atom, object))
            && !found.iter().any(|it| it.same_as(&atom) || it.same_as(&atom.opposite()))
        {
            found.push(atom);
        }
    }
    found
}

/// Whether every entry that `expr` reads has `object` among its keys, and follows no reference.
fn reads_only(expr: &Expr, object: &Local) -> bool {
    let is_object = |key: &Expr| matches!(&key.kind, ExprKind::Local(it) if it == object);
    match &expr.kind {
        ExprKind::Variable(..) => false,
        ExprKind::Select { keys, .. } if keys.iter().any(is_object) => true,
        ExprKind::Select { keys, .. } if keys.iter().any(|key| !key.variables().is_empty()) => {
            false
        }
        _ => expr.children().into_iter().all(|part| reads_only(part, object)),
    }
}
