//! Shared terms, and the walks over them.

use std::hash::{BuildHasher, Hash};
use std::ops::BitOr;
use std::sync::Arc;

use indexmap::{Equivalent, IndexSet};
use num_rational::BigRational;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::symbol::{Root, Signature, Sort, Symbol, Symbols};
use crate::spec::{Time, Universe};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NumberId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Bool(bool),
    Number(NumberId),
    /// An element of an opaque sort; two are never equal.
    Element(u32),
    /// A de Bruijn index.
    Bound(u32),
    /// A bound variable while its binder is open.
    Free(u32),
    Apply(Symbol),
    Not,
    And,
    Or,
    Ite,
    Eq,
    /// `distinct`, which is never simplified.
    Distinct,
    Le,
    Add,
    Scale(NumberId),
    Mul,
    Div,
    Mod,
    RealDiv,
    ToInt,
    ToReal,
    Forall(Sort),
    Exists(Sort),
    Lambda(Sort),
    /// `[body]` over a finite sort, or `[body, from, to]` over a half-open range of integers.
    Sum(Sort),
    /// A map: one lambda for each leaf of its sort.
    Map,
    /// `[map, keys…]`: one leaf of a map that is a variable.
    Select(u32),
    /// Marks the expansion of a quantifier over this many types.
    OverTypes {
        count: u32,
        existential: bool,
    },
}

/// What occurs somewhere in a term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub const FREE: Flags = Flags(1);
    /// A variable or a parameter that a frame has yet to place.
    pub const TEMPLATE: Flags = Flags(2);
    /// A variable at `Time::Now` that a frame has yet to place.
    pub const NOW: Flags = Flags(4);
    pub const QUANTIFIER: Flags = Flags(8);
    /// A sum, a map as a value, or recursion: the solver sees only an approximation of these.
    pub const HIGHER_ORDER: Flags = Flags(16);
    pub const OVER_TYPES: Flags = Flags(32);
    pub const NONLINEAR: Flags = Flags(64);
    pub const RECURSIVE: Flags = Flags(128);
}

impl BitOr for Flags {
    type Output = Flags;
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Node {
    head: Head,
    sort: Sort,
    args: Arc<[Term]>,
}

/// A node to look for, which costs no allocation. It hashes as a [`Node`] does.
#[derive(Hash)]
struct NodeKey<'a>(Head, Sort, &'a [Term]);

impl Equivalent<Node> for NodeKey<'_> {
    fn equivalent(&self, node: &Node) -> bool {
        self.0 == node.head && self.1 == node.sort && *self.2 == *node.args
    }
}

#[derive(Clone, Copy)]
struct Summary {
    /// Depends on structure alone, so that the order of operands is the same in every store.
    fingerprint: u64,
    /// One more than the highest loose de Bruijn index.
    depth: u32,
    /// The loose indices; the top bit stands for all the higher ones.
    loose: u64,
    flags: Flags,
}

pub struct Store {
    nodes: IndexSet<Node, FxBuildHasher>,
    summaries: Vec<Summary>,
    numbers: IndexSet<BigRational, FxBuildHasher>,
    pub(super) signature: Signature,
    pub(super) negations: FxHashMap<Term, Term>,
    pub(super) unknown_maps: FxHashMap<(Root, Vec<Term>), Term>,
    next_free: u32,
}

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn bool(value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }
}

impl Head {
    /// Whether its first argument is under a binder.
    pub fn binds(self) -> bool {
        matches!(self, Head::Forall(_) | Head::Exists(_) | Head::Lambda(_) | Head::Sum(_))
    }
}

impl AsMut<Store> for Store {
    fn as_mut(&mut self) -> &mut Store {
        self
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Store {
    pub fn new(universe: Arc<Universe>) -> Store {
        let mut store = Store {
            nodes: IndexSet::default(),
            summaries: Vec::new(),
            numbers: IndexSet::default(),
            signature: Signature::new(universe),
            negations: FxHashMap::default(),
            unknown_maps: FxHashMap::default(),
            next_free: 0,
        };
        store.node(Head::Bool(false), Sort::BOOL, &[]);
        store.node(Head::Bool(true), Sort::BOOL, &[]);
        store
    }

    /// How many terms it holds.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Exactly this node, with no simplification.
    pub(super) fn node(&mut self, head: Head, sort: Sort, args: &[Term]) -> Term {
        if let Some(index) = self.nodes.get_index_of(&NodeKey(head, sort, args)) {
            return Term(index as u32);
        }
        self.summaries.push(self.summarise(head, sort, args));
        Term(self.nodes.insert_full(Node { head, sort, args: args.into() }).0 as u32)
    }

    fn summarise(&self, head: Head, sort: Sort, args: &[Term]) -> Summary {
        let own = match head {
            Head::Number(number) | Head::Scale(number) => hash(self.value_of(number)),
            Head::Apply(symbol) => hash(&self.symbol(symbol).name),
            Head::Forall(bound) | Head::Exists(bound) | Head::Lambda(bound) | Head::Sum(bound) => {
                hash((std::mem::discriminant(&head), self.type_of(bound)))
            }
            _ => hash(head),
        };
        let mut summary = Summary {
            fingerprint: own,
            depth: 0,
            loose: 0,
            flags: self.own_flags(head, sort, args),
        };
        if let Head::Bound(index) = head {
            (summary.depth, summary.loose) = (index + 1, 1 << index.min(63));
        }
        for (at, &arg) in args.iter().enumerate() {
            let mut part = self.summary(arg);
            if at == 0 && head.binds() {
                part.depth = part.depth.saturating_sub(1);
                part.loose =
                    if part.depth == 0 { 0 } else { (part.loose >> 1) | (part.loose & (1 << 63)) };
            }
            summary.fingerprint = hash((summary.fingerprint, part.fingerprint));
            summary.depth = summary.depth.max(part.depth);
            summary.loose |= part.loose;
            summary.flags = summary.flags | part.flags;
        }
        summary
    }

    fn own_flags(&self, head: Head, sort: Sort, args: &[Term]) -> Flags {
        let higher_order = if self.is_map(sort) { Flags::HIGHER_ORDER } else { Flags::default() };
        higher_order
            | match head {
                Head::Free(_) => Flags::FREE,
                Head::Forall(_) | Head::Exists(_) => Flags::QUANTIFIER,
                Head::Sum(_) => Flags::HIGHER_ORDER,
                Head::OverTypes { .. } => Flags::OVER_TYPES,
                Head::Mul => Flags::NONLINEAR,
                Head::Div | Head::Mod | Head::RealDiv if self.as_number(args[1]).is_none() => {
                    Flags::NONLINEAR
                }
                Head::Apply(symbol) => match self.symbol(symbol).root {
                    Root::Variable(_, Time::Now) => Flags::TEMPLATE | Flags::NOW,
                    Root::Variable(..) | Root::Param(..) => Flags::TEMPLATE,
                    Root::Recursive(..) => Flags::HIGHER_ORDER | Flags::RECURSIVE,
                    _ => Flags::default(),
                },
                _ => Flags::default(),
            }
    }

    fn summary(&self, term: Term) -> Summary {
        self.summaries[term.0 as usize]
    }

    pub fn head(&self, term: Term) -> Head {
        self.nodes[term.0 as usize].head
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.nodes[term.0 as usize].sort
    }

    pub fn args(&self, term: Term) -> Arc<[Term]> {
        self.nodes[term.0 as usize].args.clone()
    }

    pub fn arg(&self, term: Term, index: usize) -> Term {
        self.nodes[term.0 as usize].args[index]
    }

    /// Whether any of `flags` occurs in the term.
    pub fn has(&self, term: Term, flags: Flags) -> bool {
        self.summary(term).flags.0 & flags.0 != 0
    }

    /// How many enclosing binders the term reaches out to.
    pub(super) fn depth(&self, term: Term) -> u32 {
        self.summary(term).depth
    }

    pub fn is_closed(&self, term: Term) -> bool {
        self.depth(term) == 0
    }

    /// Whether it may mention the variable with this de Bruijn index.
    pub(super) fn mentions_bound(&self, term: Term, index: u32) -> bool {
        self.summary(term).loose & (1 << index.min(63)) != 0
    }

    pub fn is_literal(&self, term: Term) -> bool {
        matches!(self.head(term), Head::Bool(_) | Head::Number(_) | Head::Element(_))
    }

    /// The key by which operands of commutative operators are ordered.
    pub(super) fn rank(&self, term: Term) -> (u64, u32) {
        (self.summary(term).fingerprint, term.0)
    }

    pub(super) fn intern_number(&mut self, value: BigRational) -> NumberId {
        NumberId(self.numbers.insert_full(value).0 as u32)
    }

    pub(super) fn value_of(&self, number: NumberId) -> &BigRational {
        &self.numbers[number.0 as usize]
    }

    pub fn element(&mut self, sort: Sort, index: u32) -> Term {
        self.node(Head::Element(index), sort, &[])
    }

    /// A variable that occurs nowhere yet.
    pub fn free(&mut self, sort: Sort) -> Term {
        self.next_free += 1;
        self.node(Head::Free(self.next_free), sort, &[])
    }

    pub fn apply_symbol(&mut self, symbol: Symbol, args: &[Term]) -> Term {
        self.node(Head::Apply(symbol), self.symbol(symbol).result, args)
    }

    /// The head of `like` over other arguments, simplified.
    pub fn rebuild(&mut self, like: Term, args: &[Term]) -> Term {
        match self.head(like) {
            Head::Not => self.not(args[0]),
            Head::And => self.and(args.iter().copied()),
            Head::Or => self.or(args.iter().copied()),
            Head::Ite => self.ite(args[0], args[1], args[2]),
            Head::Eq => self.eq(args[0], args[1]),
            Head::Distinct => self.distinct(args),
            Head::Le => self.le(args[0], args[1]),
            Head::Add => self.add(args),
            Head::Scale(factor) => self.scale(&self.value_of(factor).clone(), args[0]),
            Head::Mul => self.mul(args[0], args[1]),
            head @ (Head::Div | Head::Mod | Head::RealDiv) => self.divide(head, args[0], args[1]),
            Head::ToInt => self.floor(args[0]),
            Head::ToReal => self.as_real(args[0]),
            Head::Forall(sort) => self.forall_bound(sort, args[0]),
            Head::Exists(sort) => self.exists_bound(sort, args[0]),
            Head::Sum(sort) => self.sum_bound(sort, args[0], &args[1..]),
            Head::Select(leaf) => self.select_leaf(args[0], leaf as usize, &args[1..]),
            Head::OverTypes { count, existential } => self.over_types(count, existential, args[0]),
            head => self.node(head, self.sort(like), args),
        }
    }

    /// Visits each distinct subterm once, parents first; `visit` says whether to go into it.
    pub fn walk(&self, roots: &[Term], mut visit: impl FnMut(Term) -> bool) {
        let mut seen = FxHashSet::default();
        let mut stack: Vec<Term> = roots.iter().rev().copied().collect();
        while let Some(term) = stack.pop() {
            if seen.insert(term) && visit(term) {
                stack.extend(self.nodes[term.0 as usize].args.iter().rev());
            }
        }
    }

    /// The distinct subterms that pass `test`, in a fixed order.
    pub fn find(&self, roots: &[Term], test: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut found = Vec::new();
        self.walk(roots, |term| {
            found.extend(test(term).then_some(term));
            true
        });
        found
    }

    pub fn symbols_in(&self, roots: &[Term]) -> Symbols {
        let mut found = Symbols::default();
        self.walk(roots, |term| {
            if let Head::Apply(symbol) = self.head(term) {
                found.insert(symbol);
            }
            true
        });
        found
    }

    /// Replaces closed terms by closed terms.
    pub fn replace(&mut self, term: Term, pairs: &[(Term, Term)]) -> Term {
        fn go(store: &mut Store, term: Term, memo: &mut FxHashMap<Term, Term>) -> Term {
            if let Some(&done) = memo.get(&term) {
                return done;
            }
            let result = map_args(store, term, |store, arg, _| go(store, arg, memo));
            memo.insert(term, result);
            result
        }
        go(self, term, &mut pairs.iter().copied().collect())
    }

    /// Replaces each symbol for which `definition` gives a closed lambda.
    pub fn define(
        &mut self,
        term: Term,
        definition: &mut impl FnMut(&mut Store, Symbol) -> Option<Term>,
    ) -> Term {
        self.define_with(term, definition, &mut FxHashMap::default())
    }

    fn define_with(
        &mut self,
        term: Term,
        definition: &mut impl FnMut(&mut Store, Symbol) -> Option<Term>,
        memo: &mut FxHashMap<Term, Term>,
    ) -> Term {
        if let Some(&done) = memo.get(&term) {
            return done;
        }
        let mut result =
            map_args(self, term, |store, arg, _| store.define_with(arg, definition, memo));
        if let Head::Apply(symbol) = self.head(term)
            && let Some(lambda) = definition(self, symbol)
        {
            result = self.apply(lambda, &self.args(result));
        }
        memo.insert(term, result);
        result
    }
}

/// Rebuilds `term` over changed arguments, skipping those that cannot matter any more. `change` is
/// told whether the argument is under the term's binder.
pub fn map_args<C: AsMut<Store>>(
    context: &mut C,
    term: Term,
    mut change: impl FnMut(&mut C, Term, bool) -> Term,
) -> Term {
    let (head, args) = (context.as_mut().head(term), context.as_mut().args(term));
    let mut changed = Vec::with_capacity(args.len());
    for (at, &arg) in args.iter().enumerate() {
        let new = change(context, arg, at == 0 && head.binds());
        match (head, new) {
            (Head::And, Term::FALSE) | (Head::Or, Term::TRUE) => return new,
            (Head::Ite, Term::TRUE) if at == 0 => return change(context, args[1], false),
            (Head::Ite, Term::FALSE) if at == 0 => return change(context, args[2], false),
            _ => changed.push(new),
        }
    }
    if *changed == *args { term } else { context.as_mut().rebuild(term, &changed) }
}
