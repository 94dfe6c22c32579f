//! A spec's expressions as SQL over the tables of one race.

use itertools::Itertools;

use super::tables::{Sql, Tables, Unsayable, levels, type_of};
use super::{operator, string};
use crate::spec::effect::Place;
use crate::spec::eval::Env;
use crate::spec::history::{Call, Entry};
use crate::spec::rewrite::{Aliasing, inline, instantiate, simplified};
use crate::spec::{
    BinaryOp, Binder, Definition, Expr, ExprKind, FunctionId, Local, Primitive, Time, Type,
    UnaryOp, VariableId,
};

#[derive(Clone)]
pub struct Translator<'a> {
    pub tables: &'a Tables<'a>,
    pub call: Option<&'a Call>,
    /// The SQL for each variable in scope.
    pub locals: Vec<(Local, String)>,
    /// The rows that the call has written and a read of the old state must not see, and those that
    /// a read of the new state must not, each with the value that it sees in their place.
    pub hidden: [Vec<Entry>; 2],
}

/// A value that an earlier statement has kept for the rest of its transaction.
pub fn kept(name: &str, ty: &Type) -> Sql {
    Ok(format!("current_setting('cec.{name}')::{}", type_of(ty)?))
}

impl<'a> Translator<'a> {
    pub fn new(tables: &'a Tables<'a>, call: Option<&'a Call>) -> Translator<'a> {
        Translator { tables, call, locals: Vec::new(), hidden: Default::default() }
    }

    pub fn whole(&self, expr: &Expr) -> Sql {
        let spec = self.tables.spec;
        self.sql(&simplified(spec, &inline(spec, expr, &|_| true), Aliasing::Possible))
    }

    fn all(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<String>, Unsayable> {
        exprs.into_iter().map(|it| self.sql(it)).collect()
    }

    /// What a read at `time` sees of the row at `keys`, whose stored value is `stored`.
    pub fn as_seen(
        &self,
        variable: VariableId,
        keys: &[String],
        time: Time,
        stored: String,
    ) -> Sql {
        let hidden = self.hidden[usize::from(time == Time::Now)]
            .iter()
            .filter(|it| it.cell.variable == variable);
        { hidden }.try_fold(stored, |rest, Entry { cell, value }| {
            let own = self.tables.literals(cell.path.iter().flat_map(|(_, keys)| keys))?;
            Ok(format!(
                "CASE WHEN {} THEN {} ELSE {rest} END",
                same_keys(keys, &own),
                self.tables.literal(value)?
            ))
        })
    }

    /// The same scope with these variables, and the `FROM` list that they range over.
    pub fn ranging_over(&self, locals: &[Local]) -> Result<(Translator<'a>, String), Unsayable> {
        let (mut inner, mut sources) = (self.clone(), Vec::new());
        for local in locals {
            let values = self
                .tables
                .evaluator
                .elements(&local.ty)
                .ok_or(Unsayable("a quantifier over numbers, or over too many values"))?;
            let alias = format!("q{}", inner.locals.len());
            sources.push(format!(
                "unnest(ARRAY[{}]) AS {alias}",
                self.tables.literals(&values)?.join(", ")
            ));
            inner.locals.push((local.clone(), alias));
        }
        Ok((inner, sources.join(", ")))
    }

    fn value(&self, expr: &Expr) -> Sql {
        let env =
            Env { arguments: [self.call.map_or(&[][..], |it| &it.arguments); 2], ..Env::default() };
        self.tables.literal(
            &self
                .tables
                .evaluator
                .value(expr, env)
                .map_err(|_| Unsayable("a value that is not known"))?,
        )
    }

    fn sql(&self, expr: &Expr) -> Sql {
        if let Some((row, time)) = Place::read_by(expr).filter(|(it, _)| it.is_row()) {
            levels(&self.tables.spec.variables[row.variable].ty)?;
            let keys: Vec<_> = row.keys().map(|it| self.sql(it)).try_collect()?;
            let (alias, table) = (format!("r{}", depth(expr)), self.tables.name(row.variable));
            let stored = format!(
                "(SELECT v FROM {table} {alias}{})",
                at_keys(&alias, &keys).map(|it| format!(" WHERE {it}")).unwrap_or_default()
            );
            return self.as_seen(row.variable, &keys, time, stored);
        }
        Ok(match &expr.kind {
            ExprKind::Local(local) => self
                .locals
                .iter()
                .rfind(|(it, _)| it == local)
                .ok_or(Unsayable("a free variable"))?
                .1
                .clone(),
            ExprKind::Param(_, index) if self.is_read(*index) => {
                kept(&format!("let{index}"), &expr.ty)?
            }
            ExprKind::Literal(_) | ExprKind::Constant(_) | ExprKind::Param(..) => {
                self.value(expr)?
            }
            ExprKind::Unary(UnaryOp::Not, inner) => format!("(NOT {})", self.sql(inner)?),
            ExprKind::Unary(UnaryOp::Negate, inner) => format!("(- {})", self.sql(inner)?),
            ExprKind::Unary(UnaryOp::ToInt, inner) => format!("floor({})", self.sql(inner)?),
            ExprKind::Unary(UnaryOp::ToReal, inner) => format!("{}::numeric", self.sql(inner)?),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right)?,
            ExprKind::And(parts) => format!("({})", self.all(parts)?.join(" AND ")),
            ExprKind::Or(parts) => format!("({})", self.all(parts)?.join(" OR ")),
            ExprKind::If(test, then, otherwise) => format!(
                "CASE WHEN {} THEN {} ELSE {} END",
                self.sql(test)?,
                self.sql(then)?,
                self.sql(otherwise)?
            ),
            ExprKind::Bind {
                binder: binder @ (Binder::Forall | Binder::Exists),
                type_params,
                locals,
                body,
            } if type_params.is_empty() => {
                let ((inner, sources), not) = (
                    self.ranging_over(locals)?,
                    if *binder == Binder::Forall { "NOT " } else { "" },
                );
                format!("({not}EXISTS (SELECT FROM {sources} WHERE {not}{}))", inner.sql(body)?)
            }
            ExprKind::Call { function, type_args, args } => {
                self.call(expr, *function, type_args, args)?
            }
            ExprKind::Select { .. } => {
                let (mut keys, mut root) = (Vec::new(), expr);
                while let ExprKind::Select { map, keys: own, .. } = &root.kind {
                    keys.extend(own);
                    root = map;
                }
                self.by_cases(expr, &keys)?
            }
            _ => return Err(Unsayable("a whole map as a value")),
        })
    }

    fn is_read(&self, index: usize) -> bool {
        self.call.is_some_and(|call| {
            index >= self.tables.spec.operations[call.operation].declared_params().len()
        })
    }

    fn binary(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Sql {
        if left.ty.as_map().is_some() {
            let (keys, [left, right]) = entries([left, right])?;
            let binder = if op == BinaryOp::Eq { Binder::Forall } else { Binder::Exists };
            return self.whole(&Expr::quantified(binder, keys, Expr::binary(op, left, right)));
        }
        let (left, right) = (self.sql(left)?, self.sql(right)?);
        let remainder = || format!("mod(mod({left}, {right}) + abs({right}), abs({right}))");
        Ok(match (operator(op), op) {
            (Some(symbol), _) => format!("({left} {symbol} {right})"),
            (_, BinaryOp::Implies) => format!("(NOT {left} OR {right})"),
            (_, BinaryOp::Mod) => remainder(),
            _ => format!("div({left} - {}, {right})", remainder()),
        })
    }

    fn call(&self, whole: &Expr, id: FunctionId, types: &[Type], args: &[Expr]) -> Sql {
        let function = &self.tables.spec.functions[id];
        let layout = |value: &Expr| {
            value
                .ty
                .as_datatype()
                .map(|it| it.layout.clone())
                .ok_or(Unsayable("a value of no known type"))
        };
        Ok(match (&function.definition, args) {
            (Definition::Primitive(Primitive::Construct(at)), _) => {
                let parts =
                    [string(&layout(whole)?.constructors[*at])].into_iter().chain(self.all(args)?);
                format!("jsonb_build_array({})", { parts }.join(", "))
            }
            (Definition::Primitive(Primitive::Test(at)), [value]) => format!(
                "({} ->> 0 = {})",
                self.sql(value)?,
                string(&layout(value)?.constructors[*at])
            ),
            (Definition::Primitive(Primitive::Stored(field)), [value]) => {
                let layout = layout(value)?;
                let at = 1 + field - layout.fields_of(layout.fields[*field].constructor).start;
                format!("({} ->> {at})::{}", self.sql(value)?, type_of(&whole.ty)?)
            }
            (Definition::Sum, [map]) => {
                let (keys, [entry]) = entries([map])?;
                let (inner, sources) = self.ranging_over(&keys)?;
                format!("(SELECT sum({}) FROM {sources})", inner.whole(&entry)?)
            }
            (Definition::Open, _) => self.by_cases(whole, &args.iter().collect_vec())?,
            (Definition::Body(_), _) => self.whole(
                &instantiate(function, types, args)
                    .ok_or(Unsayable("a function without a body"))?,
            )?,
            _ => return Err(Unsayable("a recursive function")),
        })
    }

    /// An expression that only its `inputs` can change, as a table of cases.
    fn by_cases(&self, expr: &Expr, inputs: &[&Expr]) -> Sql {
        if inputs.is_empty() {
            return self.value(expr);
        }
        let keys: Vec<_> = inputs.iter().map(|it| self.sql(it)).try_collect()?;
        let cases = self
            .tables
            .tuples(&inputs.iter().map(|it| it.ty.clone()).collect_vec())?
            .into_iter()
            .map(|values| {
                let closed = expr.replace(&mut |part| {
                    let at = inputs.iter().position(|input| *input == part)?;
                    Some(Expr::literal(values[at].clone(), part.ty.clone()))
                });
                Ok(format!(
                    "WHEN {} THEN {}",
                    same_keys(&keys, &self.tables.literals(&values)?),
                    self.value(&closed)?
                ))
            });
        Ok(format!("CASE {} END", cases.collect::<Result<Vec<_>, Unsayable>>()?.join(" ")))
    }
}

/// The entry of each map at the same new keys.
fn entries<const N: usize>(maps: [&Expr; N]) -> Result<(Vec<Local>, [Expr; N]), Unsayable> {
    let (levels, _) = levels(&maps[0].ty)?;
    let keys = levels
        .iter()
        .take(1)
        .copied()
        .flatten()
        .map(|ty| Local::new("key", ty.clone(), maps[0].span))
        .collect_vec();
    let entry = |map: &Expr| {
        map.select(Vec::new(), keys.iter().map(Local::expr).collect()).unwrap_or(map.clone())
    };
    let entries = maps.map(entry);
    Ok((keys, entries))
}

/// Greater than that of any part, so that nested queries get different aliases.
fn depth(expr: &Expr) -> usize {
    expr.children().into_iter().map(depth).max().map_or(0, |it| it + 1)
}

fn same_keys(left: &[String], right: &[String]) -> String {
    if left.is_empty() {
        "true".into()
    } else {
        left.iter().zip(right).map(|(a, b)| format!("{a} = {b}")).join(" AND ")
    }
}

/// That the row `alias` has these keys; `None` for a table of one row.
pub fn at_keys(alias: &str, keys: &[String]) -> Option<String> {
    let columns = (1..=keys.len()).map(|at| format!("{alias}.k{at}")).collect_vec();
    (!keys.is_empty()).then(|| same_keys(&columns, keys))
}
