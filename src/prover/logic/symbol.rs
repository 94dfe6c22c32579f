//! Sorts, and the uninterpreted symbols that stand for the parts of a spec.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Store, Term, data};
use crate::spec::query::{CallId, StateId};
use crate::spec::{
    BinaryOp, ConstantId, FunctionId, OperationId, Side, Time, Type, Universe, VariableId,
};

/// A ground type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sort(u32);

impl Sort {
    pub const BOOL: Sort = Sort(0);
    pub const INT: Sort = Sort(1);
    pub const REAL: Sort = Sort(2);
}

/// One function from keys to a scalar. A scalar has one leaf, with no keys. A nested map's keys are
/// flattened, and a polymorphic map has leaves for each instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    /// The type arguments at each level of nesting.
    pub path: Vec<Vec<Type>>,
    /// The keys at each level of nesting.
    pub levels: Vec<Vec<Sort>>,
    /// The flag or field that it lies in, for each datatype on the way.
    pub slots: Vec<usize>,
    /// The leaves that are flags of those datatypes, and what they must be for this one to count.
    pub live_if: Vec<(usize, bool)>,
    pub result: Sort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

pub type Symbols = IndexSet<Symbol, FxBuildHasher>;

/// What a symbol is a leaf of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// How many elements a sort has in a finite model.
    Size(Sort),
    /// How many members one of its crowds has.
    Crowd(Sort, usize),
    Argument {
        call: CallId,
        operation: OperationId,
        index: usize,
    },
    Local(usize, Sort),
    Constant {
        id: ConstantId,
        unique: bool,
    },
    Function(FunctionId, Vec<Type>),
    Recursive(FunctionId, Vec<Type>),
    ByZero(BinaryOp),
    State {
        state: StateId,
        variable: VariableId,
    },
    Param(Side, usize, Sort),
    Variable(VariableId, Time),
    Witness(usize, Sort),
    /// In a finite model: one key at which a table over an infinite sort has an entry.
    Point {
        table: Symbol,
        level: u32,
        index: u32,
        position: u32,
    },
    /// In a finite model: one entry of a table.
    Cell(Symbol, Vec<u32>),
}

#[derive(Debug)]
pub struct SymbolInfo {
    pub root: Root,
    pub leaf: usize,
    pub name: String,
    pub levels: Vec<Vec<Sort>>,
    pub result: Sort,
}

pub(super) struct Signature {
    universe: Arc<Universe>,
    types: IndexSet<Type, FxBuildHasher>,
    /// The leaves of each of `types`.
    sorts: Vec<Arc<[Leaf]>>,
    symbols: IndexMap<(Root, usize), Arc<SymbolInfo>, FxBuildHasher>,
    /// The bodies of recursive functions, as lambdas.
    bodies: FxHashMap<Symbol, Term>,
    lambdas: FxHashMap<Symbol, Term>,
}

impl Leaf {
    pub(super) fn scalar(result: Sort) -> Leaf {
        let (path, levels, slots, live_if) = Default::default();
        Leaf { path, levels, slots, live_if, result }
    }

    /// Its `live_if` in a sort that has `offset` leaves before those of its own.
    pub(super) fn live_if_at(&self, offset: usize) -> Vec<(usize, bool)> {
        self.live_if.iter().map(|&(flag, wanted)| (offset + flag, wanted)).collect()
    }

    pub fn keys(&self) -> Vec<Sort> {
        self.levels.concat()
    }
}

impl Signature {
    pub(super) fn new(universe: Arc<Universe>) -> Signature {
        let (types, sorts, symbols, bodies, lambdas) = Default::default();
        let mut signature = Signature { universe, types, sorts, symbols, bodies, lambdas };
        for ty in [Type::Bool, Type::Int, Type::Real] {
            signature.sort(&ty);
        }
        signature
    }

    fn sort(&mut self, ty: &Type) -> Sort {
        if let Some(index) = self.types.get_index_of(ty) {
            return Sort(index as u32);
        }
        let mut leaves = Vec::new();
        if let Some(map) = ty.as_map() {
            for instance in self.universe.map_instances(map) {
                let (keys, value) = map.open(&instance);
                let keys: Vec<Sort> = keys.iter().map(|key| self.sort(key)).collect();
                let (value, offset) = (self.sort(&value), leaves.len());
                leaves.extend(self.sorts[value.0 as usize].iter().map(|inner| Leaf {
                    path: [std::slice::from_ref(&instance), &inner.path].concat(),
                    levels: [std::slice::from_ref(&keys), &inner.levels].concat(),
                    live_if: inner.live_if_at(offset),
                    ..inner.clone()
                }));
            }
        } else if let Some(datatype) = ty.as_datatype() {
            let sorts: Vec<Sort> = datatype.field_types().iter().map(|it| self.sort(it)).collect();
            let fields = sorts.iter().map(|sort| self.sorts[sort.0 as usize].clone());
            leaves = data::leaves(&datatype.layout, &fields.collect::<Vec<_>>());
        } else {
            leaves.push(Leaf::scalar(Sort(self.sorts.len() as u32)));
        }
        self.sorts.push(leaves.into());
        Sort(self.types.insert_full(ty.clone()).0 as u32)
    }
}

impl Store {
    pub fn universe(&self) -> Arc<Universe> {
        self.signature.universe.clone()
    }

    pub fn sort_of(&mut self, ty: &Type) -> Sort {
        self.signature.sort(ty)
    }

    pub fn type_of(&self, sort: Sort) -> &Type {
        &self.signature.types[sort.0 as usize]
    }

    /// A datatype counts as a map here: it is a tuple of leaves too.
    pub fn is_map(&self, sort: Sort) -> bool {
        self.type_of(sort).is_composite()
    }

    pub fn is_opaque(&self, sort: Sort) -> bool {
        self.type_of(sort).is_opaque()
    }

    pub fn leaves(&self, sort: Sort) -> Arc<[Leaf]> {
        self.signature.sorts[sort.0 as usize].clone()
    }

    pub fn symbol(&self, symbol: Symbol) -> &Arc<SymbolInfo> {
        &self.signature.symbols[symbol.0 as usize]
    }

    /// The symbol for one leaf of `root`, which takes `params` and has the sort `sort`.
    pub fn leaf_symbol(
        &mut self,
        root: &Root,
        name: &str,
        params: &[Sort],
        sort: Sort,
        leaf: usize,
    ) -> Symbol {
        let key = (root.clone(), leaf);
        if let Some(index) = self.signature.symbols.get_index_of(&key) {
            return Symbol(index as u32);
        }
        let leaves = self.leaves(sort);
        let instance =
            leaves[leaf].path.iter().flatten().map(|ty| format!("/{ty}")).collect::<String>();
        let slots = leaves[leaf].slots.iter().map(|slot| format!(".{slot}")).collect::<String>();
        let own_level = (!params.is_empty()).then(|| params.to_vec());
        let levels = own_level.into_iter().chain(leaves[leaf].levels.iter().cloned()).collect();
        let info = SymbolInfo {
            root: root.clone(),
            leaf,
            name: format!("{name}{instance}{slots}"),
            levels,
            result: leaves[leaf].result,
        };
        Symbol(self.signature.symbols.insert_full(key, Arc::new(info)).0 as u32)
    }

    /// A symbol as a lambda over all its keys.
    pub fn symbol_lambda(&mut self, symbol: Symbol) -> Term {
        if let Some(&known) = self.signature.lambdas.get(&symbol) {
            return known;
        }
        let keys = self.frees(&self.symbol(symbol).levels.concat());
        let entry = self.apply_symbol(symbol, &keys);
        let lambda = self.lambda(&keys, entry);
        self.signature.lambdas.insert(symbol, lambda);
        lambda
    }

    /// The symbol whose table a point or a cell belongs to; any other symbol itself.
    pub fn owner(&self, symbol: Symbol) -> Symbol {
        match self.symbol(symbol).root {
            Root::Point { table, .. } | Root::Cell(table, _) => self.owner(table),
            _ => symbol,
        }
    }

    /// The symbols of `roots`, and of the recursive functions that they call.
    pub fn reachable_symbols(&self, roots: &[Term]) -> Symbols {
        let mut found = self.symbols_in(roots);
        let mut next = 0;
        while let Some(&symbol) = found.get_index(next) {
            next += 1;
            found
                .extend(self.body(symbol).map(|body| self.symbols_in(&[body])).unwrap_or_default());
        }
        found
    }

    pub fn set_body(&mut self, symbol: Symbol, lambda: Term) {
        self.signature.bodies.insert(symbol, lambda);
    }

    /// The body of a recursive function at the arguments of `call`.
    pub fn unfold(&mut self, call: Term) -> Option<Term> {
        let super::Head::Apply(symbol) = self.head(call) else { return None };
        let body = *self.signature.bodies.get(&symbol)?;
        Some(self.apply(body, &self.args(call)))
    }

    pub fn body(&self, symbol: Symbol) -> Option<Term> {
        self.signature.bodies.get(&symbol).copied()
    }

    pub fn is_unique(&self, symbol: Symbol) -> bool {
        let info = self.symbol(symbol);
        matches!(info.root, Root::Constant { unique: true, .. }) && info.levels.is_empty()
    }

    /// Orders symbols the same way in every store: sizes, arguments, constants, then states.
    pub fn precedence(&self, symbol: Symbol) -> (Vec<usize>, String) {
        let info = self.symbol(symbol);
        let within = |table: Symbol, place: Vec<usize>| [self.precedence(table).0, place].concat();
        let mut order = match &info.root {
            Root::Size(_) => vec![0],
            Root::Crowd(_, crowd) => vec![0, 1, *crowd],
            Root::Argument { call, index, .. } => vec![1, call.index(), *index],
            Root::Local(index, _) => vec![2, *index],
            Root::Constant { id, .. } => vec![3, id.index()],
            Root::Function(id, _) | Root::Recursive(id, _) => vec![4, id.index()],
            Root::State { state, variable } => vec![5, state.index(), variable.index()],
            Root::ByZero(_) | Root::Param(..) | Root::Variable(..) | Root::Witness(..) => vec![6],
            Root::Point { table, level, index, position } => {
                within(*table, vec![0, *level as usize, *index as usize, *position as usize])
            }
            // Later entries first: they become the defaults, so that the first elements act.
            Root::Cell(table, classes) => within(
                *table,
                std::iter::once(1).chain(classes.iter().map(|class| !*class as usize)).collect(),
            ),
        };
        order.push(info.leaf);
        (order, info.name.clone())
    }
}
