//! Ground consequences of quantifiers, sums, recursion and maps used as values.
//!
//! Every lemma is true (given the choice of its witnesses), so adding them changes no answer. With
//! them, most proofs go through when the solver sees each quantifier as a plain Boolean.

use std::time::{Duration, Instant};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Flags, Head, Root, Sort, Store, Symbol, Term};

/// How many terms the lemmas of one problem may take, for each instance allowed.
const TERMS_PER_INSTANCE: usize = 40;
const MAX_SUMS: usize = 14;
const MAX_SUM_KEYS: usize = 4;
const MAX_NAMED: usize = 6;
const MAX_MAPS: usize = 24;
const MAX_UNFOLDINGS: usize = 300;

/// How hard to look for lemmas.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Depth {
    /// Rounds of matching.
    rounds: usize,
    instances: usize,
    /// Whether to relate more than two sums at a time.
    regions: bool,
    deadline: Option<Instant>,
}

impl Depth {
    pub const USUAL: Depth = Depth { rounds: 2, instances: 1500, regions: false, deadline: None };
    pub const REGIONS: Depth = Depth { instances: 8000, regions: true, ..Depth::USUAL };
    pub const DEEP: Depth = Depth { rounds: 3, instances: 12_000, ..Depth::REGIONS };
    pub const SHALLOW: Depth = Depth { rounds: 2, instances: 200, ..Depth::USUAL };

    /// The same, but it makes do with the lemmas that it has after this long.
    pub fn within(self, limit: Duration) -> Depth {
        Depth { deadline: Some(Instant::now() + limit), ..self }
    }
}

type Set<T> = IndexSet<T, FxBuildHasher>;

/// Whether a Boolean subterm may have to be true, and whether it may have to be false.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Polarity(bool, bool);

const POSITIVE: Polarity = Polarity(true, false);
const BOTH: Polarity = Polarity(true, true);

#[derive(Default)]
struct Occurrences {
    /// The closed terms at each argument of each symbol.
    keys: FxHashMap<(Symbol, usize), Set<Term>>,
    /// The constants, arguments and witnesses of opaque sorts.
    named: Set<Term>,
    /// Those and the closed entries of tables, but for the unique constants.
    elements: Set<Term>,
    universals: Set<Term>,
    sums: Set<Term>,
    maps: Set<Term>,
    calls: Set<Term>,
}

struct LemmaSearch<'a> {
    store: &'a mut Store,
    found: Occurrences,
    lemmas: Vec<Term>,
    visited: FxHashSet<(Term, Polarity)>,
    witnessed: FxHashSet<Term>,
    instances: FxHashSet<(Term, Term)>,
    /// How many of the sums, maps and calls have their lemmas.
    done: [usize; 3],
    depth: Depth,
    /// How many terms it may visit. The size of the store would depend on earlier problems.
    limit: usize,
}

pub fn derive(store: &mut Store, assertions: &[Term], depth: Depth) -> Vec<Term> {
    if !assertions.iter().any(|&term| store.has(term, Flags::QUANTIFIER | Flags::HIGHER_ORDER)) {
        return Vec::new();
    }
    let (found, lemmas, visited, witnessed, instances, done) = Default::default();
    let limit = depth.instances * TERMS_PER_INSTANCE;
    let mut search =
        LemmaSearch { store, found, lemmas, visited, witnessed, instances, done, depth, limit };
    assertions.iter().for_each(|&term| search.visit(term, POSITIVE));
    search.limit += search.visited.len();
    for _ in 0..depth.rounds {
        search.unfold_calls();
        search.instantiate_universals();
        search.relate_sums();
        search.relate_maps();
    }
    if depth.regions {
        let sums: Vec<Term> = search.found.sums.iter().copied().collect();
        search.store.region_lemmas(&sums).into_iter().for_each(|lemma| search.add(lemma));
    }
    if search.done != [0; 3] {
        search.instantiate_universals();
    }
    search.enumerate_elements();
    search.lemmas
}

impl LemmaSearch<'_> {
    fn is_spent(&self) -> bool {
        self.instances.len() >= self.depth.instances
            || self.visited.len() >= self.limit
            || self.depth.deadline.is_some_and(|end| Instant::now() > end)
    }

    fn add(&mut self, lemma: Term) {
        if lemma != Term::TRUE {
            self.lemmas.push(lemma);
            self.visit(lemma, POSITIVE);
        }
    }

    /// Adds `premise ==> conclusion` for a premise that is already known to the search.
    fn add_consequence(&mut self, premise: Term, conclusion: Term) {
        if conclusion != Term::TRUE {
            let lemma = self.store.implies(premise, conclusion);
            self.lemmas.push(lemma);
            self.visit(conclusion, POSITIVE);
        }
    }

    fn visit(&mut self, term: Term, polarity: Polarity) {
        if !self.visited.insert((term, polarity)) {
            return;
        }
        let (head, args, closed) =
            (self.store.head(term), self.store.args(term), self.store.is_closed(term));
        match head {
            Head::Apply(symbol) => {
                for (at, &arg) in
                    args.iter().enumerate().filter(|(_, arg)| self.store.is_closed(**arg))
                {
                    self.found.keys.entry((symbol, at)).or_default().insert(arg);
                }
                if closed && self.store.is_opaque(self.store.sort(term)) {
                    self.found.named.extend(args.is_empty().then_some(term));
                    self.found.elements.extend((!self.store.is_unique(symbol)).then_some(term));
                }
                if closed && self.store.body(symbol).is_some() {
                    self.found.calls.insert(term);
                }
            }
            Head::Forall(_) | Head::Exists(_) if closed => {
                let negation = self.store.not(term);
                for (needed, quantifier) in [(polarity.0, term), (polarity.1, negation)] {
                    if needed {
                        self.expect(quantifier);
                    }
                }
            }
            Head::Sum(_) if closed => drop(self.found.sums.insert(term)),
            Head::Map if closed => drop(self.found.maps.insert(term)),
            _ => {}
        }
        for (at, &arg) in args.iter().enumerate() {
            let inner = match head {
                Head::And
                | Head::Or
                | Head::Forall(_)
                | Head::Exists(_)
                | Head::OverTypes { .. } => polarity,
                Head::Ite if at > 0 => polarity,
                Head::Not => Polarity(polarity.1, polarity.0),
                _ => BOTH,
            };
            self.visit(arg, inner);
        }
    }

    /// Notes a closed quantifier that may have to be true.
    fn expect(&mut self, quantifier: Term) {
        match self.store.head(quantifier) {
            Head::Exists(sort) if self.witnessed.insert(quantifier) => {
                let index = self.witnessed.len();
                let witness = self.store.unknown(
                    &Root::Witness(index, sort),
                    &format!("witness!{index}"),
                    &[],
                    sort,
                );
                let instance = self.store.instantiate(self.store.arg(quantifier, 0), &[witness]);
                self.add_consequence(quantifier, instance);
            }
            Head::Forall(_) => drop(self.found.universals.insert(quantifier)),
            _ => {}
        }
    }

    /// Also instantiates the universals that the instances bring, with the keys known at the start.
    fn instantiate_universals(&mut self) {
        let (keys, named) = (self.found.keys.clone(), self.found.named.clone());
        let mut next = 0;
        while let Some(&universal) =
            self.found.universals.get_index(next).filter(|_| !self.is_spent())
        {
            next += 1;
            let body = self.store.arg(universal, 0);
            let mut candidates = self.candidates(body, &keys);
            // A variable that only says which entries are counted is a key of nothing.
            if candidates.is_empty() && self.store.has(body, Flags::HIGHER_ORDER) {
                let fits =
                    |it: &&Term| Head::Forall(self.store.sort(**it)) == self.store.head(universal);
                candidates.extend(named.iter().filter(fits).take(MAX_NAMED));
            }
            for candidate in candidates {
                if !self.is_spent() && self.instances.insert((universal, candidate)) {
                    let instance = self.store.instantiate(body, &[candidate]);
                    self.add_consequence(universal, instance);
                }
            }
        }
    }

    /// Says of each element of an enum that it is one of the members. No key leads to those instances.
    fn enumerate_elements(&mut self) {
        for &universal in &self.found.universals {
            let Some(sort) = self.store.enumerated_sort(universal) else { continue };
            for &element in &self.found.elements {
                if self.store.sort(element) == sort {
                    let instance = self.store.instantiate(self.store.arg(universal, 0), &[element]);
                    self.lemmas.push(self.store.implies(universal, instance));
                }
            }
        }
    }

    /// Closed terms that occur where the variable of `body` does, or that it is compared with.
    fn candidates(
        &mut self,
        body: Term,
        keys: &FxHashMap<(Symbol, usize), Set<Term>>,
    ) -> Set<Term> {
        let (mut candidates, mut boundaries) = (Set::default(), Vec::new());
        let (mut stack, mut seen) = (vec![(body, 0)], FxHashSet::default());
        while let Some((term, depth)) = stack.pop() {
            if !self.store.mentions_bound(term, depth) || !seen.insert((term, depth)) {
                continue;
            }
            let (head, args) = (self.store.head(term), self.store.args(term));
            for (at, &arg) in args.iter().enumerate() {
                stack.push((arg, depth + u32::from(at == 0 && head.binds())));
                match head {
                    _ if self.store.head(arg) != Head::Bound(depth) => {}
                    Head::Apply(symbol) => {
                        candidates.extend(keys.get(&(symbol, at)).into_iter().flatten())
                    }
                    Head::Eq if self.store.is_closed(args[1 - at]) => {
                        candidates.insert(args[1 - at]);
                    }
                    _ => {}
                }
            }
            if matches!(head, Head::Le | Head::Eq)
                && matches!(self.store.sort(args[0]), Sort::INT | Sort::REAL)
            {
                boundaries.push((args[0], args[1], depth));
            }
        }
        if candidates.is_empty() {
            for (left, right, depth) in boundaries {
                for (part, value) in self.store.solutions(left, right) {
                    if self.store.head(part) == Head::Bound(depth) && self.store.is_closed(value) {
                        candidates.extend([0, 1, -1].map(|by| self.store.offset(value, by)));
                    }
                }
            }
        }
        candidates
    }

    /// Unfolds each call once; calls on literals to the end.
    fn unfold_calls(&mut self) {
        let known = self.found.calls.len();
        while let Some(&call) = self.found.calls.get_index(self.done[2]) {
            let on_literals = self.store.args(call).iter().all(|&arg| self.store.is_literal(arg));
            if self.done[2] >= MAX_UNFOLDINGS || (self.done[2] >= known && !on_literals) {
                break;
            }
            self.done[2] += 1;
            if let Some(body) = self.store.unfold(call) {
                let lemma = self.store.eq(call, body);
                self.add(lemma);
            }
        }
    }

    fn relate_sums(&mut self) {
        let sums: Vec<Term> = self.found.sums.iter().copied().take(MAX_SUMS).collect();
        let keys = if sums.len() > self.done[0] { self.found.keys.clone() } else { return };
        for (at, &sum) in sums.iter().enumerate().skip(self.done[0]) {
            let Head::Sum(sort) = self.store.head(sum) else { continue };
            let listed = self.candidates(self.store.arg(sum, 0), &keys);
            let listed: Vec<Term> = listed.into_iter().take(MAX_SUM_KEYS).collect();
            for listed in [&listed[..], &[]] {
                let lemma = self.store.sum_lemma(sum, None, sort, listed);
                self.add(lemma);
            }
            for &other in &sums[..at] {
                if !self.is_spent()
                    && self.store.head(other) == Head::Sum(sort)
                    && self.store.sort(other) == self.store.sort(sum)
                {
                    let lemma = self.store.sum_lemma(sum, Some(other), sort, &listed);
                    self.add(lemma);
                }
            }
        }
        self.done[0] = sums.len();
    }

    /// The solver sees a map as a name. Pointwise equal maps have the same one.
    fn relate_maps(&mut self) {
        let maps: Vec<Term> = self.found.maps.iter().copied().take(MAX_MAPS).collect();
        for (at, &map) in maps.iter().enumerate().skip(self.done[1]) {
            for &other in &maps[..at] {
                if self.store.sort(other) == self.store.sort(map) {
                    let (pointwise, differ) =
                        (self.store.eq(map, other), self.store.distinct(&[map, other]));
                    let same = self.store.not(differ);
                    let lemma = self.store.implies(pointwise, same);
                    self.add(lemma);
                }
            }
        }
        self.done[1] = maps.len();
    }
}

impl Store {
    /// The sort of which `term` says that it has no elements but some that it lists.
    pub fn enumerated_sort(&self, term: Term) -> Option<Sort> {
        let Head::Forall(sort) = self.head(term) else { return None };
        let body = self.arg(term, 0);
        let is_member = |&part: &Term| {
            self.head(part) == Head::Eq && self.args(part).iter().any(|&side| self.is_closed(side))
        };
        let options = if self.head(body) == Head::Or { self.args(body) } else { [body].into() };
        options.iter().all(is_member).then_some(sort)
    }
}

/// Whether the stand-ins for unnamed types can witness all that `assertions` say exist. If not,
/// that no model is found shows nothing.
pub fn has_enough_types(store: &Store, assertions: &[Term]) -> bool {
    const MANY: u32 = 1 << 16;
    fn needed(store: &Store, term: Term, memo: &mut FxHashMap<Term, u32>) -> u32 {
        if !store.has(term, Flags::OVER_TYPES) {
            return 0;
        } else if let Some(&known) = memo.get(&term) {
            return known;
        }
        let parts: Vec<u32> =
            store.args(term).iter().map(|&arg| needed(store, arg, memo)).collect();
        let (most, total) = (
            parts.iter().copied().max().unwrap_or(0),
            parts.iter().fold(0, |a, b| MANY.min(a + b)),
        );
        let count = match store.head(term) {
            Head::And => total,
            Head::Or | Head::Exists(_) => most,
            Head::OverTypes { count, existential: true } => count + most,
            Head::OverTypes { .. } | Head::Forall(_) if most == 0 => 0,
            Head::OverTypes { .. } | Head::Forall(_) => MANY,
            // Either polarity may be needed: count every type variable below.
            _ if store
                .find(&[term], |part| {
                    store.head(part).binds() && store.has(part, Flags::OVER_TYPES)
                })
                .is_empty() =>
            {
                let marks =
                    store.find(&[term], |part| matches!(store.head(part), Head::OverTypes { .. }));
                let counts = marks.iter().map(|&mark| match store.head(mark) {
                    Head::OverTypes { count, .. }
                        if !store.has(store.arg(mark, 0), Flags::OVER_TYPES) =>
                    {
                        count
                    }
                    _ => MANY,
                });
                counts.fold(0, |a, b| MANY.min(a + b))
            }
            _ => MANY,
        };
        memo.insert(term, count);
        count
    }
    let mut memo = FxHashMap::default();
    let total =
        assertions.iter().fold(0, |sum, &term| MANY.min(sum + needed(store, term, &mut memo)));
    // Two maps may differ only at a type without a stand-in, and a function could tell them apart.
    let universe = store.universe();
    let is_map_value = |term| {
        store.is_map(store.sort(term)) && universe.has_stand_in(store.type_of(store.sort(term)))
    };
    total <= u32::from(universe.witnesses())
        && (!universe.separates_types() || store.find(assertions, is_map_value).is_empty())
}
