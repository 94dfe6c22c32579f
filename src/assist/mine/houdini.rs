//! Houdini: the largest set of candidates that holds at the start and that every call keeps.
//!
//! There are thousands, so the solver is given only a basis that implies the rest. The search
//! looks at small worlds alone, which is quick; the basis that comes out is then proved in full.

use itertools::Itertools;

use super::pool::{Clause, Pool};
use super::rows::{FalseRows, Rows, Sample};
use super::vocabulary::Vocabulary;
use crate::assist::interpreter::RunnableSpec;
use crate::assist::prove;
use crate::prover::engine::{Effort, Engine, Found, Search};
use crate::spec::eval::Env;
use crate::spec::query::{Claim, Frame, Query, StateId};
use crate::spec::{Expr, ExprKind};
use crate::verify::check::obligation::{self, START};

/// Worlds with up to three elements of each type.
const SMALL: Search = Search { levels: 2..=2, smallest: false, world: None };
const MAX_ROUNDS: usize = 16;
/// A search among more candidates than this may outlast the budget.
const MANY: usize = 250;
const MAX_BASIS: usize = 120;
/// How many candidates one question is about.
const CHUNK: std::ops::Range<usize> = 16..512;

#[derive(Clone, Copy)]
pub struct Houdini<'a> {
    pub runnable: &'a RunnableSpec<'a>,
    pub words: &'a Vocabulary,
}

impl Houdini<'_> {
    fn engine(&self) -> &Engine<'_> {
        self.runnable.engine
    }

    pub fn formulas(&self, clauses: &[Clause]) -> Vec<Expr> {
        clauses.iter().map(|clause| clause.formula(self.words)).collect()
    }

    /// Proved clauses, of which none but the `stated` ones follows from the others.
    pub fn run(&self, pool: Pool, stated: &[Clause]) -> Vec<Clause> {
        // A proof comes only at the end, so a long search first gets something to fall back on.
        let candidates = pool.sorted(self.words);
        let mut simple = Vec::new();
        if candidates.len() > MANY {
            let is_simple = |it: &Clause| it.ids().len() == 1 && !self.is_costly(it);
            simple.extend(stated.iter().filter(|it| pool.contains(it)));
            let others = candidates.into_iter().filter(is_simple).collect_vec();
            self.cover(&mut simple, &others, MAX_BASIS, |_| true);
            simple = self.proved_part(simple);
        }
        let all = self.inductive(pool, stated);
        if self.engine().cancel.is_cancelled() && all.is_empty() { simple } else { all }
    }

    fn is_costly(&self, clause: &Clause) -> bool {
        let mut subjects = clause.literals(self.words).flat_map(|it| &it.subjects);
        subjects.any(|&id| self.words.terms[id].needs.is_costly)
    }

    /// Whether it speaks of numbers, which small worlds keep small.
    fn counts(&self, clause: &Clause) -> bool {
        clause.body(self.words).contains(&|part| part.ty.is_number())
    }

    fn inductive(&self, mut pool: Pool, stated: &[Clause]) -> Vec<Clause> {
        let mut basis = Vec::new();
        for _ in 0..MAX_ROUNDS {
            if self.engine().cancel.is_cancelled() {
                return Vec::new();
            }
            basis = stated.iter().copied().filter(|clause| pool.contains(clause)).collect();
            self.cover(&mut basis, &pool.sorted(self.words), MAX_BASIS, |_| true);
            if self.weed(&mut pool, &mut basis) {
                continue;
            }
            basis = self.with_laws(&basis, &pool);
            self.thin(&mut basis, stated, |given, clause| self.provably_follows(given, clause));
            let failed = prove::not_inductive(self.engine(), &self.formulas(&basis));
            if failed.is_empty() {
                return basis;
            }
            // The others may fail only for want of what these imply in small worlds.
            let failed = failed.into_iter().map(|at| basis[at]);
            let suspects = failed.max_set_by_key(|clause| self.counts(clause));
            suspects.iter().for_each(|clause| pool.remove(clause));
        }
        self.proved_part(basis)
    }

    /// In small worlds a law may follow from the rest, and in no others or not provably: that a
    /// relation is transitive, say, or that a counter counts some rows.
    fn with_laws(&self, basis: &[Clause], pool: &Pool) -> Vec<Clause> {
        let candidates = pool.sorted(self.words);
        let laws = candidates.iter().filter(|it| {
            it.law(self.words).is_some_and(|law| matches!(law.kind, ExprKind::Bind { .. }))
        });
        let totals = basis.iter().chain(&candidates).filter(|it| it.law(self.words).is_some());
        let totals = totals.filter(|it| self.is_costly(it) && self.counts(it));
        let totals = totals.unique_by(|it| it.body(self.words).variables());
        basis.iter().chain(laws).chain(totals).copied().unique().collect()
    }

    /// Drops clauses until the rest are proved inductive.
    fn proved_part(&self, mut basis: Vec<Clause>) -> Vec<Clause> {
        loop {
            let failed = prove::not_inductive(self.engine(), &self.formulas(&basis));
            if failed.is_empty() {
                return basis;
            }
            failed.iter().rev().for_each(|&at| _ = basis.remove(at));
        }
    }

    fn with_goals(&self, query: &Query, state: StateId, clauses: &[Clause]) -> Query {
        // With their keys free, all the goals share one set of witnesses.
        let bodies = clauses.iter().map(|clause| clause.body(self.words)).collect_vec();
        let goals = Frame::at(state).claims(&bodies).collect();
        Query { locals: self.words.keys.locals.clone(), goals, ..query.clone() }
    }

    /// A model of `query` in which one of the clauses is false in `state`, and its index.
    fn refute(&self, query: &Query, state: StateId, clauses: &[Clause]) -> Option<(usize, Found)> {
        let search = |query| self.engine().find_unlikely(&query, &SMALL);
        let found =
            (!clauses.is_empty()).then(|| search(self.with_goals(query, state, clauses)))??;
        Some((found.failed_goal()?, found))
    }

    /// The index of a clause that does not follow. A bound on a total may fail only in a large world.
    fn independent(&self, given: &Query, clauses: &[Clause]) -> Option<usize> {
        let refuted = self.refute(given, START, clauses).map(|(at, _)| at);
        refuted.or_else(|| self.unproved_of_all_numbers(given, clauses)).or_else(|| {
            let is_bound = |clause: &Clause| {
                let subjects = clause.literals(self.words).flat_map(|literal| &literal.subjects);
                let total = subjects.exactly_one().ok().map(|&id| &self.words.terms[id]);
                total.is_some_and(|term| term.needs.is_costly && term.expr.ty.is_number())
            };
            let places = clauses.iter().positions(is_bound).collect_vec();
            let bounds = places.iter().map(|&at| clauses[at]).collect_vec();
            let ask = || {
                self.engine().ask(&self.with_goals(given, START, &bounds), Effort::Quick).found()
            };
            Some(places[(!bounds.is_empty()).then(ask)??.failed_goal()?])
        })
    }

    /// A small model has few keys in a map over numbers, so only a proof says that these follow.
    fn unproved_of_all_numbers(&self, given: &Query, clauses: &[Clause]) -> Option<usize> {
        let follow = |places: &[usize]| {
            let chosen = places.iter().map(|&at| clauses[at]).collect_vec();
            self.engine()
                .ask(&self.with_goals(given, START, &chosen), Effort::Minimal)
                .is_impossible()
        };
        let places = clauses.iter().positions(|it| self.is_of_all_numbers(it)).collect_vec();
        (!places.is_empty() && !follow(&places)).then_some(())?;
        places.into_iter().find(|&at| !follow(&[at]))
    }

    fn is_of_all_numbers(&self, clause: &Clause) -> bool {
        let mut keys = clause.literals(self.words).flat_map(|it| self.words.keys.members(it.keys));
        keys.any(|key| key.ty.is_number())
    }

    /// Adds to `basis` each `wanted` candidate in turn that does not follow from it, up to `most`.
    pub fn cover(
        &self,
        basis: &mut Vec<Clause>,
        candidates: &[Clause],
        most: usize,
        mut wanted: impl FnMut(&Clause) -> bool,
    ) {
        let (mut rest, mut size) = (candidates, CHUNK.start);
        let mut given = prove::given(&self.formulas(basis));
        while !rest.is_empty() && basis.len() < most {
            let chunk = &rest[..size.min(rest.len())];
            let earlier = |&at: &usize| self.independent(&given, &chunk[..at]);
            let Some(first) =
                std::iter::successors(self.independent(&given, chunk), earlier).last()
            else {
                (rest, size) = (&rest[chunk.len()..], CHUNK.end.min(size * 4));
                continue;
            };
            if wanted(&chunk[first]) {
                basis.push(chunk[first]);
                given.assume(chunk[first].formula(self.words), Frame::at(START));
            }
            (rest, size) = (&rest[first + 1..], CHUNK.start);
        }
    }

    pub fn seems_to_follow(&self, given: &Query, clause: Clause) -> bool {
        self.independent(given, &[clause]).is_none()
    }

    fn provably_follows(&self, given: &Query, clause: Clause) -> bool {
        let goal = Claim { expr: clause.formula(self.words), frame: Frame::at(START) };
        self.seems_to_follow(given, clause)
            && self.engine().ask(&prove::with_goals(given, [goal]), Effort::Minimal).is_impossible()
    }

    /// Drops, from the last to the first, what follows from the rest.
    pub fn thin(
        &self,
        basis: &mut Vec<Clause>,
        kept: &[Clause],
        follows: impl Fn(&Query, Clause) -> bool,
    ) {
        for at in (0..basis.len()).rev() {
            let others = [&basis[..at], &basis[at + 1..]].concat();
            let given = prove::given(&self.formulas(&others));
            if !kept.contains(&basis[at]) && follows(&given, basis[at]) {
                *basis = others;
            }
        }
    }

    /// Drops candidates until the basis looks inductive, and says whether any were dropped.
    fn weed(&self, pool: &mut Pool, basis: &mut Vec<Clause>) -> bool {
        let spec = &*self.engine().spec;
        let mut has_dropped = false;
        while let Some((at, found)) = self.refute(&obligation::initial(spec), START, basis) {
            self.drop_refuted(pool, basis, basis[at], &self.falsity(&found, START));
            has_dropped = true;
        }
        for operation in spec.operations.keys() {
            loop {
                let formulas = self.formulas(basis);
                let (query, after) = prove::step(spec, &formulas, operation);
                let at_risk =
                    formulas.iter().positions(|fact| prove::is_written_by(spec, operation, fact));
                let at_risk = at_risk.map(|at| basis[at]).collect_vec();
                let Some((at, found)) = self.refute(&query, after, &at_risk) else { break };
                // The call may start outside the pool, which the basis no longer implies.
                let before = self.falsity(&found, START);
                let is_missing = |clause: &Clause| {
                    !basis.contains(clause)
                        && (clause.refuted_at(&before).is_some()
                            || self.fails_at_a_number(clause, &found))
                };
                match pool.sorted(self.words).into_iter().find(is_missing) {
                    Some(missing) if basis.len() < 2 * MAX_BASIS => basis.push(missing),
                    _ => self.drop_refuted(pool, basis, at_risk[at], &self.falsity(&found, after)),
                }
                has_dropped = true;
            }
        }
        has_dropped
    }

    /// Whether a clause about all numbers is false in the first state. Rows have only some of them.
    fn fails_at_a_number(&self, clause: &Clause, found: &Found) -> bool {
        let model = found.model();
        self.is_of_all_numbers(clause)
            && self.engine().evaluate(&model.world, |evaluator| {
                evaluator.holds(&clause.formula(self.words), Env::at(&model.states[START]))
                    == Ok(false)
            })
    }

    fn drop_refuted(
        &self,
        pool: &mut Pool,
        basis: &mut Vec<Clause>,
        failed: Clause,
        falsity: &FalseRows,
    ) {
        pool.refine(self.words, falsity);
        pool.remove(&failed);
        basis.retain(|clause| pool.contains(clause));
    }

    fn falsity(&self, found: &Found, state: StateId) -> FalseRows {
        let model = found.model();
        self.runnable.in_world(&model.world, |interpreter| {
            let sample = Sample::whole(interpreter, &model.states[state]);
            Rows::exhaustive(self.words, &sample, &model.locals)
                .where_literals_are(self.words, false)
        })
    }
}
