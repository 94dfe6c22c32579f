//! What is true at each point of a transaction that goes on to commit, and what it holds there.
//!
//! A *ghost* names a value that the transaction has read or worked out. It is fixed for the whole
//! run, so a fact that reads no state is true throughout. Any other fact is about the committed
//! state at its point, and lasts only if the proof shows that no other call breaks it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::overlay::{
    Rows, Stored, all, bound_to, equal, implies, row_after, rows_of, variable_after,
};
use crate::spec::coordination::lock::Hold;
use crate::spec::effect::{Place, RowWrite, with_rows_in_view};
use crate::spec::rewrite::{is_small, substitute, substitute_one};
use crate::spec::transaction::{Step, Test, Transaction, is_present, takes_effect};
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Local, OperationId, Side, Spec, Time, Type, UnaryOp,
    VariableId,
};
use crate::text::source::Span;

#[derive(Clone, Debug)]
pub struct Fact {
    pub expr: Expr,
    pub rank: Rank,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// The value of a row that is held from here on.
    Held,
    /// What was read is still so. If all of these last, the call is as if it ran alone.
    Primary,
    /// It follows from a primary fact, and may last where that does not.
    Weaker,
    /// Likewise, but only if the facts so far imply it.
    Guessed,
}

#[derive(Clone, Debug, Default)]
pub struct Point {
    pub facts: Vec<Fact>,
    /// How many of the outline's rows and locks are held from here on.
    pub rows: usize,
    pub locks: usize,
}

#[derive(Clone, Debug)]
pub struct Outline {
    pub operation: OperationId,
    pub ghosts: Vec<Local>,
    pub throughout: Vec<Expr>,
    pub points: Vec<Point>,
    pub rows: Vec<Rows>,
    pub locks: Vec<Hold>,
    /// Each variable that it writes, as its commit leaves that. After a write of many rows, only
    /// the `samples` mean anything.
    pub committed: BTreeMap<VariableId, Expr>,
    /// An arbitrary row of each variable of which many are written.
    pub samples: BTreeMap<VariableId, Place>,
}

struct Builder<'a> {
    spec: &'a Spec,
    outline: Outline,
    writes: Vec<Stored>,
    /// How many of those the current statement sees.
    seen: usize,
    /// For the locals of reads.
    values: Vec<(Local, Expr)>,
    /// What each test says of the state, with the number of points up to its own.
    tested: Vec<(usize, Expr)>,
    /// For each write, its place among the outline's rows, and the value that it finds there.
    found: Vec<(usize, Expr)>,
}

impl Outline {
    pub fn of(
        spec: &Spec,
        transaction: &Transaction,
        may_lose_rows: impl Fn(VariableId) -> bool,
    ) -> Outline {
        let (ghosts, throughout, points, rows, locks, committed, samples) = Default::default();
        let outline = Outline {
            operation: transaction.operation,
            ghosts,
            throughout,
            points,
            rows,
            locks,
            committed,
            samples,
        };
        let mut builder = Builder {
            spec,
            outline,
            writes: Vec::new(),
            seen: 0,
            values: Vec::new(),
            tested: Vec::new(),
            found: Vec::new(),
        };
        for step in &transaction.steps {
            if !matches!(step, Step::Write(write) if write.joins_previous) {
                builder.seen = builder.writes.len();
            }
            match step {
                Step::Acquire(hold) => builder.outline.locks.push(hold.clone()),
                Step::Test(test) => builder.test(test),
                Step::Read(read) => {
                    let (when, mut facts) = (builder.view(&read.when), Vec::new());
                    let value = builder.view(&read.value);
                    let value = builder.named(value, &when, &mut facts);
                    builder.values.push((read.local.clone(), value));
                    builder.point(facts);
                }
                Step::Write(write) => builder.write(write),
            }
        }
        builder.seen = builder.writes.len();
        for &id in &spec.operations[transaction.operation].modifies {
            let written = builder.view(&spec.variable(id, Time::Now));
            builder.outline.committed.insert(id, written);
        }
        builder.weaken_by_later_tests();
        let Builder { mut outline, mut found, .. } = builder;
        if transaction.level.has_snapshot() {
            found.retain(|(at, _)| may_lose_rows(outline.rows[*at].row.variable));
            outline.read_at_once(spec, &found);
        }
        outline
    }

    /// All is read from one snapshot, before any lock. Nobody writes, since then, a row that it gets.
    /// But one that it inserts may have come and gone meanwhile, if it is among the `fleeting`: that
    /// is only known to be as it was `found` again at the commit.
    fn read_at_once(&mut self, spec: &Spec, fleeting: &[(usize, Expr)]) {
        let mut facts = self.points.drain(..).flat_map(|point| point.facts).collect_vec();
        let primary = facts.iter().filter(|it| it.rank == Rank::Primary);
        let primary = primary.map(|it| with_rows_in_view(spec, &it.expr)).collect_vec();
        let mut at_commit = Vec::new();
        for (at, found) in fleeting {
            let Rows { when, row, .. } = &mut self.rows[*at];
            let as_found = implies(when, equal(found, &row.expr));
            facts.retain(|it| it.rank != Rank::Held || !it.expr.is_identical_to(&as_found));
            for read in &primary {
                let of_found =
                    read.replace(&mut |it| it.is_identical_to(&row.expr).then(|| found.clone()));
                let weaker = [implies(&as_found, read.clone())]
                    .into_iter()
                    .chain((!of_found.is_identical_to(read)).then(|| implies(when, of_found)));
                facts.extend(weaker.map(|it| fact(Rank::Weaker, it)));
            }
            *when = all([when.clone(), is_present(found)]);
            facts.push(fact(Rank::Held, implies(when, equal(found, &row.expr))));
            at_commit.push(fact(Rank::Held, as_found));
        }
        let point = |facts| Point { facts, rows: self.rows.len(), locks: 0 };
        let last = (!at_commit.is_empty()).then(|| point(at_commit));
        self.points = [point(facts)].into_iter().chain(last).collect();
    }
}

fn fact(rank: Rank, expr: Expr) -> Fact {
    Fact { expr, rank }
}

impl Builder<'_> {
    fn ghost(&mut self, name: &str, ty: &Type) -> Expr {
        let ghost =
            Local::new(format!("{name}{}", self.outline.ghosts.len()), ty.clone(), Span::default());
        self.outline.ghosts.push(ghost.clone());
        ghost.expr()
    }

    /// `value` in a form that reads no state, with the fact that says so where `when` holds.
    fn named(&mut self, value: Expr, when: &Expr, facts: &mut Vec<Fact>) -> Expr {
        if value.variables().is_empty() && is_small(&value) {
            return value;
        }
        let ghost = self.ghost("read", &value.ty);
        facts.push(fact(Rank::Primary, implies(when, equal(&ghost, &value))));
        ghost
    }

    fn point(&mut self, facts: Vec<Fact>) {
        let (fixed, facts): (Vec<_>, Vec<_>) =
            facts.into_iter().partition(|it| it.expr.variables().is_empty());
        let fixed = fixed
            .into_iter()
            .filter(|it| it.rank != Rank::Guessed && it.expr.as_bool() != Some(true));
        self.outline.throughout.extend(fixed.map(|it| it.expr));
        let (rows, locks) = (self.outline.rows.len(), self.outline.locks.len());
        self.outline.points.extend((!facts.is_empty()).then_some(Point { facts, rows, locks }));
    }

    /// An expression of a statement, as one over the committed state.
    fn view(&mut self, expr: &Expr) -> Expr {
        substitute(expr, &[], &self.values).replace(&mut |part| {
            let ExprKind::Variable(id, time) = part.kind else { return None };
            let committed = self.spec.variable(id, Time::Now);
            if time == Time::Old {
                return Some(committed);
            }
            let visible = &self.writes[..self.seen];
            let was_written = visible.iter().any(|it| it.rows.row.variable == id);
            let Some(sample) = self.outline.samples.get(&id).filter(|_| was_written).cloned()
            else {
                return Some(variable_after(visible, &committed));
            };
            // The other rows are unknown, and may be otherwise at each read.
            let value = row_after(visible, &sample, sample.expr.clone());
            Some(sample.stored(self.ghost("unknown", &part.ty), value))
        })
    }

    fn test(&mut self, test: &Test) {
        let (outcome, mut in_place) = (test.outcome(self.spec, self.outline.operation), Vec::new());
        for (row, name) in &test.locked {
            let value = self.ghost("locked", &name.ty);
            let (is_held, same) = (all([is_present(&value)]), equal(&value, &row.expr));
            self.outline.rows.push(Rows::one(row.clone(), is_held.clone()));
            let if_absent = implies(&all([is_held.negated()]), same.clone());
            self.point(vec![
                fact(Rank::Held, implies(&is_held, same)),
                fact(Rank::Primary, if_absent),
            ]);
            self.values.push((name.clone(), value));
            in_place.push((name.clone(), row.expr.clone()));
        }
        let conjuncts =
            if test.locked.is_empty() { outcome.conjuncts() } else { vec![self.view(&outcome)] };
        let instances = conjuncts.iter().flat_map(|it| self.instances(it)).collect_vec();
        let mut facts = conjuncts.into_iter().map(|it| fact(Rank::Primary, it)).collect_vec();
        facts.extend(instances.into_iter().map(|it| fact(Rank::Weaker, it)));
        // A version only rises, or only falls.
        if let (ExprKind::Binary(_, name, read), Some(_), []) =
            (&outcome.kind, test.clause.defines, &test.locked[..])
            && name.ty.is_number()
        {
            let bounds =
                [BinaryOp::Le, BinaryOp::Ge].map(|op| Expr::binary(op, name.clone(), read.clone()));
            facts.extend(bounds.map(|it| fact(Rank::Weaker, it)));
        }
        let earlier = self.outline.points.len() - test.locked.len();
        self.point(facts);
        let said = substitute(&outcome, &[], &in_place);
        self.tested.extend((!said.variables().is_empty()).then_some((earlier, said)));
    }

    /// What a test of all rows says of those that the arguments name. A constraint that compares
    /// the new row with the others does not cover the row's own old value.
    fn instances(&self, tested: &Expr) -> Vec<Expr> {
        let tested = with_rows_in_view(self.spec, tested);
        let (binder, quantified) = match &tested.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => (Binder::Exists, inner),
            _ => (Binder::Forall, &tested),
        };
        let ExprKind::Bind { binder: found, type_params, locals, body } = &quantified.kind else {
            return Vec::new();
        };
        let ([local], true) = (&locals[..], *found == binder && type_params.is_empty()) else {
            return Vec::new();
        };
        let operation = &self.spec.operations[self.outline.operation];
        let body = if binder == Binder::Exists { body.negated() } else { body.clone() };
        let keys = operation.declared_params().iter().positions(|param| param.ty == local.ty);
        keys.map(|at| substitute_one(&body, local, &operation.param(Side::First, at))).collect()
    }

    /// A fact need last only as long as a later test would pass, as with a version column.
    fn weaken_by_later_tests(&mut self) {
        for (at, point) in self.outline.points.iter_mut().enumerate() {
            let primary = point.facts.iter().filter(|it| it.rank == Rank::Primary);
            let later = self.tested.iter().filter(|(earlier, _)| *earlier > at);
            let weaker = primary
                .cartesian_product(later)
                .map(|(it, (_, test))| fact(Rank::Weaker, implies(test, it.expr.clone())));
            point.facts.extend(weaker.collect_vec());
        }
    }

    /// The write at the sample row of its variable, which stands for each of its many.
    fn at_sample(&mut self, write: &RowWrite) -> RowWrite {
        let id = write.row.variable;
        if !write.bound.is_empty() && !self.outline.samples.contains_key(&id) {
            let (sample, keys) = rows_of(self.spec, id);
            self.outline.ghosts.extend(keys);
            self.outline.samples.insert(id, sample);
        }
        let chosen = self.outline.samples.get(&id).map(|it| bound_to(&write.bound, &write.row, it));
        let put = |expr: &Expr| substitute(expr, &[], chosen.as_deref().unwrap_or_default());
        RowWrite {
            guard: put(&write.guard),
            value: put(&write.value),
            row: write.row.map_keys(put),
            ..write.clone()
        }
    }

    /// Two points: the statement begins, and it has its row or has given up on that.
    fn write(&mut self, write: &RowWrite) {
        let follows_many = self.outline.samples.contains_key(&write.row.variable);
        let (write, mut facts) = (self.at_sample(write), Vec::new());
        let when = self.view(&write.when);
        let row = write.row.map_keys(|key| {
            let key = self.view(key);
            self.named(key, &when, &mut facts)
        });
        let own = |this: &Self, found: &Expr| {
            let after = |end: usize| row_after(&this.writes[..end], &row, found.clone());
            write
                .own
                .locals()
                .into_iter()
                .zip([found.clone(), after(this.seen), after(this.writes.len())])
                .collect_vec()
        };
        let [guard_now, value_now] = [&write.guard, &write.value]
            .map(|it| substitute(&self.view(it), &[], &own(self, &row.expr)));
        let is_idle_now =
            Expr::any(vec![guard_now.negated(), equal(&value_now, &own(self, &row.expr)[2].1)]);
        let skipped = |premise: Expr, ranks: [Rank; 2]| {
            [(ranks[0], guard_now.negated()), (ranks[1], is_idle_now.clone())]
                .map(|(rank, it)| fact(rank, implies(&premise, it)))
        };
        let mut is_picked = all([when.clone(), guard_now.clone()]);
        if !guard_now.variables().is_empty() {
            let passes = self.ghost("picked", &Type::Bool);
            facts.extend(skipped(
                all([when.clone(), passes.negated()]),
                [Rank::Primary, Rank::Weaker],
            ));
            is_picked = all([when.clone(), passes]);
        }

        let found = self.ghost("found", &row.expr.ty);
        let retried = |this: &mut Self, expr: &Expr, when: &Expr, facts: &mut Vec<Fact>| {
            let expr = this.with_neighbours_named(expr, &write.row, &is_picked, facts);
            let expr = substitute(&this.view(&expr), &[], &own(this, &found));
            this.named(expr, when, facts)
        };
        let passes = all([is_picked.clone(), retried(self, &write.guard, &is_picked, &mut facts)]);
        let value = retried(self, &write.value, &passes, &mut facts);
        let is_written = all([passes.clone(), takes_effect(&own(self, &found)[2].1, &value)]);
        let is_written = self.named(is_written, &Expr::bool(true), &mut facts);
        self.point(facts);

        // What an earlier write of many rows has left is known only at the sample.
        let sample = self.outline.samples.get(&row.variable).filter(|_| follows_many);
        let is_held =
            all([is_written.clone()].into_iter().chain(sample.map(|it| it.coincides_with(&row))));
        self.found.push((self.outline.rows.len(), found.clone()));
        self.outline.rows.push(Rows::one(row.clone(), is_held.clone()));
        let same = equal(&found, &row.expr);
        let is_missed = all([is_picked.clone(), all([is_written.negated()])]);
        let mut facts = vec![
            fact(Rank::Held, implies(&is_held, same.clone())),
            fact(Rank::Primary, implies(&is_missed, same.clone())),
        ];
        facts.push(fact(Rank::Weaker, implies(&all([is_missed, passes.clone()]), same)));
        facts.extend(skipped(all([is_picked, all([passes.negated()])]), [Rank::Guessed; 2]));
        self.point(facts);
        self.writes.push(Stored { rows: Rows::one(row, is_written), value });
    }

    /// Another variable at the row's own key may be seen from before the wait, or from after it.
    /// Each gets a ghost, which is right in both cases if its fact lasts.
    fn with_neighbours_named(
        &mut self,
        expr: &Expr,
        row: &Place,
        when: &Expr,
        facts: &mut Vec<Fact>,
    ) -> Expr {
        expr.replace(&mut |part| {
            Place::read_by(part).filter(|(read, _)| read.is_row() && read.has_keys_of(row))?;
            let read = self.view(part);
            Some(self.named(read, when, facts))
        })
    }
}
