//! Restricts a problem to small models, in which every function is a table of constants.
//!
//! An opaque sort has a bounded number of elements. A table over an infinite sort has a few entries
//! at unknown keys, and one value everywhere else. A solution is a model of the original problem;
//! that there is none shows nothing.

mod binder;
mod crowd;
mod recursion;

use std::collections::BTreeMap;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Flags, Head, Root, Sort, Store, Symbol, Term, map_args};
use crate::spec::{ConstantId, Type};

/// How many terms one restriction may build.
const BUDGET: usize = 600_000;
const USUAL_KEYS: usize = 4;
const MAX_LITERAL_RECURSION: u32 = 400;

/// The sizes that the models may have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The least and the most elements of the listed types.
    pub sizes: BTreeMap<Type, (u32, u32)>,
    /// The crowds that come after those elements, each with its size if that is fixed.
    pub crowds: BTreeMap<Type, Vec<Option<u32>>>,
    /// The element that each `const unique` of an opaque type is.
    pub members: BTreeMap<ConstantId, u32>,
    /// Whether the problem never names an element apart from the members.
    pub is_symmetric: bool,
    /// The most elements of any other opaque type.
    pub elements: u32,
    /// The entries of a table over an infinite sort.
    pub points: u32,
    /// The depth of recursion, and the length of a summed range.
    pub steps: u32,
}

/// A value for some of the constants of a restricted problem.
pub type Valuation = FxHashMap<Symbol, Term>;

/// Restrictions that are the same in every problem with the same bounds.
#[derive(Default)]
pub struct SharedRestrictions {
    terms: FxHashMap<Term, Term>,
    elements: FxHashMap<Sort, Vec<(Term, Term)>>,
    /// That a constant is one of the first so many elements.
    domains: FxHashMap<(Symbol, Option<usize>), Term>,
}

pub struct Finite<'a> {
    pub store: &'a mut Store,
    bounds: &'a Bounds,
    /// With a valuation every term becomes a literal; a constant that it lacks has the least value.
    valuation: Option<&'a Valuation>,
    pub shared: SharedRestrictions,
    /// The restrictions that hold only of this problem.
    memo: FxHashMap<(Term, u32), Term>,
    /// Grows whenever one of those is used.
    particulars: usize,
    /// How many of the first elements a constant may be; see [`Finite::break_symmetry`].
    caps: FxHashMap<Symbol, usize>,
    conditions: Vec<Term>,
    depth: u32,
    limit: usize,
    /// After this it counts as too large.
    pub deadline: Option<Instant>,
    /// Whether a quantifier was narrowed, so that a solution may be no model after all.
    pub is_partial: bool,
}

impl Bounds {
    pub fn range(&self, ty: &Type) -> (u32, u32) {
        self.sizes.get(ty).copied().unwrap_or((1, self.elements))
    }
}

impl AsMut<Store> for Finite<'_> {
    fn as_mut(&mut self) -> &mut Store {
        self.store
    }
}

impl<'a> Finite<'a> {
    pub fn new(
        store: &'a mut Store,
        bounds: &'a Bounds,
        valuation: Option<&'a Valuation>,
    ) -> Finite<'a> {
        let limit = store.size() + BUDGET;
        let (shared, memo, caps, conditions) = Default::default();
        Finite {
            store,
            bounds,
            valuation,
            shared,
            memo,
            particulars: 0,
            caps,
            conditions,
            depth: 0,
            limit,
            deadline: None,
            is_partial: false,
        }
    }

    /// The restricted problem, unless it is too large. Its only symbols are constants.
    pub fn restrict(&mut self, assertions: &[Term]) -> Option<Vec<Term>> {
        self.break_symmetry(assertions);
        let mut restricted = Vec::new();
        for &assertion in assertions {
            let term = self.term(assertion);
            let settled = self.is_settled(term, &mut FxHashMap::default());
            restricted.extend([term, settled].map(|term| self.drop_frontier(term)));
        }
        restricted.append(&mut self.conditions);
        for symbol in self.store.symbols_in(&restricted) {
            if self.store.is_opaque(self.store.symbol(symbol).result) {
                restricted.push(self.domain(symbol));
            }
        }
        for symbol in self.store.symbols_in(&restricted) {
            if let Root::Size(sort) = self.store.symbol(symbol).root {
                let (least, most) = self.bounds.range(self.store.type_of(sort));
                let (size, least, most) =
                    (self.size(sort), self.store.int(least.into()), self.store.int(most.into()));
                restricted.extend([self.store.le(least, size), self.store.le(size, most)]);
            }
        }
        restricted.extend(self.crowd_limits());
        restricted.retain(|&term| term != Term::TRUE);
        (!self.is_exhausted()).then_some(restricted)
    }

    fn domain(&mut self, symbol: Symbol) -> Term {
        let key = (symbol, self.caps.get(&symbol).copied());
        if let Some(&known) = self.shared.domains.get(&key) {
            return known;
        }
        let constant = self.store.apply_symbol(symbol, &[]);
        let options = self.values_of(constant).into_iter().map(|(element, exists)| {
            let same = self.store.eq(constant, element);
            self.store.and([same, exists])
        });
        let options = options.collect_vec();
        let domain = self.store.or(options);
        self.shared.domains.insert(key, domain);
        domain
    }

    /// Unnamed elements are interchangeable. So the first constant of a sort may as well be the first
    /// of them or a member, the second one of the first two, and so on.
    fn break_symmetry(&mut self, assertions: &[Term]) {
        let store = &*self.store;
        let is_chosen = |&symbol: &Symbol| {
            let info = store.symbol(symbol);
            matches!(
                info.root,
                Root::Argument { .. } | Root::Local(..) | Root::Constant { unique: false, .. }
            ) && info.levels.is_empty()
                && store.is_opaque(info.result)
        };
        let constants = store
            .symbols_in(assertions)
            .into_iter()
            .filter(|symbol| self.bounds.is_symmetric && is_chosen(symbol));
        let mut used = FxHashMap::default();
        for symbol in constants.sorted_by_cached_key(|&symbol| store.precedence(symbol)) {
            let sort = store.symbol(symbol).result;
            let members =
                self.bounds.sizes.get(store.type_of(sort)).map_or(0, |&(least, _)| least as usize);
            let count = used.entry(sort).or_insert(members);
            *count += 1;
            self.caps.insert(symbol, *count);
        }
    }

    /// The values that a term of a finite sort may have, each with the condition that it exists.
    fn values_of(&mut self, term: Term) -> Vec<(Term, Term)> {
        let mut elements = self.elements(self.store.sort(term));
        if let Head::Apply(symbol) = self.store.head(term) {
            elements.truncate(self.caps.get(&symbol).copied().unwrap_or(usize::MAX));
        }
        elements
    }

    pub fn is_exhausted(&self) -> bool {
        self.store.size() > self.limit || self.deadline.is_some_and(|end| Instant::now() > end)
    }

    /// How many elements `sort` has.
    pub fn size(&mut self, sort: Sort) -> Term {
        let (least, most) = self.bounds.range(self.store.type_of(sort));
        let fixed = self.store.int(least.into());
        if least >= most {
            return fixed;
        }
        let name = format!("size.{}", self.store.type_of(sort));
        let symbol = self.store.leaf_symbol(&Root::Size(sort), &name, &[], Sort::INT, 0);
        match self.valuation {
            Some(valuation) => valuation.get(&symbol).copied().unwrap_or(fixed),
            None => self.store.apply_symbol(symbol, &[]),
        }
    }

    /// The values that a finite sort may have, each with the condition that it exists.
    pub fn elements(&mut self, sort: Sort) -> Vec<(Term, Term)> {
        if sort == Sort::BOOL {
            return vec![(Term::FALSE, Term::TRUE), (Term::TRUE, Term::TRUE)];
        }
        if let Some(known) = self.shared.elements.get(&sort) {
            return known.clone();
        }
        let ((least, most), size) = (self.bounds.range(self.store.type_of(sort)), self.size(sort));
        let mut elements = Vec::new();
        for index in 0..most {
            let count = self.store.int(i64::from(index) + 1);
            let exists = if index < least { Term::TRUE } else { self.store.le(count, size) };
            if exists != Term::FALSE {
                elements.push((self.store.element(sort, index), exists));
            }
        }
        self.shared.elements.insert(sort, elements.clone());
        elements
    }

    pub fn is_finite(&self, sort: Sort) -> bool {
        sort == Sort::BOOL || self.store.is_opaque(sort)
    }

    /// `term`, which has no loose variable, over tables.
    pub fn term(&mut self, term: Term) -> Term {
        let key = (term, if self.store.has(term, Flags::RECURSIVE) { self.depth } else { 0 });
        if let Some(&done) = self.shared.terms.get(&term) {
            return done;
        } else if let Some(&done) = self.memo.get(&key) {
            self.particulars += 1;
            return done;
        } else if self.is_exhausted() {
            self.particulars += 1;
            return term;
        }
        let before = (self.particulars, self.conditions.len());
        let result = match self.store.head(term) {
            Head::Apply(symbol) => self.application(term, symbol),
            Head::Forall(sort) => self.forall(term, sort),
            Head::Exists(_) => {
                let universal = self.store.not(term);
                let universal = self.term(universal);
                self.store.not(universal)
            }
            Head::Sum(sort) => self.sum(term, sort),
            Head::OverTypes { .. } => self.term(self.store.arg(term, 0)),
            // A map is only ever compared with keys, and that comparison is restricted.
            Head::Map => term,
            _ => map_args(self, term, |finite, arg, _| finite.term(arg)),
        };
        let is_capped =
            matches!(self.store.head(term), Head::Apply(it) if self.caps.contains_key(&it));
        if before == (self.particulars, self.conditions.len())
            && !(is_capped || self.is_partial || self.store.has(term, Flags::RECURSIVE))
            && !self.is_exhausted()
        {
            self.shared.terms.insert(term, result);
        } else {
            self.particulars += 1;
            self.memo.insert(key, result);
        }
        result
    }

    fn application(&mut self, term: Term, symbol: Symbol) -> Term {
        let info = self.store.symbol(symbol).clone();
        let args = self.store.args(term).iter().map(|&arg| self.term(arg)).collect_vec();
        if self.store.body(symbol).is_some() {
            let on_literals = args.iter().all(|&arg| self.store.is_literal(arg));
            let limit = if on_literals || self.valuation.is_some() {
                MAX_LITERAL_RECURSION
            } else {
                self.bounds.steps
            };
            let call = self.store.apply_symbol(symbol, &args);
            let Some(body) = self.store.unfold(call).filter(|_| self.depth < limit) else {
                return call;
            };
            self.depth += 1;
            let unfolded = self.term(body);
            self.depth -= 1;
            return unfolded;
        }
        if info.levels.is_empty() {
            let is_size = matches!(info.root, Root::Size(_));
            return if is_size { term } else { self.constant(symbol) };
        }
        self.look_up(symbol, &args, 0, &mut Vec::new())
    }

    fn constant(&mut self, symbol: Symbol) -> Term {
        let sort = self.store.symbol(symbol).result;
        if let Root::Constant { id, .. } = self.store.symbol(symbol).root
            && let Some(&index) = self.bounds.members.get(&id)
        {
            return self.store.element(sort, index);
        }
        let is_forced = self.caps.get(&symbol) == Some(&1)
            || (self.store.is_opaque(sort) && self.bounds.range(self.store.type_of(sort)).1 <= 1);
        match self.valuation {
            Some(valuation) if valuation.contains_key(&symbol) => valuation[&symbol],
            None if !is_forced => self.store.apply_symbol(symbol, &[]),
            _ => self.store.default_of(sort),
        }
    }

    /// The keys at which a table over an infinite sort has entries.
    pub fn points(&mut self, table: Symbol, level: usize) -> Vec<Vec<Term>> {
        let info = self.store.symbol(table).clone();
        let point = |store: &mut Store, index: u32, position: usize| {
            let root = Root::Point { table, level: level as u32, index, position: position as u32 };
            let name = format!("{}!key{level}.{index}.{position}", info.name);
            store.unknown(&root, &name, &[], info.levels[level][position])
        };
        let width = info.levels[level].len();
        (0..self.bounds.points)
            .map(|index| (0..width).map(|at| point(self.store, index, at)).collect())
            .collect()
    }

    /// The entry of `table` at `keys`, which start at `level`; `classes` are the entries chosen so far.
    fn look_up(
        &mut self,
        table: Symbol,
        keys: &[Term],
        level: usize,
        classes: &mut Vec<u32>,
    ) -> Term {
        let info = self.store.symbol(table).clone();
        if self.is_exhausted() {
            return self.store.default_of(info.result);
        }
        let Some(sorts) = info.levels.get(level) else {
            // A cell with many keys takes the room of many terms.
            self.limit = self.limit.saturating_sub(classes.len().saturating_sub(USUAL_KEYS));
            let name = format!("{}!{}", info.name, classes.iter().join("."));
            let cell = self.store.leaf_symbol(
                &Root::Cell(table, classes.clone()),
                &name,
                &[],
                info.result,
                0,
            );
            return self.constant(cell);
        };
        let (here, deeper) = keys.split_at(sorts.len());
        let mut cases: Vec<(Term, Vec<u32>)> = Vec::new();
        if sorts.iter().all(|&sort| self.is_finite(sort)) {
            let choices = here.iter().map(|&key| self.choices(key)).collect_vec();
            for choice in choices.into_iter().multi_cartesian_product() {
                let condition = self.store.and(choice.iter().map(|(condition, _)| *condition));
                let classes = choice.iter().map(|(_, class)| *class).collect();
                cases.push((condition, self.merge_rows(classes)));
                if self.is_exhausted() {
                    break;
                }
            }
        } else {
            // A map that is a variable here stands for the keys that no table lists.
            let unlisted = here.iter().any(|&key| {
                self.store.is_map(self.store.sort(key)) && self.store.head(key) != Head::Map
            });
            for (index, point) in self.points(table, level).iter().enumerate().filter(|_| !unlisted)
            {
                let same = self.store.eq_all(here, point);
                cases.push((self.term(same), vec![index as u32 + 1]));
            }
            cases.push((Term::TRUE, vec![0]));
        }
        let mut entry = None;
        for (condition, class) in
            cases.into_iter().rev().filter(|(condition, _)| *condition != Term::FALSE)
        {
            classes.extend(&class);
            let value = self.look_up(table, deeper, level + 1, classes);
            classes.truncate(classes.len() - class.len());
            entry =
                Some(entry.map_or(value, |otherwise| self.store.ite(condition, value, otherwise)));
        }
        entry.unwrap_or_else(|| self.store.default_of(info.result))
    }

    /// Which element a key of a finite sort may be, and when.
    fn choices(&mut self, key: Term) -> Vec<(Term, u32)> {
        let (elements, crowds) = (self.values_of(key), self.crowd_choices(key));
        let choices = elements
            .iter()
            .zip(0..)
            .map(|(&(element, _), class)| (self.store.eq(key, element), class));
        choices.chain(crowds).filter(|(condition, _)| *condition != Term::FALSE).collect()
    }
}
