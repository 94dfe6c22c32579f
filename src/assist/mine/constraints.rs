//! Candidates about whole tables: unique indexes, counters that keep a total of some rows, and
//! flags that mirror a reference.

use itertools::Itertools;

use super::keys::Keys;
use super::tables::{Cells, Column, Filter, RowSet, Table, members};
use super::terms::{provided, totals};
use crate::spec::rewrite::substitute_one;
use crate::spec::{BinaryOp, Binder, Definition, Expr, ExprKind, Local, Spec, Type};
use crate::text::source::Span;

/// How many filters are kept that fit the samples alike. The prover picks among them.
const RIVALS: usize = 4;
/// In so many states a candidate must have had the chance to fail.
const LEAST_SUPPORT: usize = 3;
const MOST_OF_A_KIND: usize = 64;

/// With their keys free.
pub struct Constraints {
    pub totals: Vec<Expr>,
    pub others: Vec<Expr>,
}

/// The first table is the one without keys.
pub fn candidates(spec: &Spec, keys: &Keys, tables: &[Table]) -> Constraints {
    let keyed = tables.iter().filter(|table| !table.keys.is_empty());
    let groupings = keyed.clone().flat_map(|table| groupings(table, tables)).collect_vec();
    let unique = keyed.flat_map(|table| unique_indexes(keys, table)).take(MOST_OF_A_KIND);
    let sums = groupings.iter().flat_map(|it| it.totals(spec)).take(MOST_OF_A_KIND);
    let mirrors = groupings.iter().flat_map(Grouping::mirrors).take(MOST_OF_A_KIND);
    Constraints { totals: sums.collect(), others: unique.chain(mirrors).collect() }
}

/// Whether a filter picks only rows that have the column.
fn covers(filter: &Filter, column: &Column) -> bool {
    let mut states = filter.rows.iter().zip(&column.cells);
    states.all(|(&rows, cells)| members(rows).all(|row| cells[row].is_some()))
}

/// That no two of some rows agree in one or two columns.
fn unique_indexes(keys: &Keys, table: &Table) -> Vec<Expr> {
    let [key] = &table.keys[..] else { return Vec::new() };
    let Some((differ, other)) = keys.twins(&key.expr()).pop() else { return Vec::new() };
    let of_other = |expr: &Expr| substitute_one(expr, key, &other);
    let is_crowded =
        |it: &&Filter| it.rows.iter().filter(|rows| rows.count_ones() > 1).count() >= LEAST_SUPPORT;
    let filters = table.filters.iter().filter(is_crowded).unique_by(|it| &it.rows);
    let filters = filters.sorted_by_key(|it| std::cmp::Reverse(it.size())).collect_vec();
    let is_id = |it: &&Column| it.is_reference || it.term.expr.ty == Type::Int;
    let columns = table.columns.iter().filter(is_id);
    let is_unique = |filter: &Filter, index: &[&Column]| {
        index.iter().all(|column| covers(filter, column))
            && filter.rows.iter().enumerate().all(|(state, &rows)| {
                let agree = |[a, b]: [usize; 2]| {
                    index.iter().all(|it| it.cells[state][a] == it.cells[state][b])
                };
                !members(rows).array_combinations().any(agree)
            })
    };
    let pairs = columns.clone().combinations(2).filter(|it| it.iter().any(|it| it.is_reference));
    let mut found = Vec::new();
    for index in columns.map(|column| vec![column]).chain(pairs) {
        let is_needed =
            |it: &Filter| index.len() == 1 || !index.iter().any(|&c| is_unique(it, &[c]));
        // Few samples have two rows that share a reference, so many filters fit by chance.
        let is_reference = matches!(index[..], [Column { is_reference: true, .. }]);
        let most = if is_reference { RIVALS * RIVALS } else { RIVALS };
        let fitting = filters.iter().filter(|it| is_unique(it, &index)).take(most);
        found.extend(fitting.take_while(|it| is_needed(it)).map(|filter| {
            let mut tests = filter.tests.clone();
            let within = index.iter().flat_map(|it| &it.term.within);
            tests.extend(within.filter(|it| !filter.has(it)).cloned());
            let given = [differ.clone()].into_iter().chain(tests.iter().cloned());
            let given = Expr::all(given.chain(tests.iter().map(of_other)).collect());
            let apart = index.iter().map(|Column { term, .. }| {
                Expr::binary(BinaryOp::Ne, term.expr.clone(), of_other(&term.expr))
            });
            Expr::binary(BinaryOp::Implies, given, Expr::any(apart.collect()))
        }));
    }
    found
}

/// The rows of one table, shared out among those of another.
struct Grouping<'t> {
    table: &'t Table<'t>,
    /// The key of `table` that tells the rows of one group apart.
    member: &'t Local,
    owners: &'t Table<'t>,
    /// The constants, and the variables that have no key.
    globals: &'t Table<'t>,
    /// Each row's owner; `None` if there is one group.
    cells: Option<&'t Cells>,
    /// The column that holds the owner, unless a key does.
    reference: Option<&'t Column<'t>>,
}

fn groupings<'t>(table: &'t Table, tables: &'t [Table]) -> Vec<Grouping<'t>> {
    let grouping = |member, owners, cells, reference| Grouping {
        table,
        member,
        owners,
        globals: &tables[0],
        cells,
        reference,
    };
    let keyed_by =
        |ty: &Type| tables.iter().find(|it| matches!(&it.keys[..], [key] if key.ty == *ty));
    if let [member] = &table.keys[..] {
        let by_column = table.columns.iter().filter_map(|column| {
            let owners = keyed_by(&column.term.expr.ty)?;
            Some(grouping(member, owners, Some(&column.cells), Some(column)))
        });
        return [grouping(member, &tables[0], None, None)].into_iter().chain(by_column).collect();
    }
    let by_key = (0..2).filter_map(|at| {
        let owners = keyed_by(&table.keys[at].ty).filter(|it| it.keys[0] == table.keys[at])?;
        Some(grouping(&table.keys[1 - at], owners, Some(&table.key_cells[at]), None))
    });
    by_key.collect()
}

/// A column, or the sum or difference of two.
#[derive(Clone, Copy)]
struct Amount<'t>(&'t Column<'t>, Option<(BinaryOp, &'t Column<'t>)>);

impl<'t> Amount<'t> {
    /// The integers of a table, and then the differences and sums of those that measure one thing.
    fn all(table: &'t Table, globals: &'t [Column]) -> Vec<Amount<'t>> {
        let is_integer = |it: &&Column| it.term.expr.ty == Type::Int;
        let own = table.columns.iter().filter(is_integer);
        let constants = globals.iter().filter(|it| it.term.needs.variables.is_empty());
        let all = own.clone().chain(constants.filter(is_integer)).enumerate().collect_vec();
        let pairs = all.iter().cartesian_product(&all).flat_map(|(&(i, a), &(j, b))| {
            let reads_state = [a, b].iter().any(|it| !it.term.needs.variables.is_empty());
            let is_sound = i != j && reads_state && a.term.unit.is_like(&b.term.unit);
            let ops = [BinaryOp::Sub, BinaryOp::Add].into_iter().take(1 + usize::from(i < j));
            ops.filter(move |_| is_sound).map(move |op| Amount(a, Some((op, b))))
        });
        own.map(|column| Amount(column, None)).chain(pairs).collect()
    }

    fn at(self, state: usize, row: usize) -> Option<i128> {
        // A constant has one row.
        let cell = |it: &Column| it.cells[state][if it.term.keys == 0 { 0 } else { row }];
        Some(match self.1 {
            None => cell(self.0)?,
            Some((BinaryOp::Add, other)) => cell(self.0)? + cell(other)?,
            Some((_, other)) => cell(self.0)? - cell(other)?,
        })
    }

    fn expr(self) -> Expr {
        let first = self.0.term.expr.clone();
        self.1.iter().fold(first, |first, (op, it)| Expr::binary(*op, first, it.term.expr.clone()))
    }

    fn within(self) -> Vec<Expr> {
        let others = self.1.iter().flat_map(|(_, it)| &it.term.within);
        let more = others.filter(|it| !self.0.term.within.iter().any(|known| known.same_as(it)));
        self.0.term.within.iter().chain(more).cloned().collect()
    }
}

impl Grouping<'_> {
    fn owner(&self, state: usize, row: usize) -> Option<usize> {
        self.cells.map_or(Some(0), |cells| usize::try_from(cells[state][row]?).ok())
    }

    /// A new variable for the member, the test that picks the owner's rows, and `value` about it.
    fn bound(&self, filter: &Filter, value: &Expr) -> (Local, Expr, Expr) {
        let is_hidden = self.owners.keys.contains(self.member);
        let name = format!("{}{}", self.member.name, if is_hidden { "2" } else { "" });
        let local = Local::new(name, self.member.ty.clone(), Span::default());
        let about = |expr: &Expr| substitute_one(expr, self.member, &local.expr());
        let mut tests = filter.tests.iter().map(about).collect_vec();
        if let Some(Column { term, .. }) = self.reference {
            tests.extend(term.within.iter().filter(|it| !filter.has(it)).map(about));
            tests.push(Expr::binary(BinaryOp::Eq, about(&term.expr), self.owners.keys[0].expr()));
        }
        (local.clone(), Expr::all(tests), about(value))
    }

    /// That a counter of each owner is the number of some of its rows, or the sum of their amounts.
    fn totals(&self, spec: &Spec) -> Vec<Expr> {
        let globals = if self.owners.keys.is_empty() { &[][..] } else { &self.globals.columns };
        let counters = Amount::all(self.owners, globals);
        let amounts = Amount::all(self.table, &[]).into_iter().map(Some);
        let (mut found, mut rivals) = (Vec::new(), vec![0; counters.len()]);
        for amount in [None].into_iter().chain(amounts) {
            let can_hold = |Amount(counter, _): &Amount| {
                amount
                    .map_or(counter.term.unit.adds, |it| it.0.term.unit.is_like(&counter.term.unit))
            };
            let wanted = counters.iter().positions(can_hold).collect_vec();
            for filter in &self.table.filters {
                let open = wanted.iter().copied().filter(|&at| rivals[at] < RIVALS);
                let open = open.map(|at| (at, counters[at])).collect();
                // The others that fit differ from the first by an equation that is mined anyway.
                if let Some(&(at, counter)) = self.equal_to(filter, amount, open).first() {
                    rivals[at] += 1;
                    found.extend(self.equation(spec, counter, filter, amount));
                }
            }
        }
        found
    }

    /// Those of the `counters` that are the total in every state.
    fn equal_to<'t>(
        &self,
        filter: &Filter,
        amount: Option<Amount>,
        mut counters: Vec<(usize, Amount<'t>)>,
    ) -> Vec<(usize, Amount<'t>)> {
        let mut support = 0;
        for (state, &rows) in filter.rows.iter().enumerate() {
            let Some((_, Amount(first, _))) = counters.first() else { break };
            let count = self.owners.key_cells.first().unwrap_or(&first.cells)[state].len();
            let mut sums = vec![0; count];
            for row in members(rows) {
                let Some(value) = amount.map_or(Some(1), |it| it.at(state, row)) else {
                    return Vec::new();
                };
                self.owner(state, row)
                    .and_then(|at| sums.get_mut(at))
                    .into_iter()
                    .for_each(|it| *it += value);
            }
            support += usize::from(sums.iter().any(|&sum| sum != 0));
            counters.retain(|(_, counter)| {
                sums.iter()
                    .enumerate()
                    .all(|(row, &sum)| counter.at(state, row).is_none_or(|it| it == sum))
            });
        }
        if support >= LEAST_SUPPORT { counters } else { Vec::new() }
    }

    fn equation(
        &self,
        spec: &Spec,
        counter: Amount,
        filter: &Filter,
        amount: Option<Amount>,
    ) -> Option<Expr> {
        let (local, test, value) = self.bound(filter, &amount.map_or(Expr::int(1), Amount::expr));
        let total = |body: Expr, is_wanted: &dyn Fn(&str, &Definition) -> bool| {
            let ty = Type::map(&[], vec![local.ty.clone()], body.ty.clone());
            let (binder, locals) = (Binder::Lambda, vec![local.clone()]);
            let lambda = ExprKind::Bind { binder, type_params: Vec::new(), locals, body };
            let lambda = Expr::new(lambda, ty, Span::default());
            totals(spec, &lambda).find(|call| {
                let ExprKind::Call { function, .. } = call.kind else { return false };
                is_wanted(&spec.functions[function].name, &spec.functions[function].definition)
            })
        };
        let count = amount.is_none().then(|| total(test.clone(), &|name, _| name == "countOf"));
        let total = count.flatten().or_else(|| {
            let is_all = test.as_bool() == Some(true);
            let each = if is_all { value } else { Expr::choice(test, value, Expr::int(0)) };
            total(each, &|_, definition| matches!(definition, Definition::Sum))
        })?;
        Some(Expr::binary(BinaryOp::Eq, counter.expr(), total))
            .map(|it| provided(counter.within(), it))
    }

    /// That an owner with some status has a row, where the samples show that only those have one.
    fn mirrors(&self) -> Vec<Expr> {
        let mut found: Vec<(&Filter, &Filter)> = Vec::new();
        for filter in self.table.filters.iter().filter(|_| self.reference.is_some()) {
            let owners = filter.rows.iter().enumerate().map(|(state, &rows)| {
                let owners = members(rows).filter_map(|row| self.owner(state, row));
                owners.fold(0, |all: RowSet, owner| all | 1 << owner)
            });
            let owners = owners.collect_vec();
            let status = self.owners.filters.iter().skip(1).find(|it| it.rows == owners);
            let is_new = |it: &&Filter| found.iter().all(|(known, _)| known.rows != it.rows);
            let is_supported = owners.iter().filter(|&&it| it != 0).count() >= LEAST_SUPPORT;
            found.extend(status.filter(|it| is_supported && is_new(it)).map(|it| (it, filter)));
        }
        let mirror = |(status, filter): (&Filter, &Filter)| {
            let (local, test, _) = self.bound(filter, &Expr::bool(true));
            provided(status.tests.clone(), Expr::quantified(Binder::Exists, vec![local], test))
        };
        found.into_iter().map(mirror).collect()
    }
}
