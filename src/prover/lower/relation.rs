//! Turns a relation between two states into a definition of the second.
//!
//! Wherever the relation forces an entry of the new state, the definition gives that value. Every
//! other entry is left to an unknown, for which the new state's placeholder stands. The relation
//! itself, over the defined state, is the residual. Together the two allow exactly the states that
//! the relation allows, and the residual is usually trivial.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Lowered, Lowerer};
use crate::prover::logic::{Flags, Head, Root, Sort, Store, Symbol, Term};
use crate::spec::{BinaryOp, Expr, ExprKind, OperationId, Time, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelationId {
    Effect(OperationId),
    /// From `@this` as the old value to `@other` as the new.
    Equality(VariableId),
}

#[derive(Clone, Default)]
pub(super) struct Relation {
    /// A lambda for each placeholder of the new state about which something is forced.
    pub definitions: FxHashMap<Symbol, Term>,
    pub residual: Vec<Term>,
    /// Whether the valid conjuncts have been taken out of the residual.
    pub is_pruned: bool,
}

/// Where `guard` holds of its keys, `symbol` has `value`. Both are lambdas over the keys.
struct Fact {
    symbol: Symbol,
    guard: Term,
    value: Term,
}

impl Lowerer {
    pub(super) fn relation(&mut self, id: RelationId) -> Lowered<Arc<Relation>> {
        if let Some(known) = self.relations.get(&id) {
            return Ok(known.clone());
        }
        let whole = self.relation_term(id)?;
        let definitions = if self.shortcuts {
            definitions(&mut self.store, whole, |_, _| true)
        } else {
            FxHashMap::default()
        };
        let residual = self.store.define(whole, &mut |_, symbol| definitions.get(&symbol).copied());
        let residual = self.store.conjuncts(residual);
        let relation = Arc::new(Relation {
            definitions,
            is_pruned: residual.is_empty() || !self.shortcuts,
            residual,
        });
        self.relations.insert(id, relation.clone());
        Ok(relation)
    }

    /// The definitions that a template about one state gives for that state's placeholders.
    pub(super) fn forced_by(&mut self, template: Term) -> Arc<[(Symbol, Term)]> {
        // Implications between entries would nest without bound. Only a map over numbers needs
        // them, since it cannot be listed.
        let is_worthwhile = |store: &Store, fact: &Fact| {
            let mut keys = store.symbol(fact.symbol).levels.iter().flatten();
            !store.has(fact.guard, Flags::NOW)
                || keys.any(|&it| matches!(it, Sort::INT | Sort::REAL))
        };
        let store = &mut self.store;
        self.forced
            .entry(template)
            .or_insert_with(|| definitions(store, template, is_worthwhile).into_iter().collect())
            .clone()
    }

    /// The residual of a relation, unless [`Lowerer::keep_residual`] has settled it.
    pub fn unpruned_residual(&mut self, id: RelationId) -> Lowered<Option<Vec<Term>>> {
        let relation = self.relation(id)?;
        Ok((!relation.is_pruned).then(|| relation.residual.clone()))
    }

    /// Replaces the residual by those of its conjuncts that are not valid.
    pub fn keep_residual(&mut self, id: RelationId, residual: Vec<Term>) {
        if let Some(relation) = self.relations.get_mut(&id).map(Arc::make_mut) {
            (relation.residual, relation.is_pruned) = (residual, true);
        }
    }

    /// Where a relation says `variable == e`, the variable may as well copy the dead leaves of `e`
    /// too, since nothing reads them. Then no entry is left to an unknown.
    fn conjunct(
        &mut self,
        id: RelationId,
        expr: &Expr,
        copied: &mut Vec<VariableId>,
    ) -> Lowered<Term> {
        let is_new = |part: &Expr| matches!(part.kind, ExprKind::Variable(_, Time::Now));
        if self.shortcuts
            && let ExprKind::Binary(BinaryOp::Eq, left, right) = &expr.kind
            && let ExprKind::Variable(variable, Time::Now) = left.kind
            && left.ty == right.ty
            && left.ty.contains(&|part| part.as_datatype().is_some())
            && !copied.contains(&variable)
            && match id {
                RelationId::Effect(operation) => {
                    self.spec.operations[operation].modifies.contains(&variable)
                        && !right.contains(&is_new)
                }
                RelationId::Equality(_) => matches!(right.kind, ExprKind::Variable(_, Time::Old)),
            }
        {
            copied.push(variable);
            let (left, right) = (self.template(left)?, self.template(right)?);
            return Ok(self.store.identical(left, right));
        }
        self.template(expr)
    }

    fn relation_term(&mut self, id: RelationId) -> Lowered<Term> {
        let spec = self.spec.clone();
        let exprs = match id {
            RelationId::Effect(operation) => &spec.operations[operation].ensures[..],
            RelationId::Equality(variable) => {
                std::slice::from_ref(&spec.variables[variable].equality)
            }
        };
        let mut copied = Vec::new();
        let parts = exprs.iter().map(|expr| self.conjunct(id, expr, &mut copied));
        let parts = parts.collect::<Lowered<Vec<Term>>>()?;
        let whole = self.store.and(parts);
        let mut renamed = FxHashMap::default();
        for symbol in self.store.symbols_in(&[whole]) {
            let info = self.store.symbol(symbol).clone();
            let Root::Variable(variable, time) = info.root else { continue };
            let meant = match id {
                RelationId::Effect(operation)
                    if spec.operations[operation].modifies.contains(&variable) =>
                {
                    time
                }
                RelationId::Equality(_) if time == Time::Old => Time::Now,
                _ => Time::Old,
            };
            if meant != time {
                let placeholder = self.placeholder(variable, meant, info.leaf);
                renamed.insert(symbol, self.store.symbol_lambda(placeholder));
            }
        }
        Ok(self.store.define(whole, &mut |_, symbol| renamed.get(&symbol).copied()))
    }
}

pub(super) fn is_unknown(store: &Store, symbol: Symbol) -> bool {
    matches!(store.symbol(symbol).root, Root::Variable(_, Time::Now))
}

fn definitions(
    store: &mut Store,
    relation: Term,
    is_wanted: impl Fn(&Store, &Fact) -> bool,
) -> FxHashMap<Symbol, Term> {
    let mut facts = Vec::new();
    collect_facts(store, relation, Term::TRUE, &mut Vec::new(), &mut facts);
    facts.retain(|fact| is_wanted(store, fact));
    let (mut waiting, mut ordered): (Vec<Fact>, Vec<Fact>) = facts
        .into_iter()
        .partition(|fact| store.has(fact.guard, Flags::NOW) || store.has(fact.value, Flags::NOW));
    // A fact that reads the new state comes after the facts about what it reads, where it can.
    while !waiting.is_empty() {
        let is_ready = |fact: &Fact| {
            let reads = store.symbols_in(&[fact.guard, fact.value]);
            !waiting
                .iter()
                .any(|other| other.symbol != fact.symbol && reads.contains(&other.symbol))
        };
        let Fact { symbol, guard, value } =
            waiting.remove(waiting.iter().position(is_ready).unwrap_or(0));
        let [guard, value] = [guard, value]
            .map(|term| store.define(term, &mut |store, read| chain(store, read, &ordered)));
        ordered.push(Fact { symbol, guard, value });
    }
    let mut definitions = FxHashMap::default();
    for fact in &ordered {
        if !definitions.contains_key(&fact.symbol) {
            definitions
                .extend(chain(store, fact.symbol, &ordered).map(|lambda| (fact.symbol, lambda)));
        }
    }
    definitions
}

/// The first of the facts about `symbol` that applies, or else the unknown.
fn chain(store: &mut Store, symbol: Symbol, facts: &[Fact]) -> Option<Term> {
    facts.iter().find(|fact| fact.symbol == symbol)?;
    let keys = store.frees(&store.symbol(symbol).levels.concat());
    let mut entry = store.apply_symbol(symbol, &keys);
    for fact in facts.iter().rev().filter(|fact| fact.symbol == symbol) {
        let (guard, value) = (store.apply(fact.guard, &keys), store.apply(fact.value, &keys));
        entry = store.ite(guard, value, entry);
    }
    Some(store.lambda(&keys, entry))
}

/// Finds the entries that `term` forces, given that it holds for all `variables` that meet `guard`.
fn collect_facts(
    store: &mut Store,
    term: Term,
    guard: Term,
    variables: &mut Vec<Term>,
    facts: &mut Vec<Fact>,
) {
    const MAX_FACTS: usize = 2000;
    if !store.has(term, Flags::NOW) || guard == Term::FALSE || facts.len() > MAX_FACTS {
        return;
    }
    let args = store.args(term);
    let mut cases: Vec<(Term, Term)> = Vec::new();
    match store.head(term) {
        Head::And | Head::OverTypes { existential: false, .. } => {
            cases.extend(args.iter().map(|&part| (Term::TRUE, part)))
        }
        Head::Ite => cases.extend([(args[0], args[1]), (store.not(args[0]), args[2])]),
        Head::Or => {
            for &part in args.iter() {
                if store.has(part, Flags::NOW) {
                    let others: Vec<Term> = args
                        .iter()
                        .filter(|&&other| other != part)
                        .map(|&other| rules_out(store, other))
                        .collect();
                    cases.push((store.and(others), part));
                }
            }
        }
        Head::Forall(sort) => {
            let (variable, body) = store.open(term, sort);
            variables.push(variable);
            collect_facts(store, body, guard, variables, facts);
            variables.pop();
        }
        Head::Apply(_) => facts.extend(fact(store, term, Term::TRUE, guard, variables)),
        Head::Not
            if store.head(args[0]) == Head::Eq
                && store.sort(store.arg(args[0], 0)) == Sort::BOOL =>
        {
            let opposite = store.not(store.arg(args[0], 1));
            cases.push((Term::TRUE, store.eq(store.arg(args[0], 0), opposite)));
        }
        Head::Not => facts.extend(fact(store, args[0], Term::FALSE, guard, variables)),
        Head::Eq => {
            for (mut entry, mut value) in store.solutions(args[0], args[1]) {
                if store.head(entry) == Head::Not {
                    (entry, value) = (store.not(entry), store.not(value));
                }
                facts.extend(fact(store, entry, value, guard, variables));
            }
        }
        _ => {}
    }
    for (condition, part) in cases {
        let guard = store.and([guard, condition]);
        collect_facts(store, part, guard, variables, facts);
    }
}

/// A condition under which `disjunct` is false; one about the old state alone, if it has one.
fn rules_out(store: &mut Store, disjunct: Term) -> Term {
    let known: Vec<Term> = store
        .conjuncts(disjunct)
        .into_iter()
        .filter(|&part| !store.has(part, Flags::NOW))
        .collect();
    let needed = if known.is_empty() { disjunct } else { store.and(known) };
    store.not(needed)
}

fn fact(
    store: &mut Store,
    entry: Term,
    value: Term,
    guard: Term,
    variables: &[Term],
) -> Option<Fact> {
    let Head::Apply(symbol) = store.head(entry) else { return None };
    if !is_unknown(store, symbol) || store.mentions(value, entry) {
        return None;
    }
    // A guard that quantifies over the new state makes the definition harder than the relation.
    let looks_ahead = |part| store.head(part).binds() && store.has(part, Flags::NOW);
    if store.has(guard, Flags::NOW) && !store.find(&[guard], looks_ahead).is_empty() {
        return None;
    }
    let (mut keys, mut conditions) = (Vec::new(), vec![guard]);
    for &arg in store.args(entry).iter() {
        if variables.contains(&arg) && !keys.contains(&arg) {
            keys.push(arg);
        } else {
            let key = store.free(store.sort(arg));
            conditions.push(store.eq(key, arg));
            keys.push(key);
        }
    }
    let others: Vec<Term> =
        variables.iter().copied().filter(|variable| !keys.contains(variable)).collect();
    let conditions = store.and(conditions);
    let guard = store.exists(&others, conditions);
    let gained_quantifier =
        store.has(guard, Flags::QUANTIFIER) && !store.has(conditions, Flags::QUANTIFIER);
    if gained_quantifier || others.iter().any(|&other| store.mentions(value, other)) {
        return None;
    }
    Some(Fact { symbol, guard: store.lambda(&keys, guard), value: store.lambda(&keys, value) })
}
