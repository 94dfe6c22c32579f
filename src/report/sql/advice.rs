//! Each fix as SQL. What has no plain form in the likeliest schema stays in the spec's words, in a
//! comment.

use itertools::Itertools;

use super::schema::{field_column, holds_a_record, is_whole_row, key_columns, parent_table, table};
use super::{operator, quoted, string};
use crate::spec::coordination::lock::{Hold, LockModel, Mode};
use crate::spec::effect::{Place, RowWrite};
use crate::spec::rewrite::substitute;
use crate::spec::transaction::{Step, Test, Transaction};
use crate::spec::{
    BinaryOp, Expr, ExprKind, Member, OperationId, Precondition, Primitive, Spec, Time, UnaryOp,
    World, print,
};
use crate::verify::stores::database::constraint::{Constraint, Rule, may_be_null};

/// Expressions as seen from one row.
struct RowScope<'a> {
    spec: &'a Spec,
    operation: Option<OperationId>,
    row: Option<&'a Place>,
}

impl RowScope<'_> {
    /// `whole` is the condition that picks the row, and any others.
    fn clause(&self, row: &Place, more: Option<String>) -> String {
        let outside = RowScope { row: None, ..*self };
        let keys = key_columns(row)
            .into_iter()
            .zip(row.keys())
            .map(|(column, key)| format!("{column} = {}", outside.text(key)));
        let whole = keys.chain(more).join(" AND ");
        if whole.is_empty() { whole } else { format!(" WHERE {whole}") }
    }

    fn text(&self, expr: &Expr) -> String {
        self.sql(expr).unwrap_or_else(|| {
            let words = self.operation.map_or_else(
                || print::expr(self.spec, expr, &|_, _| String::new()),
                |id| print::clause(self.spec, id, expr),
            );
            format!("/* {} */", words.replace("*/", "* /").replace("/*", "/ *"))
        })
    }

    /// Whether its SQL binds more tightly than `AND`, and yet has an operator.
    fn is_comparison(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Not, _))
            || matches!(self.spec.as_member(expr), Some((Member::Primitive(Primitive::Test(_)), _)))
    }

    fn inner(&self, expr: &Expr) -> Option<String> {
        let is_compound =
            self.is_comparison(expr) || matches!(expr.kind, ExprKind::And(_) | ExprKind::Or(_));
        self.sql(expr).map(|it| if is_compound { format!("({it})") } else { it })
    }

    fn column(&self, read: &Place, name: &str) -> String {
        match self.row {
            Some(row) if row.has_keys_of(read) => quoted(name),
            _ => {
                format!("(SELECT {} FROM {}{})", quoted(name), table(read), self.clause(read, None))
            }
        }
    }

    fn sql(&self, expr: &Expr) -> Option<String> {
        let own_key = self.row.and_then(|row| {
            row.keys().position(|key| key.same_as(expr)).map(|at| key_columns(row).remove(at))
        });
        if let Some((read, _)) = Place::read_by(expr).filter(|(it, _)| it.is_row()) {
            return Some(self.column(&read, &self.spec.variables[read.variable].name));
        }
        Some(match &expr.kind {
            ExprKind::Local(_) => own_key?,
            ExprKind::Param(_, index) => {
                match &self.spec.operations[self.operation?].params[*index].name {
                    name if name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') => {
                        format!(":{name}")
                    }
                    name => format!(":{}", quoted(name)),
                }
            }
            ExprKind::Literal(value) => print::value(self.spec, &World::default(), value),
            ExprKind::Constant(id) if expr.ty.is_opaque() => string(&self.spec.constants[*id].name),
            ExprKind::Constant(id) if expr.ty.is_number() => {
                format!(":{}", quoted(&self.spec.constants[*id].name))
            }
            ExprKind::Binary(BinaryOp::Add, left, right)
                if matches!(right.kind, ExprKind::Unary(UnaryOp::Negate, _)) =>
            {
                format!("{} - {}", self.inner(left)?, self.inner(right.children()[0])?)
            }
            ExprKind::Unary(UnaryOp::Not, inner) => format!("NOT {}", self.inner(inner)?),
            ExprKind::Unary(UnaryOp::Negate, inner) => format!("-({})", self.sql(inner)?),
            ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right)
                if left.ty.as_datatype().is_some() =>
            {
                let not = if *op == BinaryOp::Eq { "NOT " } else { "" };
                format!("{} IS {not}DISTINCT FROM {}", self.inner(left)?, self.inner(right)?)
            }
            ExprKind::Binary(op, left, right) => {
                format!("{} {} {}", self.inner(left)?, operator(*op)?, self.inner(right)?)
            }
            ExprKind::And(parts) => {
                parts.iter().map(|it| self.joined(it)).collect::<Option<Vec<_>>>()?.join(" AND ")
            }
            ExprKind::Or(parts) => {
                parts.iter().map(|it| self.joined(it)).collect::<Option<Vec<_>>>()?.join(" OR ")
            }
            _ => self.member(expr)?,
        })
    }

    fn joined(&self, expr: &Expr) -> Option<String> {
        if self.is_comparison(expr) { self.sql(expr) } else { self.inner(expr) }
    }

    /// An option is a column that may be null, and a record's fields are columns.
    fn member(&self, expr: &Expr) -> Option<String> {
        let (member, args) = self.spec.as_member(expr)?;
        let layout = &args
            .first()
            .filter(|_| !matches!(member, Member::Primitive(Primitive::Construct(_))))
            .unwrap_or(expr)
            .ty
            .as_datatype()?
            .layout;
        let has_fields = |at: usize| !layout.fields_of(at).is_empty();
        // Otherwise a column holds the constructor's name.
        let is_nullable = layout.constructors.len() == 2 && has_fields(0) != has_fields(1);
        let is_option = is_nullable && layout.fields.len() == 1;
        match (member, args) {
            (Member::Primitive(Primitive::Construct(_)), []) if is_option => Some("NULL".into()),
            (Member::Primitive(Primitive::Construct(_)) | Member::Read(_), [inner])
                if is_option =>
            {
                self.sql(inner)
            }
            (Member::Read(field), [record]) => {
                let row = match self.spec.as_member(record) {
                    Some((Member::Read(_), [option])) if holds_a_record(option) => option,
                    _ => record,
                };
                let (row, _) = Place::read_by(row)?;
                Some(self.column(&row, &field_column(self.spec, &row, &layout.fields[field].name)))
            }
            (Member::Primitive(Primitive::Test(at)), [inner]) if !is_nullable => {
                Some(format!("{} = {}", self.inner(inner)?, string(&layout.constructors[at])))
            }
            (Member::Primitive(Primitive::Test(at)), [inner]) => {
                let is_own_row =
                    Place::read_by(inner).zip(self.row).is_some_and(|((it, _), row)| {
                        it.has_keys_of(row) && is_whole_row(self.spec, &it)
                    });
                Some(match (is_own_row, has_fields(at)) {
                    (true, is_present) => is_present.to_string(),
                    (false, true) => format!("{} IS NOT NULL", self.inner(inner)?),
                    (false, false) => format!("{} IS NULL", self.inner(inner)?),
                })
            }
            _ => None,
        }
    }
}

/// A guarded `UPDATE` if the clause is the last to read anything and its one row is then written.
pub fn row_lock(spec: &Spec, id: OperationId, at: usize) -> Vec<String> {
    let clause = &spec.operations[id].preconditions[at];
    let Ok(test) = Test::of(spec, id, Precondition { is_locked: true, ..clause.clone() }) else {
        return Vec::new();
    };
    let scope = |row| RowScope { spec, operation: Some(id), row };
    let selects = test
        .locked
        .iter()
        .map(|(row, _)| row)
        .unique_by(|row| (table(row), scope(None).clause(row, None)));
    let selects = selects.map(|row| {
        format!("SELECT * FROM {}{} FOR UPDATE;", table(row), scope(None).clause(row, None))
    });
    let update = || {
        let ([(row, name)], None, transaction) =
            (&test.locked[..], clause.defines, Transaction::of(spec, id).ok()?)
        else {
            return None;
        };
        let after = transaction.steps.iter().skip_while(|step| step.span() != clause.span).skip(1);
        let is_own =
            |write: &RowWrite| write.row.variable == row.variable && write.row.has_keys_of(row);
        let Step::Write(write) = { after }.find(|it| it.touches_state())? else { return None };
        let is_plain = is_own(write)
            && !is_whole_row(spec, row)
            && [&write.when, &write.guard].iter().all(|it| it.as_bool() == Some(true));
        let in_place = write
            .own
            .locals()
            .into_iter()
            .chain([name.clone()])
            .map(|it| (it, row.expr.clone()))
            .collect_vec();
        let [value, guard] =
            [&write.value, &test.expr].map(|it| substitute(it, &[], &in_place).read_at(Time::Now));
        let (scope, column) = (scope(Some(row)), quoted(&spec.variables[row.variable].name));
        let (value, guard) = (
            scope.sql(&value).filter(|_| is_plain && write.value.variables().is_empty())?,
            scope.joined(&guard).or_else(|| scope.sql(&guard))?,
        );
        Some(format!(
            "UPDATE {} SET {column} = {value}{}; -- no row: refuse the call",
            table(row),
            scope.clause(row, Some(guard))
        ))
    };
    update().map_or_else(|| selects.collect(), |it| vec![it])
}

pub fn constraint(spec: &Spec, Constraint { row, when, rule }: &Constraint) -> Vec<String> {
    let scope = RowScope { spec, operation: None, row: Some(row) };
    let list = |columns: &[Expr], suffix: &str| {
        let column = |it: &Expr| scope.inner(it).unwrap_or_else(|| scope.text(it)) + suffix;
        columns.iter().map(column).collect_vec()
    };
    let partial = Some(scope.text(when)).filter(|it| it != "true");
    let alter = format!("ALTER TABLE {} ADD", table(row));
    let mut statements = vec![match rule {
        Rule::Check(condition) => format!("{alter} CHECK ({});", scope.text(condition)),
        Rule::Unique(columns) => {
            let has_nulls = columns.iter().any(|it| may_be_null(spec, it, when));
            let nulls = if has_nulls { " NULLS NOT DISTINCT" } else { "" };
            let columns =
                if columns.is_empty() { "(true)".into() } else { list(columns, "").join(", ") };
            format!(
                "CREATE UNIQUE INDEX ON {} ({columns}){nulls}{};",
                table(row),
                partial.map(|it| format!(" WHERE {it}")).unwrap_or_default()
            )
        }
        Rule::ForeignKey { target, .. } => {
            let (columns, keys) = (
                list(&target.keys().cloned().collect_vec(), "").join(", "),
                key_columns(target).join(", "),
            );
            let partial = partial.filter(|it| *it != format!("{columns} IS NOT NULL"));
            let nulls =
                partial.map(|it| format!(" -- null, or no row, unless {it}")).unwrap_or_default();
            format!(
                "{alter} FOREIGN KEY ({columns}) REFERENCES {} ({keys});{nulls}",
                parent_table(spec, target)
            )
        }
        Rule::Exclusion { columns, range, includes_end } => {
            let range = format!(
                "numrange({}, '[{}') WITH &&",
                list(range, "").join(", "),
                if *includes_end { ']' } else { ')' }
            );
            let parts = list(columns, " WITH =").into_iter().chain([range]).join(", ");
            format!(
                "{alter} EXCLUDE USING gist ({parts}){}; -- needs btree_gist",
                partial.map(|it| format!(" WHERE ({it})")).unwrap_or_default()
            )
        }
    }];
    if let Rule::Exclusion { range: [start, end], includes_end: false, .. } = rule {
        let is_filled = Expr::binary(BinaryOp::Lt, start.clone(), end.clone());
        let condition = scope.text(&Expr::any(vec![when.opposite(), is_filled]));
        statements
            .push(format!("{alter} CHECK ({condition}); -- an empty range would overlap nothing"));
    }
    statements
}

pub fn advisory_lock(spec: &Spec, model: &LockModel, hold: &Hold) -> String {
    let scope = RowScope { spec, operation: Some(hold.operation), row: None };
    let parts = [string(&model.names[hold.lock])]
        .into_iter()
        .chain(hold.key.parts.iter().map(|it| scope.text(it)))
        .join(", ");
    let shared = if hold.mode == Mode::Shared { "_shared" } else { "" };
    let each = if hold.key.each.is_some() { " -- for each key, in ascending order" } else { "" };
    format!("SELECT pg_advisory_xact_lock{shared}(hashtext(concat_ws(':', {parts})));{each}")
}
