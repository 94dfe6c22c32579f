//! What a stream of states says about the candidates, in bounded memory.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools;

use super::constraints::{self, Constraints};
use super::pool::{Clause, Pool};
use super::rows::{FalseRows, Rows, Sample};
use super::shapes::Shapes;
use super::tables;
use super::vocabulary::{Test, Vocabulary};
use crate::assist::interpreter::RunnableSpec;
use crate::assist::replay::{KnownWorld, PartialEvaluator, is_whole};
use crate::prover::engine::Engine;
use crate::spec::eval::{Env, Evaluator};
use crate::spec::{Expr, State, Value, VariableId, World};

/// Rows are tested in batches of about this many.
const BATCH: usize = 4_096;
/// The first states get more rows than the later ones.
const EARLY_STATES: u64 = 1_000;
/// In a world with more elements, a pass over the keys is a luxury.
const SMALL_WORLD: u32 = 200;
const MAX_KEPT: usize = 400;
/// How many rows must have had the chance to refute a candidate before it is called likely.
const LEAST_SUPPORT: u32 = 5;

/// Where a state comes from: the index of a log, and a line.
pub type LogPosition = (usize, usize);

pub struct Evidence {
    pub words: Vocabulary,
    pub pool: Pool,
    pub states: u64,
    /// The clauses whose first refutation is of interest, and where that is.
    pub watched: BTreeMap<Clause, Option<LogPosition>>,
    /// In about how many states each variable had an unknown part.
    in_doubt: BTreeMap<VariableId, u64>,
    shapes: Shapes,
    rows: Rows,
    positions: Vec<LogPosition>,
    /// The first batch, by which support is judged.
    first: Option<Rows>,
    /// Whole states, on which a candidate is tried at every key before it is shown.
    kept: Vec<(World, State, Option<KnownWorld>)>,
    rng: Rng,
}

/// In which rows of a batch each literal is true, and false.
pub struct Support {
    rows: usize,
    truth: FalseRows,
    falsity: FalseRows,
}

fn is_small(world: &World) -> bool {
    world.sizes.values().sum::<u32>() <= SMALL_WORLD
}

impl Evidence {
    pub fn new(words: Vocabulary, watched: impl IntoIterator<Item = Clause>) -> Evidence {
        Evidence {
            pool: Pool::new(&words),
            shapes: Shapes::new(&words),
            words,
            states: 0,
            in_doubt: BTreeMap::new(),
            watched: watched.into_iter().map(|clause| (clause, None)).collect(),
            rows: Rows::default(),
            positions: Vec::new(),
            first: None,
            kept: Vec::new(),
            rng: Rng::with_seed(0),
        }
    }

    /// Takes the state after a call with these arguments. Costly terms are evaluated ever more
    /// rarely, unless the sample insists.
    pub fn add(&mut self, mut sample: Sample, arguments: &[Value], position: LogPosition) {
        self.states += 1;
        let gap = self.states.next_power_of_two()
            / if is_small(sample.interpreter.world) { 256 } else { 1 };
        sample.is_thorough |= self.states.is_multiple_of(gap.max(1));
        let count = if self.states <= EARLY_STATES { 6 } else { 2 };
        self.rows.add_random(&self.words, &sample, arguments, count, &mut self.rng);
        self.positions.resize(self.rows.count, position);
        if sample.is_thorough {
            let variables = sample.interpreter.spec.variables.keys();
            for id in variables.filter(|&id| sample.known.is_some() && !is_whole(&sample.state[id]))
            {
                *self.in_doubt.entry(id).or_default() += gap.max(1);
            }
            self.keep(&sample);
        }
        if self.rows.count >= BATCH {
            self.flush();
        }
    }

    /// Keeps a whole state: many small ones, but few large ones.
    pub fn keep(&mut self, sample: &Sample) {
        if !is_small(sample.interpreter.world)
            && self.kept.last().is_some_and(|(world, ..)| !is_small(world))
        {
            self.kept.pop();
        } else if self.kept.len() == MAX_KEPT {
            self.kept.swap_remove(self.rng.usize(..MAX_KEPT));
        }
        self.kept.push((
            sample.interpreter.world.clone(),
            sample.state.clone(),
            sample.known.cloned(),
        ));
    }

    fn flush(&mut self) {
        let (rows, positions) =
            (std::mem::take(&mut self.rows), std::mem::take(&mut self.positions));
        let falsity = rows.where_literals_are(&self.words, false);
        self.pool.refine(&self.words, &falsity);
        self.shapes.refine(&rows);
        for (clause, first) in self.watched.iter_mut().filter(|(_, first)| first.is_none()) {
            *first = clause.refuted_at(&falsity).map(|row| positions[row]);
        }
        self.first.get_or_insert(rows);
    }

    /// Ends the stream, and adds the candidates whose numbers come from it.
    pub fn finish(&mut self, runnable: &RunnableSpec) {
        self.flush();
        let spec = &*runnable.engine.spec;
        let whole = self.kept.iter().filter(|(.., known)| known.is_none());
        let states = whole.map(|(world, state, _)| (world, state)).collect_vec();
        let tables = tables::all(runnable, &self.words, &states);
        let Constraints { totals, others } =
            constraints::candidates(spec, &self.words.keys, &tables);
        // How such a counter compares with a grand total takes a sum of sums, which no one proves.
        let counted: BTreeSet<_> = totals.iter().flat_map(Expr::variables).collect();
        self.pool = self.pool.only(|clause| {
            !clause.literals(&self.words).any(|it| {
                it.subjects.len() > 1
                    && !matches!(it.test, Test::Equal(..))
                    && self.words.is_total(it)
                    && !it.expr.variables().is_disjoint(&counted)
            })
        });
        for body in self.shapes.candidates(&self.words).into_iter().chain(others).chain(totals) {
            self.pool.insert(Clause::unit(self.words.add_law(spec, body)));
        }
    }

    pub fn support(&self) -> Support {
        let rows = self.first.as_ref().unwrap_or(&self.rows);
        let [truth, falsity] =
            [true, false].map(|truth| rows.where_literals_are(&self.words, truth));
        Support { rows: rows.count, truth, falsity }
    }

    /// In how many states a formula is known to hold at all keys. It has no support unless none of
    /// the kept states refutes it, and most of them can tell, the last included.
    pub fn confirmations(&self, engine: &Engine, formula: &Expr) -> Option<u64> {
        let (spec, universe) = (&*engine.spec, &*engine.universe);
        let (mut confirmed, mut is_last_known) = (0, false);
        for (world, state, known) in &self.kept {
            let (exact, env) = (Evaluator::new(spec, universe, world), Env::at(state));
            let holds = match known {
                None => Some(exact.holds(formula, env).ok()?),
                Some(known) => {
                    PartialEvaluator { spec, universe, world, exact, known }.holds(formula, env)
                }
            };
            is_last_known = holds.is_some();
            confirmed += u64::from(is_last_known);
            (holds != Some(false)).then_some(())?;
        }
        let in_doubt = formula.variables().into_iter().map(|id| self.in_doubt.get(&id));
        let unknown = in_doubt.flatten().sum::<u64>().min(self.states);
        (is_last_known && 2 * confirmed > self.kept.len() as u64)
            .then(|| confirmed.max(self.states - unknown).min(self.states))
    }
}

impl Support {
    /// Whether it is no accident that a clause of several literals stands: each was at times the
    /// only true one, and if they were independent, they would have been false together.
    pub fn is_enough_for(&self, clause: &Clause) -> bool {
        let ids = clause.ids().iter().map(|&id| id as usize).collect_vec();
        let count = |rows: &[u64]| rows.iter().map(|word| word.count_ones()).sum::<u32>();
        let decides = |&id: &usize| {
            let mut rows = self.truth[id].clone();
            for &other in ids.iter().filter(|&&other| other != id) {
                rows.iter_mut().zip(&self.falsity[other]).for_each(|(row, other)| *row &= other);
            }
            count(&rows) >= LEAST_SUPPORT
        };
        let chances = ids.iter().map(|&id| f64::from(count(&self.falsity[id])) / self.rows as f64);
        let expected = chances.product::<f64>() * self.rows as f64;
        ids.len() == 1
            || (ids.iter().all(decides)
                && expected >= f64::from(LEAST_SUPPORT).max(self.rows as f64 / 100.0))
    }
}
