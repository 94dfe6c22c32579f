//! The templates: which comparisons of terms may stand in a candidate, and in what company.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;

use super::keys::{KeySet, Keys};
use super::rows::{Rows, Sample};
use super::terms::{self, MinedTerm, TermKind};
use super::units::{Unit, Units};
use crate::assist::interpreter::Interpreter;
use crate::assist::parts::Variables;
use crate::spec::{BinaryOp, ConstantId, Expr, ExprKind, Member, Primitive, Spec, Type, Value};

/// Past these sizes the simplest are kept.
const MAX_TERMS: usize = 250;
const MAX_LITERALS: usize = 4_000;
const MAX_THRESHOLDS: usize = 8;

pub type TermId = usize;
pub type LiteralId = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Holds(TermId),
    Equal(TermId, TermId),
    AtMost(TermId, TermId),
    /// `a + b <= c`
    SumAtMost(TermId, TermId, TermId),
    /// `a + b >= c`
    SumAtLeast(TermId, TermId, TermId),
}

/// A candidate is a disjunction of at most three literals, and ranks keep their number down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A candidate of three literals has two of these.
    Guard,
    /// A candidate of two has one of these, or a guard.
    WeakGuard,
    Conclusion,
    /// A candidate by itself.
    Alone,
}

#[derive(Clone, Debug)]
pub struct Literal {
    pub test: Test,
    pub is_positive: bool,
    pub rank: Rank,
    pub keys: KeySet,
    /// Its terms that read the state.
    pub subjects: Vec<TermId>,
    pub expr: Expr,
    /// A bit for each value whose constructor it tests, and for each whose constructor it assumes.
    pub tested: u64,
    pub assumed: u64,
    /// Of two candidates that say the same, the one that costs less is shown.
    pub cost: usize,
}

#[derive(Clone, Default)]
pub struct Vocabulary {
    pub keys: Keys,
    pub terms: Vec<MinedTerm>,
    pub literals: Vec<Literal>,
    /// The values whose constructor matters to some term, and for each term its two sets of them.
    unions: Vec<Expr>,
    constructors: Vec<[u64; 2]>,
    /// Whether some templates were left out for their number.
    pub is_cut: bool,
}

impl Vocabulary {
    pub fn of(interpreter: Interpreter, variables: &Variables) -> Vocabulary {
        let (spec, universe) = (interpreter.spec, &interpreter.runnable.engine.universe);
        let (mut words, mut units) = (Vocabulary::default(), Units::of(spec));
        words.terms = terms::all(spec, universe, variables, &mut words.keys, &mut units);
        words.is_cut = words.terms.len() > 2 * MAX_TERMS;
        words.terms.truncate(2 * MAX_TERMS);
        words.drop_synonyms(interpreter, variables);
        words.is_cut |= words.terms.len() > MAX_TERMS;
        words.terms.truncate(MAX_TERMS);
        for term in words.terms.iter_mut().filter(|term| term.expr.ty.is_number()) {
            term.unit = units.of_term(spec, &term.expr, 0);
        }
        for MinedTerm { expr, within, .. } in words.terms.clone() {
            let tested = words.unions_in(spec, [&expr].into_iter());
            let assumed = words.unions_in(spec, within.iter());
            words.constructors.push([tested, assumed]);
        }
        let ids = (0..words.terms.len()).collect_vec();
        ids.iter().for_each(|&id| words.add_tests_of(spec, id));
        ids.iter().array_combinations().for_each(|[&a, &b]| words.add_comparison(a, b));
        words.add_sums(&ids);
        words.add_margins();
        words
    }

    /// Keeps one of the terms that agree in many arbitrary states.
    fn drop_synonyms(&mut self, interpreter: Interpreter, variables: &Variables) {
        const STATES: usize = 40;
        let (mut rows, rng) = (Rows::default(), &mut Rng::with_seed(0));
        for _ in 0..STATES {
            let state =
                interpreter.spec.variables.iter_enumerated().map(|(id, variable)| match variables
                    .contains(&id)
                {
                    true => interpreter.sampler().value(rng, &variable.ty, &[]),
                    false => Value::default_of(&variable.ty),
                });
            let state = state.collect();
            rows.add_random(self, &Sample::whole(interpreter, &state), &[], 8, rng);
        }
        let mut seen = BTreeSet::new();
        let terms = std::mem::take(&mut self.terms).into_iter().zip(rows.columns);
        let is_new = |(term, column): &(MinedTerm, Vec<Option<i128>>)| {
            let is_first = seen.insert((term.expr.ty.clone(), term.keys, column.clone()));
            // The one world at hand may leave a function, or a constant map, empty.
            let is_map = |&id: &ConstantId| interpreter.spec.constants[id].ty.is_composite();
            let is_open = term.needs.calls_open_function || term.needs.constants.iter().any(is_map);
            is_first
                || is_open && term.kind != TermKind::Derived
                || matches!(
                    term.kind,
                    TermKind::Key | TermKind::Fixed | TermKind::Place | TermKind::Law
                )
        };
        self.terms = terms.filter(is_new).map(|(term, _)| term).collect();
    }

    fn add_term(&mut self, spec: &Spec, expr: Expr, kind: TermKind) -> TermId {
        let known =
            self.terms.iter().position(|term| kind == TermKind::Fixed && term.expr.same_as(&expr));
        known.unwrap_or_else(|| {
            self.terms.push(MinedTerm::new(spec, &self.keys, expr, kind));
            self.terms.len() - 1
        })
    }

    /// Adds a whole candidate, which may mention keys.
    pub fn add_law(&mut self, spec: &Spec, body: Expr) -> LiteralId {
        let term = self.add_term(spec, body, TermKind::Law);
        self.push(Test::Holds(term), true, Rank::Alone);
        (self.literals.len() - 1) as LiteralId
    }

    /// The ranks are those of the test and of its negation.
    fn add(&mut self, test: Test, ranks: [Option<Rank>; 2]) {
        self.is_cut |= self.literals.len() >= MAX_LITERALS;
        if self.literals.len() < MAX_LITERALS {
            for (rank, is_positive) in ranks.into_iter().zip([true, false]) {
                rank.into_iter().for_each(|rank| self.push(test, is_positive, rank));
            }
        }
    }

    fn push(&mut self, test: Test, is_positive: bool, rank: Rank) {
        let of = |id: TermId| self.terms[id].expr.clone();
        let (ids, expr) = match test {
            Test::Holds(a) => (vec![a], of(a)),
            Test::Equal(a, b) => (vec![a, b], Expr::binary(BinaryOp::Eq, of(a), of(b))),
            Test::AtMost(a, b) if self.terms[a].kind == TermKind::Fixed => {
                (vec![a, b], Expr::binary(BinaryOp::Ge, of(b), of(a)))
            }
            Test::AtMost(a, b) => (vec![a, b], Expr::binary(BinaryOp::Le, of(a), of(b))),
            Test::SumAtMost(a, b, c) => {
                let sum = Expr::binary(BinaryOp::Add, of(a), of(b));
                (vec![a, b, c], Expr::binary(BinaryOp::Le, sum, of(c)))
            }
            Test::SumAtLeast(a, b, c) => {
                let sum = Expr::binary(BinaryOp::Add, of(a), of(b));
                (vec![a, b, c], Expr::binary(BinaryOp::Le, of(c), sum))
            }
        };
        let terms = ids.iter().map(|&id| &self.terms[id]);
        let cost = terms.clone().map(|term| match term.kind {
            TermKind::Key | TermKind::Fixed => 1,
            TermKind::Place | TermKind::Given => 3,
            TermKind::Derived => 4,
            TermKind::Twice | TermKind::Composed => 6,
            // Last, so that nothing plain is left out because a count implies it.
            TermKind::Law if term.needs.is_costly => 30,
            TermKind::Law => 10,
        });
        let of_terms = |at: usize| {
            ids.iter().fold(0, |all, &id| all | self.constructors.get(id).map_or(0, |it| it[at]))
        };
        self.literals.push(Literal {
            tested: of_terms(0),
            assumed: of_terms(1),
            test,
            is_positive,
            rank,
            cost: cost.sum(),
            keys: terms.fold(0, |keys, term| keys | term.keys),
            subjects: ids.iter().copied().filter(|&id| self.reads_state(id)).collect(),
            expr: if is_positive { expr } else { expr.opposite() },
        });
    }

    /// Whether a test compares only numbers that measure one thing.
    pub fn is_meaningful(&self, test: Test) -> bool {
        let ids = match test {
            Test::Holds(_) => return true,
            Test::Equal(a, b) | Test::AtMost(a, b) => [a, b, b],
            Test::SumAtMost(a, b, c) | Test::SumAtLeast(a, b, c) => [a, b, c],
        };
        let is_measure = |term: &&MinedTerm| {
            let is_literal = matches!(term.expr.kind, ExprKind::Literal(_));
            term.expr.ty.is_number() && !is_literal && term.kind != TermKind::Key
        };
        let terms = ids.iter().dedup().map(|&id| &self.terms[id]).filter(is_measure);
        terms.tuple_windows().all(|(a, b)| a.unit.is_like(&b.unit))
    }

    /// A bit for the value that each constructor test in `tests` is about.
    fn unions_in<'e>(&mut self, spec: &Spec, tests: impl Iterator<Item = &'e Expr>) -> u64 {
        let mut bits = 0;
        for test in tests {
            if let Some((Member::Primitive(Primitive::Test(_)), [value])) = spec.as_member(test) {
                let known = self.unions.iter().position(|it| it.same_as(value));
                bits |= 1u64.unbounded_shl(known.unwrap_or(self.unions.len()) as u32);
                self.unions.extend(known.is_none().then(|| value.clone()));
            }
        }
        bits
    }

    /// Whether a literal takes a total over the whole state.
    pub fn is_total(&self, literal: &Literal) -> bool {
        literal.subjects.iter().any(|&id| self.terms[id].is_total())
    }

    fn reads_state(&self, id: TermId) -> bool {
        !self.terms[id].needs.variables.is_empty()
    }

    /// Truth, bounds and uniqueness.
    fn add_tests_of(&mut self, spec: &Spec, id: TermId) {
        let MinedTerm { expr, kind, unit, .. } = self.terms[id].clone();
        let [guard, conclusion] = [Rank::Guard, Rank::Conclusion].map(Some);
        match (&expr.ty, kind) {
            (Type::Bool, TermKind::Twice) => self.add(Test::Holds(id), [None, guard]),
            (Type::Bool, TermKind::Law) => self.add(Test::Holds(id), [Some(Rank::Alone), None]),
            (Type::Bool, TermKind::Composed) => self.add(Test::Holds(id), [conclusion; 2]),
            (Type::Bool, _) => self.add(Test::Holds(id), [guard; 2]),
            (ty, TermKind::Key) if ty.is_number() => {
                let zero = Expr::literal(Value::default_of(ty), ty.clone());
                let zero = self.add_term(spec, zero, TermKind::Fixed);
                self.add(Test::AtMost(zero, id), [guard; 2]);
                self.add(Test::AtMost(id, zero), [None, conclusion]);
            }
            (ty, TermKind::Place | TermKind::Derived | TermKind::Composed) if ty.is_number() => {
                let numbers = thresholds(&unit, ty);
                let is_status =
                    kind == TermKind::Place && !unit.adds && !unit.is_passed && numbers.len() > 1;
                for number in numbers {
                    let is_sign = kind != TermKind::Composed && number == Value::default_of(ty);
                    let fixed =
                        self.add_term(spec, Expr::literal(number, ty.clone()), TermKind::Fixed);
                    let rank = if is_sign { Some(Rank::WeakGuard) } else { conclusion };
                    self.add(
                        Test::Equal(id, fixed),
                        if is_status { [guard; 2] } else { [conclusion, None] },
                    );
                    if is_status {
                        self.add_twice(spec, id, fixed);
                    }
                    self.add(Test::AtMost(id, fixed), [rank; 2]);
                    self.add(Test::AtMost(fixed, id), [conclusion; 2]);
                }
            }
            _ => {}
        }
        if kind == TermKind::Place && expr.ty != Type::Bool {
            for (_, twin) in self.keys.twins(&expr) {
                let twin = self.add_term(spec, twin, TermKind::Twice);
                self.terms[twin].unit = unit.clone();
                self.add(Test::Equal(id, twin), [conclusion; 2]);
                if expr.ty.is_number() {
                    self.add(Test::AtMost(id, twin), [conclusion; 2]);
                    self.add(Test::AtMost(twin, id), [conclusion; 2]);
                }
            }
            let is_name = |it: &MinedTerm| {
                matches!(it.expr.kind, ExprKind::Constant(id) if spec.constants[id].unique)
                    && it.expr.ty == expr.ty
            };
            for name in self.terms.iter().positions(is_name).take(MAX_THRESHOLDS).collect_vec() {
                self.add_twice(spec, id, name);
            }
        }
    }

    /// Two different keys have one status.
    fn add_twice(&mut self, spec: &Spec, place: TermId, status: TermId) {
        let [place, status] = [place, status].map(|id| self.terms[id].expr.clone());
        for twice in terms::twice(&self.keys, &Expr::binary(BinaryOp::Eq, place, status)) {
            let twice = self.add_term(spec, twice, TermKind::Twice);
            self.add(Test::Holds(twice), [None, Some(Rank::Guard)]);
        }
    }

    /// Order and equality of two terms about the same keys, or one about fewer.
    fn add_comparison(&mut self, a: TermId, b: TermId) {
        let (one, other) = (&self.terms[a], &self.terms[b]);
        let (ty, keys) = (&one.expr.ty, one.keys | other.keys);
        let is_nested = keys == one.keys || keys == other.keys || one.kind == TermKind::Key;
        // How an entry compares with a grand total is seldom more than an accident.
        let is_lopsided = keys != 0 && (one.is_total() || other.is_total());
        if *ty != other.expr.ty
            || *ty == Type::Bool
            || !is_nested
            || is_lopsided
            || !self.keys.is_canonical(keys)
        {
            return;
        }
        let is_meaningful = self.is_meaningful(Test::Equal(a, b));
        let conclusion = Some(if is_meaningful { Rank::Conclusion } else { Rank::Alone });
        let is_constant = !self.reads_state(a) && !self.reads_state(b);
        match (one.kind, other.kind) {
            (TermKind::Fixed, TermKind::Fixed) | (TermKind::Composed, TermKind::Composed) => {}
            (_, TermKind::Given | TermKind::Composed) if is_constant && ty.is_number() => {}
            // What holds of two equal keys is better said of one.
            (TermKind::Key, TermKind::Key) if ty.is_opaque() => {
                self.add(Test::Equal(a, b), [Some(Rank::Guard), None]);
            }
            (TermKind::Key, TermKind::Fixed) if ty.is_opaque() => {
                self.add(Test::Equal(a, b), [Some(Rank::Guard); 2]);
            }
            (TermKind::Fixed, TermKind::Place) if ty.is_opaque() => {
                self.add(Test::Equal(b, a), [Some(Rank::Guard); 2])
            }
            _ if ty.is_opaque() => self.add(Test::Equal(b, a), [conclusion; 2]),
            (first, _) => {
                let equal =
                    if first == TermKind::Fixed { Test::Equal(b, a) } else { Test::Equal(a, b) };
                self.add(equal, [conclusion, None]);
                self.add(Test::AtMost(a, b), [conclusion; 2]);
                self.add(Test::AtMost(b, a), [conclusion; 2]);
            }
        }
    }

    /// `a + b <= c`.
    fn add_sums(&mut self, ids: &[TermId]) {
        let is_amount = |&&id: &&TermId| {
            let term = &self.terms[id];
            term.expr.ty.is_number()
                && matches!(
                    term.kind,
                    TermKind::Place | TermKind::Given | TermKind::Derived | TermKind::Fixed
                )
        };
        let amounts = ids.iter().filter(is_amount).copied().collect_vec();
        for ([&a, &b], &c) in amounts.iter().array_combinations().cartesian_product(&amounts) {
            let [one, other, bound] = [a, b, c].map(|id| &self.terms[id]);
            if [a, b].iter().all(|&id| id != c && self.reads_state(id))
                && one.expr.ty == other.expr.ty
                && one.expr.ty == bound.expr.ty
                && one.keys == other.keys
                && bound.keys & !one.keys == 0
                && (one.keys == 0 || !bound.is_total())
            {
                self.add(Test::SumAtMost(a, b, c), [Some(Rank::Alone), None]);
            }
        }
    }

    /// `c <= a + b`, for two entries and a fixed margin `b`.
    fn add_margins(&mut self) {
        let numbers = |kind| {
            self.terms
                .iter()
                .positions(|it| it.kind == kind && it.expr.ty.is_number())
                .collect_vec()
        };
        let (places, fixed) = (numbers(TermKind::Place), numbers(TermKind::Fixed));
        for ((&a, &c), &b) in places.iter().cartesian_product(&places).cartesian_product(&fixed) {
            let [one, margin, other] = [a, b, c].map(|id| &self.terms[id]);
            let ty = &margin.expr.ty;
            if a != c
                && [one, other].iter().all(|it| it.expr.ty == *ty)
                && [one.keys, other.keys].contains(&(one.keys | other.keys))
                && self.is_meaningful(Test::SumAtLeast(a, b, c))
                && !margin.expr.same_as(&Expr::literal(Value::default_of(ty), ty.clone()))
            {
                self.add(Test::SumAtLeast(a, b, c), [Some(Rank::Alone), None]);
            }
        }
    }
}

/// Zero, and the numbers that a term's unit meets. Of too many, the extremes stay.
fn thresholds(unit: &Unit, ty: &Type) -> Vec<Value> {
    let zero = Value::default_of(ty);
    let fits = |number: &&Value| std::mem::discriminant(*number) == std::mem::discriminant(&zero);
    let numbers = unit.literals.iter().filter(fits);
    let inwards = numbers.clone().interleave(numbers.rev());
    [&zero].into_iter().chain(inwards).unique().take(MAX_THRESHOLDS).cloned().collect()
}
