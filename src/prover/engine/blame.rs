//! What in a query is hard for a solver, and which clauses bring it in.

use super::Engine;
use crate::prover::logic::{Flags, Head, Root, Sort, Store, Symbol, Symbols, Term};
use crate::spec::Expr;
use crate::spec::query::Query;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    QuantifiersOverTypes,
    NonlinearArithmetic,
    Recursion,
    MapsAsValues,
    AlternatingQuantifiers,
    QuantifiersOverNumbers,
    Sums,
}

impl Engine<'_> {
    /// For each of some clauses of a query, what is hard in it and in the query's problem too.
    /// Nothing for a clause that has no bearing on the query.
    pub fn causes(&self, query: &Query, clauses: &[Expr]) -> Vec<Vec<Cause>> {
        self.with_caches(None, self.reduction(Some(query)).as_ref(), |worker| {
            let Ok(problem) = worker.problem(query) else { return Vec::new() };
            let lowerer = &mut worker.caches.lowerer;
            let terms = if query.has_goals() { problem.sliced() } else { problem.whole() };
            let (present, reach) =
                (causes(&lowerer.store, &terms), lowerer.store.reachable_symbols(&terms));
            let of_clause = |clause: &Expr| {
                let Ok(term) = lowerer.template(clause) else { return Vec::new() };
                let (store, symbols) = (&lowerer.store, lowerer.store.symbols_in(&[term]));
                let bears =
                    symbols.is_empty() || symbols.iter().any(|&it| is_in(store, it, &reach));
                causes(store, &[term])
                    .into_iter()
                    .filter(|it| bears && present.contains(it))
                    .collect()
            };
            clauses.iter().map(of_clause).collect()
        })
    }
}

/// Whether a symbol of a template stands for one of `reach`.
fn is_in(store: &Store, symbol: Symbol, reach: &Symbols) -> bool {
    match store.symbol(symbol).root {
        Root::Variable(id, _) => reach.iter().any(
            |&it| matches!(store.symbol(it).root, Root::State { variable, .. } if variable == id),
        ),
        Root::Param(..) => true,
        _ => reach.contains(&symbol),
    }
}

fn causes(store: &Store, assertions: &[Term]) -> Vec<Cause> {
    let has = |flags| assertions.iter().any(|&term| store.has(term, flags));
    let any = |test: &dyn Fn(Term) -> bool| !store.find(assertions, test).is_empty();
    let alternates = |term| {
        matches!(store.head(term), Head::Forall(_))
            && !store.find(&[term], |part| matches!(store.head(part), Head::Exists(_))).is_empty()
    };
    let universe = store.universe();
    let is_over_types = |term| match store.head(term) {
        Head::Forall(sort) | Head::Exists(sort) => universe.has_stand_in(store.type_of(sort)),
        _ => false,
    };
    let candidates = [
        (Cause::QuantifiersOverTypes, !universe.is_exact() && any(&is_over_types)),
        (Cause::NonlinearArithmetic, has(Flags::NONLINEAR)),
        (Cause::Recursion, has(Flags::RECURSIVE)),
        (Cause::MapsAsValues, any(&|term| store.is_map(store.sort(term)))),
        (Cause::AlternatingQuantifiers, any(&alternates)),
        (
            Cause::QuantifiersOverNumbers,
            any(&|term| matches!(store.head(term), Head::Forall(Sort::INT | Sort::REAL))),
        ),
        (Cause::Sums, any(&|term| matches!(store.head(term), Head::Sum(_)))),
    ];
    candidates.into_iter().filter(|(_, applies)| *applies).map(|(cause, _)| cause).collect()
}
