//! Says in the spec's own language what a world and a state hold.

use itertools::Itertools;

use crate::prover::engine::Engine;
use crate::spec::eval::{Cell, field_of};
use crate::spec::{
    BinaryOp, Binder, ConstantId, Definition, Expr, ExprKind, KeysWhere, Local, Table, Time, Type,
    Value, World, print,
};
use crate::text::source::Span;

/// A table with more keys than this is described by the keys that it lists.
const MOST_KEYS: usize = 64;
/// A record may have a field of its own type, whose default value never ends.
const MOST_LEVELS: usize = 6;

/// How much a fact says. An example does without the widest ones if it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// A type has no other elements.
    Type,
    /// What all the other entries of a map hold.
    Rest,
    Entry,
}

pub struct Conditions<'a> {
    engine: &'a Engine<'a>,
    world: &'a World,
    /// The values that have needed a name so far.
    pub names: Vec<(Value, Local)>,
    pub found: Vec<(Extent, Expr)>,
}

fn can_be_written(ty: &Type) -> bool {
    !ty.contains(&|part| matches!(part, Type::Other(_)))
}

fn differs(left: &Expr, right: &Expr) -> Expr {
    Expr::binary(BinaryOp::Ne, left.clone(), right.clone())
}

impl<'a> Conditions<'a> {
    pub fn new(engine: &'a Engine<'a>, world: &'a World) -> Conditions<'a> {
        Conditions { engine, world, names: Vec::new(), found: Vec::new() }
    }

    fn constant(&self, id: ConstantId) -> Expr {
        let constant = &self.engine.spec.constants[id];
        Expr::new(ExprKind::Constant(id), constant.ty.clone(), Span::default())
    }

    fn fresh_local(&self, mut name: String, ty: &Type) -> Local {
        let spec = &self.engine.spec;
        let constants = spec.constants.iter().map(|constant| &constant.name);
        let variables = spec.variables.iter().map(|variable| &variable.name);
        let taken = constants.chain(variables).chain(self.names.iter().map(|(_, it)| &it.name));
        while taken.clone().contains(&name) {
            name.push('\'');
        }
        Local::new(name, ty.clone(), Span::default())
    }

    /// A literal, a unique constant, or a name of the example's own.
    pub fn term(&mut self, value: &Value, ty: &Type) -> Option<Expr> {
        if let (Value::Data(data), Some(datatype)) = (value, ty.as_datatype()) {
            let fields = self.terms(&data.fields, datatype.field_types_of(data.constructor))?;
            return Some(datatype.construct(data.constructor, fields));
        }
        if !ty.is_opaque() && ty.as_map().is_none() {
            return Some(Expr::literal(value.clone(), ty.clone()));
        }
        let spec = &self.engine.spec;
        let unique = spec.constants.keys_where(|it| it.unique && it.ty == *ty).collect_vec();
        if let Some(&id) = unique.iter().find(|&&id| self.world.constants[id] == *value) {
            return Some(self.constant(id));
        }
        if let Some((_, name)) = self.names.iter().find(|(it, name)| it == value && name.ty == *ty)
        {
            return Some(name.expr());
        }
        if !can_be_written(ty) {
            return None;
        }
        let name = match value {
            Value::Map(_) => "map".to_owned(),
            _ => print::value(spec, self.world, value),
        };
        let local = self.fresh_local(name, ty);
        self.names.push((value.clone(), local.clone()));
        for id in unique {
            self.found.push((Extent::Entry, differs(&local.expr(), &self.constant(id))));
        }
        if ty.as_map().is_some() {
            self.describe(&local.expr(), value);
        }
        Some(local.expr())
    }

    fn terms(&mut self, values: &[Value], types: &[Type]) -> Option<Vec<Expr>> {
        values.iter().zip(types).map(|(value, ty)| self.term(value, ty)).collect()
    }

    fn equation(&mut self, place: &Expr, value: &Value) -> Option<Expr> {
        Some(match value {
            Value::Bool(true) => place.clone(),
            Value::Bool(false) => place.negated(),
            Value::Data(data) if data.fields.is_empty() => {
                place.ty.as_datatype()?.test(place, data.constructor)
            }
            _ => Expr::binary(BinaryOp::Eq, place.clone(), self.term(value, &place.ty)?),
        })
    }

    /// That `cell` holds `value`.
    pub fn entry(&mut self, cell: &Cell, value: &Value) -> Option<Expr> {
        let mut place = self.engine.spec.variable(cell.variable, Time::Now);
        for step @ (types, keys) in &cell.path {
            if let Some(datatype) = place.ty.as_datatype() {
                let name = &datatype.layout.fields[field_of(step)?].name;
                place = datatype.read(&place, datatype.layout.field_named(name)?);
                continue;
            }
            let (key_types, _) = place.ty.as_map()?.open(types);
            place = place.select(types.clone(), self.terms(keys, &key_types)?)?;
        }
        self.equation(&place, value)
    }

    /// Notes all that can be said of `place`.
    pub fn describe(&mut self, place: &Expr, value: &Value) {
        let facts = self.about(place, value, 0);
        self.found.extend(facts);
    }

    /// Notes the constants, the functions without a body, and the elements of each type.
    pub fn describe_world(&mut self) {
        let (spec, world) = (&self.engine.spec, self.world);
        for (id, value) in world.constants.iter_enumerated() {
            let is_name = spec.constants[id].unique && spec.constants[id].ty.is_opaque();
            if !is_name && !world.omits_constant(id) {
                self.describe(&self.constant(id), value);
            }
        }
        // A function that the model leaves out has its default value everywhere.
        let mut tables = world.functions.clone();
        for (id, function) in spec.functions.iter_enumerated() {
            let is_open = matches!(function.definition, Definition::Open);
            if is_open && function.type_params.is_empty() && !world.omits_function(id) {
                tables
                    .entry((id, Vec::new()))
                    .or_insert_with(|| Table::of_default(&function.result));
            }
        }
        for ((id, types), table) in &tables {
            let function = &spec.functions[*id];
            if function.member.is_some() {
                continue;
            }
            let chosen = function.type_params.iter().cloned().zip(types.clone()).collect_vec();
            let keys = function.params.iter().map(|it| it.ty.substitute(&chosen)).collect_vec();
            let call = |args| {
                let kind = ExprKind::Call { function: *id, type_args: types.clone(), args };
                Some(Expr::new(kind, function.result.substitute(&chosen), Span::default()))
            };
            let facts = self.about_table(&call, &keys, table, 0);
            self.found.extend(facts);
        }
        for ty in world.sizes.keys() {
            let any = self.fresh_local("k".into(), ty);
            let elements = self.elements(ty).unwrap_or_default();
            let cases = elements.iter().map(|element| self.equation(&any.expr(), element));
            if let Some(cases) = cases.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()) {
                let closed = Expr::quantified(Binder::Forall, vec![any], Expr::any(cases));
                self.found.push((Extent::Type, closed));
            }
        }
    }

    fn elements(&self, ty: &Type) -> Option<Vec<Value>> {
        let element = |index| Value::Element(ty.clone(), index);
        match ty {
            Type::Bool => Some(vec![Value::Bool(false), Value::Bool(true)]),
            Type::Named(_) => Some((0..self.world.size(ty)).map(element).collect()),
            _ => None,
        }
    }

    fn about(&mut self, place: &Expr, value: &Value, level: usize) -> Vec<(Extent, Expr)> {
        if let (Value::Data(data), Some(datatype)) = (value, place.ty.as_datatype()) {
            let layout = &datatype.layout;
            let test = (Extent::Entry, datatype.test(place, data.constructor));
            let mut facts = Vec::from_iter((layout.constructors.len() > 1).then_some(test));
            for (at, value) in layout.fields_of(data.constructor).zip(&data.fields) {
                let field = layout.field_named(&layout.fields[at].name).unwrap_or(at);
                facts.extend(self.about(&datatype.read(place, field), value, level));
            }
            return facts;
        }
        let (Value::Map(map), Some(ty)) = (value, place.ty.as_map()) else {
            return Vec::from_iter(self.equation(place, value).map(|fact| (Extent::Entry, fact)));
        };
        let mut facts = Vec::new();
        for types in self.engine.universe.map_instances(ty) {
            let (keys, entry) = ty.open(&types);
            let empty = Table::of_default(&entry);
            let table = map.tables.get(&types).unwrap_or(&empty);
            let select = |keys| place.select(types.clone(), keys);
            facts.extend(self.about_table(&select, &keys, table, level + 1));
        }
        facts
    }

    fn about_table(
        &mut self,
        place: &dyn Fn(Vec<Expr>) -> Option<Expr>,
        types: &[Type],
        table: &Table,
        level: usize,
    ) -> Vec<(Extent, Expr)> {
        if level > MOST_LEVELS || !types.iter().all(can_be_written) {
            return Vec::new();
        }
        let columns = types.iter().map(|ty| self.elements(ty)).collect::<Option<Vec<_>>>();
        let is_finite = columns.is_some();
        let all = columns.map(|it| it.into_iter().multi_cartesian_product().take(MOST_KEYS));
        let keys = table.entries.keys().cloned().chain(all.into_iter().flatten()).sorted().dedup();
        let value_at = |key: &Vec<Value>| table.entries.get(key).unwrap_or(&table.otherwise);
        // A value that no key has may be one that the invariant forbids.
        let is_unused = is_finite && keys.clone().all(|key| *value_at(&key) != table.otherwise);
        let last = keys.clone().last().filter(|_| is_unused);
        let usual = last.as_ref().map_or(&table.otherwise, value_at);
        let stem = |at| format!("k{}", "'".repeat(at));
        let any = types.iter().enumerate().map(|(at, ty)| self.fresh_local(stem(at), ty));
        let any = any.collect_vec();
        let (mut facts, mut exceptions) = (Vec::new(), Vec::new());
        for key in keys {
            let value = value_at(&key);
            let Some(key) = self.terms(&key, types) else { continue };
            if value != usual {
                let apart = any.iter().zip(&key).map(|(any, key)| differs(&any.expr(), key));
                exceptions.push(Expr::any(apart.collect()));
            }
            facts.extend(place(key).iter().flat_map(|entry| self.about(entry, value, level)));
        }
        let Some(other) = place(any.iter().map(Local::expr).collect()) else { return facts };
        for (_, mut fact) in self.about(&other, usual, level) {
            if !exceptions.is_empty() {
                fact = Expr::binary(BinaryOp::Implies, Expr::all(exceptions.clone()), fact);
            }
            facts.push((Extent::Rest, Expr::quantified(Binder::Forall, any.clone(), fact)));
        }
        facts
    }
}
