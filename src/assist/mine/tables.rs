//! Sampled states as a database would show them: a table for each key, with a column for each
//! term, and the ways to pick some of its rows.

use itertools::Itertools;

use super::keys::KeySet;
use super::rows::Sample;
use super::terms::{MinedTerm, TermKind};
use super::vocabulary::Vocabulary;
use crate::assist::interpreter::RunnableSpec;
use crate::assist::prove::constant;
use crate::spec::eval::Env;
use crate::spec::{
    BinaryOp, ConstantId, Expr, KeysWhere, Local, Member, Primitive, Spec, State, Type, Value,
    World,
};

/// A bit for each row of a table in one state.
pub type RowSet = u64;

/// Of a status with more values, only one at a time or all but one are picked.
const MOST_COMBINED: usize = 7;
const MOST_FILTERS: usize = 400;

/// By state, and then by row. An element is its index, and `None` is a field that is not there.
pub type Cells = Vec<Vec<Option<i128>>>;

pub struct Table<'w> {
    /// None, one or two.
    pub keys: Vec<Local>,
    /// For each key, its value in each row.
    pub key_cells: Vec<Cells>,
    pub columns: Vec<Column<'w>>,
    /// The simplest first.
    pub filters: Vec<Filter>,
}

pub struct Column<'w> {
    pub term: &'w MinedTerm,
    pub cells: Cells,
    /// Whether it holds an element of a type that is no status.
    pub is_reference: bool,
}

#[derive(Clone)]
pub struct Filter {
    /// Conjuncts.
    pub tests: Vec<Expr>,
    /// By state.
    pub rows: Vec<RowSet>,
}

pub fn members(rows: RowSet) -> impl Iterator<Item = usize> + Clone {
    let rests = std::iter::successors(Some(rows), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// The table without keys comes first.
pub fn all<'w>(
    runnable: &RunnableSpec,
    words: &'w Vocabulary,
    states: &[(&World, &State)],
) -> Vec<Table<'w>> {
    let is_column = |term: &&MinedTerm| match term.kind {
        TermKind::Place | TermKind::Given => true,
        TermKind::Fixed => !term.needs.constants.is_empty() && term.expr.ty.is_number(),
        _ => false,
    };
    let terms = words.terms.iter().filter(is_column);
    let is_small = |&set: &KeySet| {
        let keys = words.keys.members(set);
        let size = |world: &World| keys.clone().map(|key| world.size(&key.ty)).product::<u32>();
        set.count_ones() <= 2
            && keys.clone().all(|key| key.ty.is_opaque())
            && states.iter().all(|(world, _)| size(world) <= RowSet::BITS)
    };
    let sets = [0].into_iter().chain(terms.clone().map(|term| term.keys)).unique();
    let table = |set: KeySet| {
        let keys = words.keys.members(set).cloned().collect_vec();
        let read = |expr: &Expr, within: &[Expr]| cells(runnable, states, &keys, expr, within);
        let column = |term: &'w MinedTerm| Column {
            cells: read(&term.expr, &term.within),
            is_reference: term.expr.ty.is_opaque() && values(&runnable.engine.spec, term).len() < 2,
            term,
        };
        let columns = terms.clone().filter(|term| term.keys == set).map(column).collect_vec();
        let everything = Filter::of(Vec::new(), &read(&Expr::bool(true), &[]), 1);
        Table {
            key_cells: keys.iter().map(|key| read(&key.expr(), &[])).collect(),
            filters: filters(&runnable.engine.spec, states, everything, &columns),
            columns,
            keys,
        }
    };
    sets.filter(is_small).map(table).collect()
}

fn cells(
    runnable: &RunnableSpec,
    states: &[(&World, &State)],
    keys: &[Local],
    expr: &Expr,
    within: &[Expr],
) -> Cells {
    let in_state = |&(world, state): &(&World, &State)| {
        runnable.in_world(world, |interpreter| {
            let sample = Sample::whole(interpreter, state);
            let reader = sample.reader();
            let domains = keys.iter().map(|key| {
                (0..world.size(&key.ty)).map(|at| (key.clone(), Value::Element(key.ty.clone(), at)))
            });
            let cell = |locals: Vec<(Local, Value)>| {
                let env = Env { locals: &locals, ..Env::at(state) };
                within.iter().all(|it| reader(it, env) == Some(1)).then(|| reader(expr, env))?
            };
            domains.multi_cartesian_product().map(cell).collect()
        })
    };
    states.iter().map(in_state).collect()
}

/// The constants that name the values of a column.
fn values(spec: &Spec, term: &MinedTerm) -> Vec<ConstantId> {
    spec.constants.keys_where(|it| it.unique && it.ty == term.expr.ty).collect()
}

impl Filter {
    fn of(tests: Vec<Expr>, cells: &Cells, value: i128) -> Filter {
        let rows = |cells: &Vec<Option<i128>>| {
            cells.iter().positions(|it| *it == Some(value)).map(|at| 1 << at).sum()
        };
        Filter { tests, rows: cells.iter().map(rows).collect() }
    }

    fn and(&self, other: &Filter) -> Filter {
        let mut tests = self.tests.clone();
        tests.extend(other.tests.iter().filter(|it| !self.has(it)).cloned());
        Filter { tests, rows: self.rows.iter().zip(&other.rows).map(|(a, b)| a & b).collect() }
    }

    pub fn has(&self, test: &Expr) -> bool {
        self.tests.iter().any(|it| it.same_as(test))
    }

    pub fn size(&self) -> u32 {
        self.rows.iter().map(|rows| rows.count_ones()).sum()
    }
}

/// All rows; those with some values of one status; and those that also have or lack a flag.
fn filters(
    spec: &Spec,
    states: &[(&World, &State)],
    everything: Filter,
    columns: &[Column],
) -> Vec<Filter> {
    let (mut flags, mut statuses) = (Vec::new(), Vec::new());
    let tested = |column: &Column| match spec.as_member(&column.term.expr)? {
        (Member::Primitive(Primitive::Test(_)), [value]) => Some(value.clone()),
        _ => None,
    };
    let is_alike = |a: &Column, b: &Column| tested(a).zip(tested(b)).is_some_and(|(a, b)| a == b);
    for group in columns.chunk_by(is_alike) {
        let Column { term, cells, .. } = &group[0];
        let picked = |test: Expr, cells, value| {
            Filter::of(term.within.iter().cloned().chain([test]).collect(), cells, value)
        };
        if group.len() > 1 {
            statuses
                .push(group.iter().map(|it| picked(it.term.expr.clone(), &it.cells, 1)).collect());
        } else if term.expr.ty == Type::Bool {
            flags
                .push([picked(term.expr.clone(), cells, 1), picked(term.expr.negated(), cells, 0)]);
        } else if term.expr.ty.is_opaque() {
            let named = values(spec, term).into_iter().map(|id| {
                let is_named = |(cells, (world, _)): (&Vec<Option<i128>>, &(&World, &State))| {
                    let Value::Element(_, index) = world.constants[id] else { return 0 };
                    cells.iter().positions(|it| *it == Some(index.into())).map(|at| 1 << at).sum()
                };
                let test = Expr::binary(BinaryOp::Eq, term.expr.clone(), constant(spec, id));
                let rows = cells.iter().zip(states).map(is_named).collect();
                Filter { rows, ..picked(test, cells, 0) }
            });
            statuses.push(named.collect_vec());
        }
    }
    let chosen = statuses.iter().flat_map(|values| choices(values)).collect_vec();
    let single = flags.iter().flatten();
    let pairs = flags.iter().array_combinations().flat_map(|[a, b]| a.iter().cartesian_product(b));
    let mixed = chosen.iter().cartesian_product(single.clone());
    let both = pairs.chain(mixed).map(|(a, b)| a.and(b));
    let all = [everything].into_iter().chain(single.cloned()).chain(chosen.iter().cloned());
    all.chain(both).filter(|it| it.size() > 0).take(MOST_FILTERS).collect()
}

/// Each way to pick some values of a status, with the fewest first.
fn choices(values: &[Filter]) -> Vec<Filter> {
    let count = values.len();
    let sizes = (1..count).filter(|&size| count <= MOST_COMBINED || size == 1 || size == count - 1);
    let choice = |chosen: Vec<usize>| {
        let test = |at: usize| values[at].tests.last().cloned();
        let mut filter = values[chosen[0]].clone();
        for &at in &chosen {
            filter.rows.iter_mut().zip(&values[at].rows).for_each(|(rows, more)| *rows |= more);
        }
        filter.tests.pop();
        filter.tests.extend(match (0..count).filter(|at| !chosen.contains(at)).exactly_one() {
            Ok(other) if count > 2 => test(other).map(|it| it.opposite()),
            _ => Some(Expr::any(chosen.into_iter().filter_map(test).collect())),
        });
        filter
    };
    sizes.flat_map(|size| (0..count).combinations(size)).map(choice).collect()
}
