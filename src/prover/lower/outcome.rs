//! "The effect has an outcome", as a formula about the old state and the arguments.

use super::relation::is_unknown;
use super::{Lowered, Lowerer, RelationId};
use crate::prover::logic::{Flags, Head, Root, Store, Symbol, Term};
use crate::spec::{OperationId, Time, Type, World};

/// Templates with no placeholder of the new state.
pub struct HasOutcome {
    /// The open entries may keep their old values. It implies `exact`, and is easy to prove.
    pub guess: Term,
    pub exact: Term,
    /// Whether `exact` gives an outcome at the types that have no stand-in too.
    pub can_prove: bool,
    /// Whether there is no outcome where `exact` fails, however large the unnamed types are.
    pub can_refute: bool,
}

impl Lowerer {
    pub fn has_outcome(&mut self, operation: OperationId) -> Lowered<HasOutcome> {
        let relation = self.relation(RelationId::Effect(operation))?;
        let residual = self.store.and(relation.residual.iter().copied());
        let mut unknowns: Vec<Symbol> = self
            .store
            .symbols_in(&[residual])
            .into_iter()
            .filter(|&symbol| is_unknown(&self.store, symbol))
            .collect();
        // Maps first: a scalar's quantifier would hide them.
        unknowns.sort_by_key(|&symbol| self.store.symbol(symbol).levels.is_empty());
        let (mut guess, mut exact) = (residual, residual);
        for unknown in unknowns {
            let info = self.store.symbol(unknown).clone();
            let Root::Variable(variable, _) = info.root else { continue };
            let old = self.placeholder(variable, Time::Old, info.leaf);
            let old = self.store.symbol_lambda(old);
            guess = self.store.define(guess, &mut |_, symbol| (symbol == unknown).then_some(old));
            exact = eliminate(&mut self.store, exact, unknown);
        }
        let can_prove = guess == exact || !self.store.has(exact, Flags::OVER_TYPES);
        let can_refute = needs_no_unnamed_value(&self.store, residual);
        Ok(HasOutcome { guess, exact, can_prove, can_refute })
    }

    /// Whether any model that the solver has of these terms is a real one.
    pub fn is_exact(&self, terms: &[Term]) -> bool {
        self.store.universe().is_exact()
            && !terms.iter().any(|&term| self.store.has(term, Flags::HIGHER_ORDER))
    }

    /// That some constants and functions meet `terms`, if that can be said with scalars alone.
    pub fn can_be_met(&mut self, terms: &[Term]) -> Option<Term> {
        const MAX_SYMBOLS: usize = 12;
        let store = &mut self.store;
        let mut symbols: Vec<Symbol> = store.symbols_in(terms).into_iter().collect();
        symbols.sort_by_key(|&symbol| store.symbol(symbol).levels.is_empty());
        let mut claim = (symbols.len() <= MAX_SYMBOLS).then(|| store.and(terms.iter().copied()))?;
        for symbol in symbols {
            claim = eliminate(store, claim, symbol);
            if store.has(claim, Flags::HIGHER_ORDER) {
                return None;
            }
        }
        store.symbols_in(&[claim]).is_empty().then_some(claim)
    }
}

/// Whether `term` only demands things of all the values of unnamed types, and never that one exist.
fn needs_no_unnamed_value(store: &Store, term: Term) -> bool {
    let universe = store.universe();
    let is_over_types = |part| match store.head(part) {
        Head::Forall(sort) | Head::Exists(sort) => universe.has_stand_in(store.type_of(sort)),
        head => matches!(head, Head::OverTypes { .. }),
    };
    if store.find(&[term], is_over_types).is_empty() {
        return true;
    }
    // What the old state alone settles is the same however the new one is chosen.
    let is_chosen =
        |part| store.has(part, Flags::NOW) && !store.find(&[part], is_over_types).is_empty();
    let mut is_universal = universe.covers_all_types(&World::default());
    store.walk(&[term], |part| match store.head(part) {
        Head::And | Head::Or | Head::Forall(_) | Head::OverTypes { existential: false, .. } => true,
        Head::Ite if !is_chosen(store.arg(part, 0)) => true,
        Head::Exists(_) if !is_over_types(part) => true,
        _ => {
            is_universal &= !is_chosen(part);
            false
        }
    });
    is_universal
}

fn entries(store: &Store, term: Term, symbol: Symbol) -> Vec<Term> {
    store.find(&[term], |part| store.head(part) == Head::Apply(symbol))
}

/// That some function `symbol` makes `term` true; with quantifiers over scalars only, if possible.
fn eliminate(store: &mut Store, term: Term, symbol: Symbol) -> Term {
    let info = store.symbol(symbol).clone();
    let entries = entries(store, term, symbol);
    let is_plain = |store: &Store, entry: Term| {
        store.args(entry).iter().all(|&key| !store.has(key, Flags::NOW))
    };
    if entries.iter().all(|&entry| store.is_closed(entry) && is_plain(store, entry)) {
        return name_entries(store, term, &entries);
    }
    if let Some(narrowed) = eliminate_within(store, term, symbol) {
        return narrowed;
    }
    let (keys, value) = (store.frees(&info.levels.concat()), store.free(info.result));
    if let Some(at_keys) = localise(store, term, symbol, &keys, value) {
        let some_value = store.exists(&[value], at_keys);
        return store.forall(&keys, some_value);
    }
    let key_types = info.levels.concat().iter().map(|&sort| store.type_of(sort).clone()).collect();
    let sort = store.sort_of(&Type::map(&[], key_types, store.type_of(info.result).clone()));
    let map = store.free(sort);
    let lambda = store.leaf_of(map, 0);
    let body = store.define(term, &mut |_, other| (other == symbol).then_some(lambda));
    store.exists(&[map], body)
}

/// Moves the choice of `symbol` inwards, past what is chosen too or does not mention it.
fn eliminate_within(store: &mut Store, term: Term, symbol: Symbol) -> Option<Term> {
    let args = store.args(term);
    let involved = args.iter().filter(|&&arg| !entries(store, arg, symbol).is_empty()).count();
    match store.head(term) {
        Head::Exists(sort) => {
            let (variable, body) = store.open(term, sort);
            let body = eliminate(store, body, symbol);
            Some(store.exists(&[variable], body))
        }
        head @ (Head::And | Head::Or) if head == Head::Or || involved == 1 => {
            let parts: Vec<Term> = args.iter().map(|&arg| eliminate(store, arg, symbol)).collect();
            Some(store.rebuild(term, &parts))
        }
        _ => None,
    }
}

/// A variable for each of finitely many entries; those with equal keys are equal.
fn name_entries(store: &mut Store, term: Term, entries: &[Term]) -> Term {
    let named: Vec<(Term, Term)> =
        entries.iter().map(|&entry| (entry, store.free(store.sort(entry)))).collect();
    let mut parts = vec![store.replace(term, &named)];
    for (at, &(entry, value)) in named.iter().enumerate() {
        for &(other, other_value) in &named[..at] {
            let (same_keys, same) = (
                store.eq_all(&store.args(entry), &store.args(other)),
                store.eq(value, other_value),
            );
            parts.push(store.implies(same_keys, same));
        }
    }
    let (values, body) =
        (named.iter().map(|&(_, value)| value).collect::<Vec<_>>(), store.and(parts));
    store.exists(&values, body)
}

/// What `term` demands of the `value` of `symbol` at `keys`, if it never relates two entries.
fn localise(
    store: &mut Store,
    term: Term,
    symbol: Symbol,
    keys: &[Term],
    value: Term,
) -> Option<Term> {
    let found = entries(store, term, symbol);
    let args = store.args(term);
    let involved =
        |store: &Store| args.iter().filter(|&&arg| !entries(store, arg, symbol).is_empty()).count();
    match (store.head(term), &found[..]) {
        (_, []) => Some(term),
        (_, &[entry]) if store.is_closed(entry) => {
            let (here, demand) =
                (store.eq_all(keys, &store.args(entry)), store.replace(term, &[(entry, value)]));
            Some(store.implies(here, demand))
        }
        (Head::Forall(sort), _) => {
            let (variable, body) = store.open(term, sort);
            let body = localise(store, body, symbol, keys, value)?;
            Some(store.forall(&[variable], body))
        }
        (head @ (Head::And | Head::Or | Head::OverTypes { existential: false, .. }), _)
            if head == Head::And || involved(store) == 1 =>
        {
            let parts: Option<Vec<Term>> =
                args.iter().map(|&arg| localise(store, arg, symbol, keys, value)).collect();
            Some(store.rebuild(term, &parts?))
        }
        _ => None,
    }
}
