//! The axioms and the invariant, indexed so that a problem can take only what bears on it.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowered, Lowerer};
use crate::prover::logic::finite::Bounds;
use crate::prover::logic::{Root, Symbol, Symbols, Term};
use crate::spec::query::StateId;
use crate::spec::{ConstantId, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupId {
    Axioms,
    /// The invariant of a free state.
    Invariant(StateId),
}

#[derive(Default)]
pub struct Group {
    pub terms: Vec<Term>,
    pub members: FxHashSet<Term>,
    /// What each term mentions, apart from unique constants, which no model is free to choose.
    symbols: Vec<Vec<Symbol>>,
    by_symbol: FxHashMap<Symbol, Vec<usize>>,
    /// The terms that mention nothing else.
    fixed: Vec<Term>,
}

impl Group {
    pub(super) fn mentions_any(&self, symbols: &Symbols) -> bool {
        symbols.iter().any(|symbol| self.by_symbol.contains_key(symbol))
    }

    /// The terms that mention only these symbols.
    pub(super) fn within(&self, symbols: &Symbols) -> Vec<Term> {
        let touched = symbols.iter().filter_map(|symbol| self.by_symbol.get(symbol)).flatten();
        let is_within = |at: &&usize| self.symbols[**at].iter().all(|it| symbols.contains(it));
        let within = touched.sorted().dedup().filter(is_within).map(|&at| self.terms[at]);
        self.fixed.iter().copied().chain(within).collect()
    }
}

impl Lowerer {
    pub(super) fn group(&mut self, id: GroupId) -> Lowered<Arc<Group>> {
        if let Some(known) = self.groups.get(&id) {
            return Ok(known.clone());
        }
        let spec = self.spec.clone();
        let mut whole = if id == GroupId::Axioms { self.uniqueness() } else { Vec::new() };
        for expr in if id == GroupId::Axioms { &spec.axioms } else { &spec.invariant } {
            let template = self.template(expr)?;
            let mut placed = FxHashMap::default();
            for symbol in self.store.symbols_in(&[template]) {
                let info = self.store.symbol(symbol).clone();
                if let (Root::Variable(variable, _), GroupId::Invariant(state)) = (&info.root, id) {
                    placed.insert(symbol, self.own_leaf(state, *variable, info.leaf));
                }
            }
            whole.push(self.store.define(template, &mut |_, symbol| placed.get(&symbol).copied()));
        }
        let mut group = Group::default();
        for term in whole.into_iter().flat_map(|term| self.store.conjuncts(term)).unique() {
            let is_chosen = |&symbol: &Symbol| {
                !self.store.is_unique(symbol)
                    || !self.store.is_opaque(self.store.symbol(symbol).result)
            };
            let symbols =
                self.store.reachable_symbols(&[term]).into_iter().filter(is_chosen).collect_vec();
            symbols.iter().for_each(|&symbol| {
                group.by_symbol.entry(symbol).or_default().push(group.terms.len())
            });
            group.fixed.extend(symbols.is_empty().then_some(term));
            group.symbols.push(symbols);
            group.members.insert(term);
            group.terms.push(term);
        }
        let group = Arc::new(group);
        self.groups.insert(id, group.clone());
        Ok(group)
    }

    fn unique_constants(&self) -> BTreeMap<Type, Vec<ConstantId>> {
        let mut by_type: BTreeMap<Type, Vec<ConstantId>> = BTreeMap::new();
        for (id, constant) in
            self.spec.constants.iter_enumerated().filter(|(_, constant)| constant.unique)
        {
            by_type.entry(constant.ty.clone()).or_default().push(id);
        }
        by_type
    }

    fn uniqueness(&mut self) -> Vec<Term> {
        let mut facts = Vec::new();
        for (ty, ids) in self.unique_constants() {
            let constants = ids.into_iter().map(|id| self.constant(id)).collect_vec();
            if !ty.is_composite() {
                facts.push(self.store.distinct(&constants));
                continue;
            }
            for [left, right] in constants.into_iter().array_combinations() {
                let same = self.store.eq(left, right);
                facts.push(self.store.not(same));
            }
        }
        facts
    }

    /// The axioms about unique constants alone.
    pub fn fixed_axioms(&mut self) -> Lowered<Vec<Term>> {
        Ok(self.group(GroupId::Axioms)?.fixed.clone())
    }

    /// The terms of `groups` that share a symbol with `reach`, or with one another; extends `reach`.
    pub(super) fn slice(groups: &[Arc<Group>], reach: &mut Symbols) -> Vec<Term> {
        let mut taken = FxHashSet::default();
        let mut next = 0;
        while let Some(&symbol) = reach.get_index(next) {
            next += 1;
            for (at, group) in groups.iter().enumerate() {
                for &index in group.by_symbol.get(&symbol).into_iter().flatten() {
                    if taken.insert((at, index)) {
                        reach.extend(&group.symbols[index]);
                    }
                }
            }
        }
        let fixed = groups.iter().flat_map(|group| group.fixed.iter().copied());
        fixed.chain(taken.into_iter().sorted().map(|(at, index)| groups[at].terms[index])).collect()
    }

    /// The bounds of a search for models; higher levels allow larger ones.
    pub fn bounds(&mut self, level: u32) -> Lowered<Bounds> {
        let mut bounds = Bounds {
            elements: level + 1,
            points: level,
            steps: 2 * level + 2,
            ..Bounds::default()
        };
        if let Some(world) = &self.world {
            for (ty, &size) in &world.sizes {
                let few = world.individuals(ty);
                bounds.sizes.insert(ty.clone(), (few, few));
                bounds.crowds.extend((few < size).then(|| (ty.clone(), vec![Some(size - few)])));
            }
            return Ok(Bounds { elements: 1, ..bounds });
        }
        bounds.is_symmetric = true;
        if self.store.universe().separates_types() {
            bounds.sizes.insert(Type::Other(0), (1, 1));
        }
        for (ty, ids) in self.unique_constants().into_iter().filter(|(ty, _)| ty.is_opaque()) {
            let named = ids.len() as u32;
            bounds.sizes.insert(ty, (named, (named + level.div_ceil(2)).max(level + 1)));
            bounds.members.extend(ids.into_iter().zip(0..));
        }
        for axiom in self.fixed_axioms()? {
            let Some(sort) = self.store.enumerated_sort(axiom) else { continue };
            if let Some((least, most)) = bounds.sizes.get_mut(self.store.type_of(sort)) {
                *most = *least;
            }
        }
        Ok(bounds)
    }
}
