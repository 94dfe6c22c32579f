//! The scalar entries of a state: naming, listing and comparing them.

use std::ops::ControlFlow;

use itertools::Itertools;

use super::data::{field_of, field_step};
use super::machine::Machine;
use super::maps::{Step, table_of};
use super::{Env, Evaluator, Undecided};
use crate::spec::{Expr, Spec, Table, Time, Type, Value, VariableId, World, print};

/// A table with more keys than this is described by the keys that it lists.
const MAX_KEYS: u64 = 1_000_000;

/// One entry of a state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub variable: VariableId,
    /// The type arguments and the keys at each level of map, or the [field](field_of).
    pub path: Vec<(Vec<Type>, Vec<Value>)>,
}

impl Cell {
    /// As the user would write it: `orders[Order1]->placed`.
    pub fn show(&self, spec: &Spec, world: &World) -> String {
        self.show_with(spec, |key| print::value(spec, world, key))
    }

    pub fn show_with(&self, spec: &Spec, key: impl Fn(&Value) -> String) -> String {
        let variable = &spec.variables[self.variable];
        let (mut text, mut ty) = (variable.name.clone(), variable.ty.clone());
        for step @ (types, keys) in &self.path {
            if let Some((datatype, field)) = ty.as_datatype().zip(field_of(step)) {
                text += &format!("->{}", datatype.layout.fields[field].name);
                ty = datatype.field_types()[field].clone();
            } else {
                let mut keys = keys.iter().map(&key);
                text += &format!("[{}]", keys.join(", "));
                ty = ty.as_map().map_or(ty.clone(), |map| map.open(types).1);
            }
        }
        text
    }

    /// The expression that reads it in the new state.
    pub fn expr(&self, spec: &Spec) -> Option<Expr> {
        let whole = spec.variable(self.variable, Time::Now);
        self.path.iter().try_fold(whole, |outer, step @ (types, keys)| {
            if let Some((datatype, field)) = outer.ty.as_datatype().zip(field_of(step)) {
                return Some(datatype.read(&outer, field));
            }
            let typed = keys.iter().cloned().zip(outer.ty.as_map()?.open(types).0);
            outer.select(types.clone(), typed.map(|(key, ty)| Expr::literal(key, ty)).collect())
        })
    }

    /// Its one key that is in a crowd. A model has the same entry for each other member.
    pub fn crowd_key(&self, world: &World) -> Option<&Value> {
        let keys = self.path.iter().flat_map(|(_, keys)| keys);
        keys.filter(|key| world.crowd_of(key).is_some()).exactly_one().ok()
    }

    /// The same cell for all the members of a crowd: that of the first.
    pub fn for_crowd(&self, world: &World) -> Cell {
        let mut cell = self.clone();
        let keys = cell.path.iter_mut().flat_map(|(_, keys)| keys);
        for key in keys.filter(|_| self.crowd_key(world).is_some()) {
            if let (Some(crowd), Value::Element(ty, index)) = (world.crowd_of(key), key) {
                *index = world.crowds_of(ty)[crowd].start;
            }
        }
        cell
    }

    /// Whether `other` is this cell, or a field of it at any depth.
    pub fn covers(&self, other: &Cell) -> bool {
        self.variable == other.variable && other.path.starts_with(&self.path)
    }

    pub fn overlaps(&self, other: &Cell) -> bool {
        self.covers(other) || other.covers(self)
    }

    /// Leaves out a value if one of its fields is there, since that field tells its constructor.
    pub fn innermost(sorted: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
        let keep = |outer: Cell, next: Cell| {
            if outer.covers(&next) { Ok(next) } else { Err((outer, next)) }
        };
        sorted.into_iter().coalesce(keep).collect()
    }
}

impl Evaluator<'_> {
    /// What a well-formed state holds in one of its cells.
    pub fn read(&self, state: &[Value], cell: &Cell) -> Value {
        let (root, ty) = (&state[cell.variable], &self.spec.variables[cell.variable].ty);
        let found = Machine::new(*self, Env::default()).follow(root, ty, &cell.path);
        found.map_or_else(|_| root.clone(), |(value, _)| value)
    }

    /// Puts a value into a cell that lies in no record.
    pub fn write(&self, state: &mut [Value], cell: &Cell, value: Value) -> Result<(), Undecided> {
        let ty = &self.spec.variables[cell.variable].ty;
        Machine::new(*self, Env::default()).store(&mut state[cell.variable], ty, &cell.path, value)
    }

    /// The cell, or the value around it whose constructor lacks a field on the way there.
    pub fn existing_part(&self, state: &[Value], cell: &Cell) -> Cell {
        let (root, ty) = (&state[cell.variable], &self.spec.variables[cell.variable].ty);
        let mut part = cell.clone();
        while Machine::new(*self, Env::default()).follow(root, ty, &part.path).is_err() {
            part.path.pop();
        }
        part
    }

    /// All the entries of a variable, in order. Of infinitely many, those that its value lists.
    pub fn cells(&self, state: &[Value], variable: VariableId) -> Vec<Cell> {
        let (root, ty) = (&state[variable], &self.spec.variables[variable].ty);
        let paths = Machine::new(*self, Env::default()).paths(root, ty);
        paths.into_iter().map(|path| Cell { variable, path }).collect()
    }

    /// The entries in which two states differ, in order. Of infinitely many, those that are listed
    /// and one for the rest.
    pub fn differences(&self, left: &[Value], right: &[Value]) -> Vec<Cell> {
        let mut cells = Vec::new();
        for (variable, (left, right)) in self.spec.variables.keys().zip(left.iter().zip(right)) {
            let ty = &self.spec.variables[variable].ty;
            Machine::new(*self, Env::default()).each_difference(left, right, ty, &mut |path| {
                cells.push(Cell { variable, path: path.to_vec() });
                ControlFlow::Continue(())
            });
        }
        cells
    }
}

type Found<'f> = &'f mut dyn FnMut(&[Step]) -> ControlFlow<()>;

impl Machine<'_> {
    /// The way to each scalar in `root`, as far as the fuel lasts.
    pub fn paths(&mut self, root: &Value, ty: &Type) -> Vec<Vec<Step>> {
        let mut paths = Vec::new();
        let _ = self.descend(root, None, ty, &mut Vec::new(), &mut |path| {
            paths.push(path.to_vec());
            ControlFlow::Continue(())
        });
        paths
    }

    /// Reports the way to each scalar in which two values differ, as far as the fuel lasts.
    pub fn each_difference(&mut self, left: &Value, right: &Value, ty: &Type, found: Found) {
        let _ = self.descend(left, Some(right), ty, &mut Vec::new(), found);
    }

    /// Walks the scalars of `value`, but for those in which `other` agrees with it.
    fn descend(
        &mut self,
        value: &Value,
        other: Option<&Value>,
        ty: &Type,
        path: &mut Vec<Step>,
        found: Found,
    ) -> Result<ControlFlow<()>, Undecided> {
        if other == Some(value) {
            return Ok(ControlFlow::Continue(()));
        }
        if let (Value::Data(data), Type::Data(datatype)) = (value, ty) {
            let other = match other {
                _ if data.fields.is_empty() => return Ok(found(path)),
                Some(Value::Data(other)) if other.constructor == data.constructor => Some(other),
                Some(_) => return Ok(found(path)),
                None => None,
            };
            for (field, value) in data.layout.fields_of(data.constructor).zip(&data.fields) {
                let (other, ty) =
                    (other.and_then(|it| it.field(field)), &datatype.field_types()[field]);
                path.push(field_step(field));
                let flow = self.descend(value, other, ty, path, found)?;
                path.pop();
                if flow.is_break() {
                    return Ok(flow);
                }
            }
            return Ok(ControlFlow::Continue(()));
        }
        let (Value::Map(map), Type::Map(ty)) = (value, ty) else { return Ok(found(path)) };
        // A record may have a field of its own type, whose default value never ends.
        if path.len() > 32 {
            return Err(Undecided::TooDeep);
        }
        for types in self.evaluator.instances_of(ty) {
            let (key_types, entry) = ty.open(&types);
            let mine = table_of(map, &types, &entry);
            let theirs = match other {
                Some(Value::Map(other)) => Some(table_of(other, &types, &entry)),
                _ => None,
            };
            for key in self.keys_to_visit(&mine, theirs.as_deref(), &key_types)? {
                let value = self.look_up(&mine, &key, &key_types)?;
                let other = theirs.as_ref().map(|table| self.look_up(table, &key, &key_types));
                path.push((types.clone(), key));
                let flow = self.descend(value, other.transpose()?, &entry, path, found)?;
                path.pop();
                if flow.is_break() {
                    return Ok(flow);
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn keys_to_visit(
        &mut self,
        table: &Table,
        other: Option<&Table>,
        types: &[Type],
    ) -> Result<Vec<Vec<Value>>, Undecided> {
        let rest_matters = other.is_none_or(|other| other.otherwise != table.otherwise);
        let by_crowd = self.evaluator.keys_by_crowd(types).filter(|_| rest_matters);
        if rest_matters
            && by_crowd.is_none()
            && self.evaluator.count_tuples(types).is_some_and(|count| count <= MAX_KEYS)
            && let Some(keys) = self.evaluator.tuples(types)
        {
            self.spend(keys.len())?;
            return Ok(keys);
        }
        let tables = [table].into_iter().chain(other).collect_vec();
        let mut keys =
            self.listed_keys(&tables, types)?.into_iter().map(<[_]>::to_vec).collect_vec();
        if let Some(by_crowd) = by_crowd {
            keys = keys.into_iter().merge(by_crowd).dedup().collect();
        } else if rest_matters && other.is_some() {
            keys.extend(self.unlisted_key(&keys, types));
            keys.sort();
        }
        Ok(keys)
    }

    /// The first key that is not among the sorted `listed` ones.
    fn unlisted_key(&self, listed: &[Vec<Value>], types: &[Type]) -> Option<Vec<Value>> {
        let numbers = || (0..=listed.len()).map(num_bigint::BigInt::from);
        let columns = types.iter().map(|ty| match ty {
            Type::Int => numbers().map(Value::Int).collect(),
            Type::Real => numbers().map(|number| Value::Real(number.into())).collect(),
            _ => self.evaluator.elements(ty).unwrap_or_else(|| vec![Value::default_of(ty)]),
        });
        columns.multi_cartesian_product().find(|key| listed.binary_search(key).is_err())
    }
}
