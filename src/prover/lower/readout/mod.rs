//! A solution of a finite problem as concrete values.

mod crowd;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use num_rational::BigRational;
use rustc_hash::FxHashSet;

use super::expr::instance_name;
use super::{Lowerer, Problem};
use crate::prover::logic::finite::{Bounds, Finite, Valuation};
use crate::prover::logic::{Flags, Head, Root, Sort, Store, Term};
use crate::spec::query::{Model, StateOrigin};
use crate::spec::{Datatype, MapValue, State, Substitution, Table, Type, Value, World};

/// A run of integer keys up to this long is listed in full.
const MAX_RUN: i64 = 256;
/// Beyond any number that a small model singles out.
const FAR: i64 = 1 << 20;

/// Of all the entries of one model. A map with many keys may have exponentially many entries.
const MAX_KEYS_READ: usize = 200_000;

/// Reads values under one solution.
pub struct Readout<'a> {
    bounds: &'a Bounds,
    valuation: &'a Valuation,
    decide: Decide<'a>,
    arguments: Vec<Term>,
    /// How many keys lead to the table at hand.
    depth: usize,
    keys_left: usize,
}

/// Decides a closed formula of arithmetic.
type Decide<'a> = &'a mut dyn FnMut(&mut Store, Term) -> Option<bool>;

impl<'a> Readout<'a> {
    pub fn new(bounds: &'a Bounds, valuation: &'a Valuation, decide: Decide<'a>) -> Readout<'a> {
        Readout {
            bounds,
            valuation,
            decide,
            arguments: Vec::new(),
            depth: 0,
            keys_left: MAX_KEYS_READ,
        }
    }

    pub fn model(&mut self, lowerer: &mut Lowerer, problem: &mut Problem) -> Option<Model> {
        let (spec, query) = (lowerer.spec.clone(), problem.query);
        let touched = self.touched_roots(&mut lowerer.store);
        let world = match lowerer.world.clone() {
            Some(world) => world,
            None => self.world(lowerer, &touched)?,
        };
        let mut model = Model { world, ..Model::default() };
        for (call, &operation) in query.calls.iter_enumerated() {
            let mut arguments = Vec::new();
            for (index, param) in spec.operations[operation].params.iter().enumerate() {
                let term = gather(lowerer, &param.ty, |lowerer, leaf| {
                    Some(lowerer.argument_leaf(query, call, index, leaf))
                })?;
                self.arguments.push(term);
                arguments.push(self.value(&mut lowerer.store, term)?);
            }
            model.arguments.push(arguments);
        }
        for index in 0..query.locals.len() {
            let term = lowerer.query_local(index);
            model.locals.push(self.value(&mut lowerer.store, term)?);
        }
        for (state, origin) in query.states.iter_enumerated() {
            let mut values = State::new();
            for (variable, declared) in spec.variables.iter_enumerated() {
                values.push(match *origin {
                    StateOrigin::Free
                        if !touched.contains(&Root::State { state, variable })
                            && !problem.defined.contains(&(state, variable)) =>
                    {
                        Value::default_of(&declared.ty)
                    }
                    StateOrigin::After { from, call }
                        if !spec.operations[query.calls[call]].modifies.contains(&variable) =>
                    {
                        model.states[from][variable].clone()
                    }
                    _ => {
                        let term = gather(lowerer, &declared.ty, |lowerer, leaf| {
                            lowerer.state_leaf(problem, state, variable, leaf).ok()
                        })?;
                        self.value(&mut lowerer.store, term)?
                    }
                });
            }
            model.states.push(values);
        }
        Some(model)
    }

    /// What has some entry other than the default.
    fn touched_roots(&self, store: &mut Store) -> FxHashSet<Root> {
        let mut touched = FxHashSet::default();
        for (&symbol, &value) in self.valuation {
            if value != store.default_of(store.sort(value)) {
                touched.insert(store.symbol(store.owner(symbol)).root.clone());
            }
        }
        touched
    }

    fn world(&mut self, lowerer: &mut Lowerer, touched: &FxHashSet<Root>) -> Option<World> {
        let spec = lowerer.spec.clone();
        let mut world = World::default();
        world.sizes.extend(self.bounds.sizes.iter().map(|(ty, &(least, _))| (ty.clone(), least)));
        for id in spec.constants.keys() {
            let term = lowerer.constant(id);
            world.constants.push(self.value(&mut lowerer.store, term)?);
        }
        let store = &mut lowerer.store;
        for root in touched {
            match root {
                Root::Size(sort) => {
                    let size =
                        Finite::new(store, self.bounds, Some(self.valuation)).elements(*sort).len();
                    world.sizes.insert(store.type_of(*sort).clone(), size as u32);
                }
                Root::Function(id, type_args) => {
                    let function = &spec.functions[*id];
                    let types: Substitution = function
                        .type_params
                        .iter()
                        .cloned()
                        .zip(type_args.iter().cloned())
                        .collect();
                    let params =
                        function.params.iter().map(|param| param.ty.substitute(&types)).collect();
                    let name = instance_name(&function.name, type_args);
                    let table = self.table_of(
                        store,
                        root,
                        &name,
                        params,
                        function.result.substitute(&types),
                    )?;
                    world.functions.insert((*id, type_args.clone()), table);
                }
                Root::ByZero(op) => {
                    let number =
                        if *op == crate::spec::BinaryOp::RealDiv { Type::Real } else { Type::Int };
                    world
                        .by_zero
                        .push((*op, self.table_of(store, root, "", vec![number.clone()], number)?));
                }
                _ => {}
            }
        }
        self.add_crowds(store, &mut world);
        world.reduction.clone_from(&lowerer.reduction);
        world.by_zero.sort_by_key(|(op, _)| *op as u8);
        Some(world)
    }

    fn table_of(
        &mut self,
        store: &mut Store,
        root: &Root,
        name: &str,
        params: Vec<Type>,
        result: Type,
    ) -> Option<Table> {
        let sorts = params.iter().map(|ty| store.sort_of(ty)).collect_vec();
        let (variables, result_sort) = (store.frees(&sorts), store.sort_of(&result));
        let value = store.unknown(root, name, &variables, result_sort);
        if params.is_empty() {
            return Some(Table { entries: BTreeMap::new(), otherwise: self.value(store, value)? });
        }
        let lambdas = (0..store.leaves(result_sort).len()).map(|leaf| {
            let inner = store.leaf_of(value, leaf);
            store.lambda(&variables, inner)
        });
        let lambdas = lambdas.collect_vec();
        let sort = store.sort_of(&Type::map(&[], params, result));
        let map = store.pack(sort, &lambdas);
        self.table(store, map, &[])
    }

    /// The value of a closed term.
    pub fn value(&mut self, store: &mut Store, term: Term) -> Option<Value> {
        if let Some(datatype) = store.type_of(store.sort(term)).as_datatype().cloned() {
            return self.data(store, term, &datatype);
        }
        let Some(map) = store
            .type_of(store.sort(term))
            .clone()
            .as_map()
            .map(|map| store.universe().map_instances(map))
        else {
            let literal = self.scalar(store, term)?;
            return store.as_value(literal);
        };
        let mut tables = BTreeMap::new();
        for instance in map {
            let table = self.table(store, term, &instance)?;
            let (_, ty) = store.type_of(store.sort(term)).as_map()?.open(&instance);
            if !table.entries.is_empty() || table.otherwise != Value::default_of(&ty) {
                tables.insert(instance, table);
            }
        }
        Some(Value::Map(Arc::new(MapValue { tables })))
    }

    fn data(&mut self, store: &mut Store, term: Term, datatype: &Datatype) -> Option<Value> {
        let constructor = (0..datatype.layout.constructors.len()).find(|&constructor| {
            let test = store.is_constructor(term, constructor);
            self.scalar(store, test) == Some(Term::TRUE)
        })?;
        let fields = datatype.layout.fields_of(constructor).map(|field| {
            let stored = store.stored_field(term, field);
            self.value(store, stored)
        });
        Some(datatype.value(constructor, fields.collect::<Option<_>>()?))
    }

    fn scalar(&mut self, store: &mut Store, term: Term) -> Option<Term> {
        let mut finite = Finite::new(store, self.bounds, Some(self.valuation));
        let folded = finite.term(term);
        if finite.is_partial
            || finite.is_exhausted()
            || store.has(folded, Flags::HIGHER_ORDER | Flags::FREE)
        {
            return None;
        } else if store.is_literal(folded) {
            return Some(folded);
        }
        let mut quantifiers = Vec::new();
        store.walk(&[folded], |part| {
            quantifiers.extend(store.head(part).binds().then_some(part));
            !store.head(part).binds()
        });
        let decided = quantifiers
            .into_iter()
            .map(|part| Some((part, Term::bool((self.decide)(store, part)?))));
        let decided = decided.collect::<Option<Vec<_>>>()?;
        Some(store.replace(folded, &decided))
    }

    fn table(&mut self, store: &mut Store, map: Term, instance: &[Type]) -> Option<Table> {
        let (key_types, value_type) = store.type_of(store.sort(map)).as_map()?.open(instance);
        let (mut listed, mut unlisted, mut has_rest) = (Vec::new(), Vec::new(), false);
        for ty in &key_types {
            let sort = store.sort_of(ty);
            let mut finite = Finite::new(store, self.bounds, Some(self.valuation));
            let (mut keys, mut other) = if finite.is_finite(sort) {
                let elements =
                    finite.elements(sort).into_iter().map(|(element, _)| element).collect_vec();
                (elements, store.default_of(sort))
            } else {
                has_rest = true;
                self.notable_keys(store, map, sort)?
            };
            for (member, _) in self.crowds(store, sort) {
                keys.push(member);
                (other, has_rest) = (member, true);
            }
            listed.push(keys);
            unlisted.push(other);
        }
        let mut table =
            Table { entries: BTreeMap::new(), otherwise: Value::default_of(&value_type) };
        self.depth += key_types.len();
        let entries = listed.iter().try_fold(1, |count: usize, it| count.checked_mul(it.len()))?;
        self.keys_left = self.keys_left.checked_sub(entries.checked_mul(self.depth)?)?;
        if has_rest {
            let entry = store.select(map, instance, &unlisted)?;
            table.otherwise = self.value(store, entry)?;
        }
        for keys in listed.into_iter().multi_cartesian_product() {
            let entry = store.select(map, instance, &keys)?;
            let value = self.value(store, entry)?;
            if value != table.otherwise {
                let rows = self.rows(store, &keys)?;
                table.entries.extend(rows.into_iter().map(|row| (row, value.clone())));
            }
        }
        self.depth -= key_types.len();
        Some(table)
    }

    /// The keys of an infinite sort at which `map` may stand out, and a key that is like the rest.
    /// This is a guess: replay rejects a model that it misreads.
    fn notable_keys(
        &mut self,
        store: &mut Store,
        map: Term,
        sort: Sort,
    ) -> Option<(Vec<Term>, Term)> {
        let mut keys = store.find(&[map], |part| {
            // A lambda has the sort of its body, and is no key.
            store.sort(part) == sort
                && store.is_closed(part)
                && !store.has(part, Flags::FREE)
                && !matches!(store.head(part), Head::Lambda(_))
        });
        for symbol in store.symbols_in(&[map]) {
            for (level, sorts) in store.symbol(symbol).clone().levels.iter().enumerate() {
                if sorts.contains(&sort) {
                    let points =
                        Finite::new(store, self.bounds, Some(self.valuation)).points(symbol, level);
                    keys.extend(
                        points.into_iter().flatten().filter(|&key| store.sort(key) == sort),
                    );
                }
            }
        }
        if let Some((combined, far)) = self.notable_data(store, map, sort) {
            return Some(([keys, combined].concat(), far));
        } else if store.is_map(sort) {
            keys.extend(self.likely_maps(store, sort));
            // A table takes a variable for a key that it does not list. An update needs a real map.
            let is_updated =
                !store.find(&[map], |part| matches!(store.head(part), Head::Select(_))).is_empty();
            let far =
                store.tabulate(sort, |store, leaf, _| match store.leaves(sort)[leaf].result {
                    number @ (Sort::INT | Sort::REAL) => {
                        store.number(number, BigRational::from_integer(FAR.into()))
                    }
                    other => store.default_of(other),
                });
            return Some((keys, if is_updated { far } else { store.free(sort) }));
        }
        let mut keys: Vec<Term> =
            keys.into_iter().filter_map(|key| self.scalar(store, key)).collect();
        let numbers = keys
            .iter()
            .filter_map(|&key| store.as_number(key))
            .cloned()
            .chain([Default::default()]);
        let (least, most) = numbers.minmax().into_option()?;
        let (span, least, most) =
            (&most - &least, store.number(sort, least), store.number(sort, most));
        let has_ranges = !store
            .find(&[map], |part| store.head(part) == Head::Le && !store.is_closed(part))
            .is_empty();
        if let Some(span) =
            i64::try_from(span.to_integer()).ok().filter(|&span| has_ranges && span <= MAX_RUN)
        {
            keys.extend((-1..=span + 1).map(|step| store.offset(least, step)));
        }
        Some((keys.into_iter().unique().collect(), store.offset(most, FAR)))
    }

    /// The same for a datatype of scalars: each combination of its leaves' notable values.
    fn notable_data(
        &mut self,
        store: &mut Store,
        map: Term,
        sort: Sort,
    ) -> Option<(Vec<Term>, Term)> {
        const MAX_KEYS: usize = 4096;
        let leaves = store.leaves(sort);
        store
            .type_of(sort)
            .as_datatype()
            .filter(|_| leaves.iter().all(|it| it.levels.is_empty()))?;
        let (mut columns, mut far) = (Vec::new(), Vec::new());
        for leaf in leaves.iter() {
            let mut finite = Finite::new(store, self.bounds, Some(self.valuation));
            let (column, other) = match finite.is_finite(leaf.result) {
                true => {
                    let elements = finite.elements(leaf.result).into_iter().map(|(it, _)| it);
                    (elements.collect(), store.default_of(leaf.result))
                }
                false => self.notable_keys(store, map, leaf.result)?,
            };
            columns.push(if column.is_empty() { vec![other] } else { column });
            far.push(other);
        }
        let number = leaves.iter().find(|leaf| store.type_of(leaf.result).is_number());
        for &(flag, wanted) in number.iter().flat_map(|leaf| &leaf.live_if) {
            far[flag] = Term::bool(wanted);
        }
        let rows = columns.into_iter().multi_cartesian_product().take(MAX_KEYS).collect_vec();
        Some((rows.iter().map(|row| store.pack(sort, row)).collect(), store.pack(sort, &far)))
    }

    /// The maps that an update may have used as its key: all, if they are few, or else the arguments.
    fn likely_maps(&mut self, store: &mut Store, sort: Sort) -> Vec<Term> {
        const MAX_ENTRIES: usize = 6;
        let leaves = store.leaves(sort);
        let mut finite = Finite::new(store, self.bounds, Some(self.valuation));
        let mut values = |sort| {
            finite
                .is_finite(sort)
                .then(|| finite.elements(sort).into_iter().map(|(value, _)| value).collect_vec())
        };
        if let [leaf] = &leaves[..]
            && let Some(results) = values(leaf.result).filter(|results| results.len() <= 3)
            && let Some(keys) = leaf.keys().into_iter().map(values).collect::<Option<Vec<_>>>()
            && let keys =
                keys.into_iter().multi_cartesian_product().take(MAX_ENTRIES + 1).collect_vec()
            && keys.len() <= MAX_ENTRIES
        {
            let choices = keys.iter().map(|_| results.clone()).multi_cartesian_product();
            let map = |choice: Vec<Term>| {
                store.tabulate(sort, |store, _, at| {
                    keys.iter().zip(&choice).fold(choice[0], |otherwise, (key, &value)| {
                        let here = store.eq_all(at, key);
                        store.ite(here, value, otherwise)
                    })
                })
            };
            return choices.map(map).collect();
        }
        self.arguments.iter().copied().filter(|&argument| store.sort(argument) == sort).collect()
    }
}

/// A value of `ty` from its leaves.
fn gather(
    lowerer: &mut Lowerer,
    ty: &Type,
    mut leaf: impl FnMut(&mut Lowerer, usize) -> Option<Term>,
) -> Option<Term> {
    let sort = lowerer.store.sort_of(ty);
    let lambdas = (0..lowerer.store.leaves(sort).len())
        .map(|index| leaf(lowerer, index))
        .collect::<Option<Vec<_>>>()?;
    Some(lowerer.store.pack(sort, &lambdas))
}
