//! Recursive functions: symbols with a body to unfold, or sums where the recursion is one.

use super::expr::instance_name;
use super::{Lowered, Lowerer};
use crate::prover::logic::{Flags, Head, Root, Sort, Store, Symbol, Term};
use crate::spec::{FunctionId, Type};

impl Lowerer {
    pub(super) fn call_recursive(
        &mut self,
        id: FunctionId,
        type_args: &[Type],
        args: &[Term],
        result: Sort,
    ) -> Lowered<Term> {
        let spec = self.spec.clone();
        let function = &spec.functions[id];
        let root = Root::Recursive(id, type_args.to_vec());
        let name = format!("{}!fn", instance_name(&function.name, type_args));
        let params: Vec<Sort> = args.iter().map(|&arg| self.store.sort(arg)).collect();
        let symbols: Vec<Symbol> = (0..self.store.leaves(result).len())
            .map(|leaf| self.store.leaf_symbol(&root, &name, &params, result, leaf))
            .collect();
        if let (Some(first), Some(body)) = (symbols.first(), function.body())
            && !self.recursive.contains_key(first)
        {
            self.recursive.insert(*first, None);
            let variables = self.store.frees(&params);
            let types =
                function.type_params.iter().cloned().zip(type_args.iter().cloned()).collect();
            let value = self
                .inline(id, body, types, &variables)
                .inspect_err(|_| _ = self.recursive.remove(first))?;
            for (leaf, &symbol) in symbols.iter().enumerate() {
                let inner = self.store.leaf_of(value, leaf);
                let lambda = self.store.lambda(&variables, inner);
                self.store.set_body(symbol, lambda);
            }
            let sum = as_sum(&mut self.store, *first, &variables, value)
                .map(|sum| self.store.lambda(&variables, sum));
            self.recursive.insert(*first, sum);
        }
        Ok(match symbols.first().and_then(|first| self.recursive[first]) {
            Some(sum) => self.store.apply(sum, args),
            None => self.store.unknown(&root, &name, args, result),
        })
    }
}

/// The sum that `body` is, if it adds one entry and steps one parameter by one towards a limit.
fn as_sum(store: &mut Store, symbol: Symbol, params: &[Term], body: Term) -> Option<Term> {
    let &[call] = &store.find(&[body], |term| store.head(term) == Head::Apply(symbol))[..] else {
        return None;
    };
    if store.head(body) != Head::Ite || store.sort(body) != Sort::INT || !store.is_closed(call) {
        return None;
    }
    let [condition, then, otherwise] = [0, 1, 2].map(|at| store.arg(body, at));
    let recurses_if_true = store.has(then, Flags::RECURSIVE);
    let (step, base) = if recurses_if_true { (then, otherwise) } else { (otherwise, then) };
    let entry = store.sub(step, call);
    let args = store.args(call);
    let changed: Vec<usize> =
        (0..params.len()).filter(|&at| !is_same(store, args[at], params[at])).collect();
    let &[at] = &changed[..] else { return None };
    let index = params[at];
    if [condition, base, entry].iter().any(|&term| store.has(term, Flags::RECURSIVE))
        || store.head(condition) != Head::Le
        || store.sort(index) != Sort::INT
        || store.sort(store.arg(condition, 0)) != Sort::INT
        || store.mentions(base, index)
    {
        return None;
    }
    let (left, right) = (store.arg(condition, 0), store.arg(condition, 1));
    let (_, boundary) =
        store.solutions(left, right).into_iter().find(|&(part, _)| part == index)?;
    if store.mentions(boundary, index) {
        return None;
    }
    // The condition is `index <= boundary` or `boundary <= index`.
    let (slack, below) = (store.sub(right, left), store.sub(boundary, index));
    let goes_up = (slack == below) == recurses_if_true;
    if args[at] != store.offset(index, if goes_up { 1 } else { -1 }) {
        return None;
    }
    let range = if goes_up {
        [index, store.offset(boundary, i64::from(recurses_if_true))]
    } else {
        [store.offset(boundary, i64::from(!recurses_if_true)), store.offset(index, 1)]
    };
    let key = store.free(Sort::INT);
    let entry = store.replace(entry, &[(index, key)]);
    let sum = store.sum(key, entry, &range);
    Some(store.add(&[base, sum]))
}

fn is_same(store: &mut Store, left: Term, right: Term) -> bool {
    store.eq(left, right) == Term::TRUE
}
