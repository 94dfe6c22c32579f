//! Typed expressions and values, written as a user would write them.

use std::collections::BTreeSet;

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

use super::{
    BinaryOp, Binder, Expr, ExprKind, FunctionId, Local, MapValue, Member, OperationId, Primitive,
    Side, Spec, Time, Type, TypeVar, UnaryOp, Value, World,
};
use crate::spec::{Definition, KEYWORDS, rewrite};

/// Text that parses back to `expr`, with no more parentheses than that takes.
pub fn expr(spec: &Spec, expr: &Expr, param_name: &dyn Fn(Side, usize) -> String) -> String {
    Printer { spec, param_name, renamed: Vec::new() }.at(Level::Clause, expr)
}

/// An expression over the parameters of one operation, which go by their names.
pub fn clause(spec: &Spec, operation: OperationId, clause: &Expr) -> String {
    let params = &spec.operations[operation].params;
    let name = |_, index: usize| match params.get(index) {
        Some(param) => param.name.clone(),
        None => format!("@{}", index + 1),
    };
    expr(spec, clause, &name)
}

/// `Client1`, `1/3`, `{Client1: 1, else: 0}`. A map of default values alone is `{}`.
pub fn value(spec: &Spec, world: &World, value: &Value) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Real(value) => decimal(value).unwrap_or_else(|| value.to_string()),
        Value::Element(ty, index) => element(spec, world, ty, *index),
        Value::Map(entries) => map(spec, world, entries),
        Value::Data(data) if data.fields.is_empty() => data.constructor_name().to_owned(),
        Value::Data(data) => {
            let mut fields = data.fields.iter().map(|field| self::value(spec, world, field));
            format!("{}({})", data.constructor_name(), fields.join(", "))
        }
    }
}

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// A bare quantifier.
    Clause,
    /// `if`, which takes all that follows it.
    Choice,
    Iff,
    Implies,
    Logic,
    Relation,
    Sum,
    Product,
    Prefix,
    Atom,
}

struct Printer<'a> {
    spec: &'a Spec,
    param_name: &'a dyn Fn(Side, usize) -> String,
    /// The bound variables in scope whose own name would capture another.
    renamed: Vec<(Local, String)>,
}

impl Printer<'_> {
    fn at(&mut self, needed: Level, expr: &Expr) -> String {
        let (level, text) = self.bare(expr);
        if level < needed { format!("({text})") } else { text }
    }

    fn list(&mut self, needed: Level, parts: &[Expr], separator: &str) -> String {
        parts.iter().map(|part| self.at(needed, part)).join(separator)
    }

    fn bare(&mut self, expr: &Expr) -> (Level, String) {
        match &expr.kind {
            ExprKind::Literal(value) => self.literal(value),
            ExprKind::Variable(_, Time::Old) => {
                (Level::Atom, format!("old({})", escaped(&self.name(expr))))
            }
            ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Variable(..)
            | ExprKind::Param(..) => (Level::Atom, escaped(&self.name(expr))),
            ExprKind::Call { function, args, .. } => self.application(*function, args, expr),
            ExprKind::Select { map, keys, .. } => {
                let text = self.access(map, keys, None);
                (Level::Atom, if keys_fix_types(&map.ty) { text } else { ascribed(&text, expr) })
            }
            ExprKind::Update { map, keys, value, .. } => {
                (Level::Atom, self.access(map, keys, Some(value)))
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::And(parts) => self.chain(parts, " && ", true),
            ExprKind::Or(parts) => self.chain(parts, " || ", false),
            ExprKind::If(condition, then, otherwise) => {
                let (condition, then) = (self.at(Level::Iff, condition), self.at(Level::Iff, then));
                let otherwise = self.at(Level::Choice, otherwise);
                (Level::Choice, format!("if {condition} then {then} else {otherwise}"))
            }
            ExprKind::Bind { binder, type_params, locals, body } => {
                self.binder(*binder, type_params, locals, body)
            }
        }
    }

    /// Empty unless `expr` is just a name.
    fn name(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Local(local) => {
                let renamed = self.renamed.iter().rev().find(|(bound, _)| bound == local);
                renamed.map_or(&local.name, |(_, name)| name).clone()
            }
            ExprKind::Constant(id) => self.spec.constants[*id].name.clone(),
            ExprKind::Variable(id, _) => self.spec.variables[*id].name.clone(),
            ExprKind::Param(side, index) => (self.param_name)(*side, *index),
            _ => String::new(),
        }
    }

    fn literal(&self, literal: &Value) -> (Level, String) {
        if let Value::Real(real) = literal
            && decimal(real).is_none()
        {
            return (Level::Product, format!("{}.0 / {}.0", real.numer(), real.denom()));
        }
        let text = value(self.spec, &World::default(), literal);
        (if text.starts_with('-') { Level::Prefix } else { Level::Atom }, text)
    }

    /// A call, in the notation that its function has.
    fn application(&mut self, id: FunctionId, args: &[Expr], whole: &Expr) -> (Level, String) {
        let function = &self.spec.functions[id];
        let name = escaped(&function.name);
        let text = match (function.member, args) {
            (Some(Member::Primitive(Primitive::Test(_))), [value]) => {
                return (Level::Relation, format!("{} is {name}", self.at(Level::Atom, value)));
            }
            (Some(Member::Read(_) | Member::Primitive(Primitive::Stored(_))), [value]) => {
                format!("{}->{name}", self.at(Level::Atom, value))
            }
            (Some(Member::Update(_)), [value, new]) => {
                let new = self.at(Level::Choice, new);
                format!("{}->({name} := {new})", self.at(Level::Atom, value))
            }
            _ if function.state.is_empty() => self.call(id, args, whole),
            _ => return self.call_over_state(id, args, whole),
        };
        (Level::Atom, text)
    }

    /// The state is no argument in the text. Where something else stands for it, the body is shown.
    fn call_over_state(&mut self, id: FunctionId, args: &[Expr], whole: &Expr) -> (Level, String) {
        let function = &self.spec.functions[id];
        let (declared, state) = args.split_at(function.declared_params().len());
        let is_state_at = |time| {
            let mut pairs = state.iter().zip(&function.state);
            pairs.all(|(arg, &variable)| arg.same_as(&self.spec.variable(variable, time)))
        };
        let reads_new = |part: &Expr| matches!(part.kind, ExprKind::Variable(_, Time::Now));
        if is_state_at(Time::Now) {
            return (Level::Atom, self.call(id, declared, whole));
        } else if is_state_at(Time::Old) && !whole.contains(&reads_new) {
            let declared = declared.iter().map(|arg| arg.read_at(Time::Now)).collect_vec();
            return (Level::Atom, format!("old({})", self.call(id, &declared, whole)));
        }
        match rewrite::unfold(self.spec, whole) {
            Some(body) => self.bare(&body),
            None => (Level::Atom, self.call(id, args, whole)),
        }
    }

    fn call(&mut self, id: FunctionId, args: &[Expr], whole: &Expr) -> String {
        let function = &self.spec.functions[id];
        let text = match (&function.definition, escaped(&function.name)) {
            (Definition::Primitive(_), name) if args.is_empty() => name,
            (_, name) => format!("{name}({})", self.list(Level::Choice, args, ", ")),
        };
        let follows_from_args = |var: &TypeVar| {
            let is_it = |ty: &Type| matches!(ty, Type::Var(found) if found == var);
            function.declared_params().iter().any(|param| param.ty.contains(&is_it))
        };
        if function.type_params.iter().all(follows_from_args) {
            text
        } else {
            ascribed(&text, whole)
        }
    }

    fn access(&mut self, map: &Expr, keys: &[Expr], value: Option<&Expr>) -> String {
        let map = match &map.kind {
            // These keys fix what the inner ones leave open, as in `records[id][field]`.
            ExprKind::Select { map, keys, .. } => self.access(map, keys, None),
            _ => self.at(Level::Atom, map),
        };
        let keys = self.list(Level::Choice, keys, ", ");
        match value {
            Some(value) => format!("{map}[{keys} := {}]", self.at(Level::Choice, value)),
            None => format!("{map}[{keys}]"),
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> (Level, String) {
        match op {
            UnaryOp::Not => (Level::Prefix, format!("!{}", self.at(Level::Prefix, operand))),
            UnaryOp::Negate => (Level::Prefix, format!("-{}", self.at(Level::Atom, operand))),
            UnaryOp::ToInt => (Level::Atom, format!("int({})", self.at(Level::Choice, operand))),
            UnaryOp::ToReal => (Level::Atom, format!("real({})", self.at(Level::Choice, operand))),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> (Level, String) {
        use Level::{Iff, Implies, Logic, Prefix, Product, Relation, Sum};
        const RELATION: [Level; 3] = [Relation, Sum, Sum];
        const SUM: [Level; 3] = [Sum, Sum, Product];
        const PRODUCT: [Level; 3] = [Product, Product, Prefix];
        let (symbol, [level, on_left, on_right]) = match op {
            BinaryOp::Iff => ("<==>", [Iff, Iff, Implies]),
            BinaryOp::Implies => ("==>", [Implies, Logic, Implies]),
            BinaryOp::Eq => ("==", RELATION),
            BinaryOp::Ne => ("!=", RELATION),
            BinaryOp::Lt => ("<", RELATION),
            BinaryOp::Le => ("<=", RELATION),
            BinaryOp::Gt => (">", RELATION),
            BinaryOp::Ge => (">=", RELATION),
            BinaryOp::Add => ("+", SUM),
            BinaryOp::Sub => ("-", SUM),
            BinaryOp::Mul => ("*", PRODUCT),
            BinaryOp::Div => ("div", PRODUCT),
            BinaryOp::Mod => ("mod", PRODUCT),
            BinaryOp::RealDiv => ("/", PRODUCT),
        };
        let mut operand = |needed, operand: &Expr| match &operand.kind {
            // `/` converts its operands by itself.
            ExprKind::Unary(UnaryOp::ToReal, int) if op == BinaryOp::RealDiv => {
                self.at(needed, int)
            }
            _ => self.at(needed, operand),
        };
        (level, format!("{} {symbol} {}", operand(on_left, left), operand(on_right, right)))
    }

    fn chain(&mut self, parts: &[Expr], separator: &str, if_empty: bool) -> (Level, String) {
        match parts {
            [] => (Level::Atom, if_empty.to_string()),
            [only] => self.bare(only),
            _ => (Level::Logic, self.list(Level::Relation, parts, separator)),
        }
    }

    fn binder(
        &mut self,
        binder: Binder,
        type_params: &[TypeVar],
        locals: &[Local],
        body: &Expr,
    ) -> (Level, String) {
        let outer = self.renamed.len();
        let mut taken = self.free_names(locals, body);
        let mut bindings = Vec::new();
        for local in locals {
            let mut name = local.name.clone();
            while !taken.insert(name.clone()) {
                name.push('\'');
            }
            bindings.push(format!("{}: {}", escaped(&name), local.ty));
            if name != local.name {
                self.renamed.push((local.clone(), name));
            }
        }
        let body = self.at(Level::Choice, body);
        self.renamed.truncate(outer);
        let types = match type_params {
            [] => String::new(),
            _ => format!("<{}> ", type_params.iter().map(|param| &param.name).join(", ")),
        };
        let rest = format!("{types}{} :: {body}", bindings.join(", "));
        match binder {
            Binder::Forall => (Level::Clause, format!("forall {rest}")),
            Binder::Exists => (Level::Clause, format!("exists {rest}")),
            Binder::Lambda => (Level::Atom, format!("(lambda {rest})")),
        }
    }

    /// The names in `body` that stand for something from outside the binder of `locals`.
    fn free_names(&self, locals: &[Local], body: &Expr) -> BTreeSet<String> {
        let mut bound = locals.iter().collect_vec();
        let mut names = BTreeSet::new();
        body.walk(&mut |part| match &part.kind {
            ExprKind::Bind { locals, .. } => bound.extend(locals),
            ExprKind::Local(local) if bound.contains(&local) => {}
            _ => drop(names.insert(self.name(part))),
        });
        names
    }
}

fn ascribed(text: &str, expr: &Expr) -> String {
    format!("({text} : {})", expr.ty)
}

/// Whether each type parameter of a map occurs in its keys.
fn keys_fix_types(ty: &Type) -> bool {
    let Some(map) = ty.as_map() else { return true };
    let params = (0..map.params).map(|_| Type::Var(TypeVar::new("a"))).collect_vec();
    let (keys, _) = map.open(&params);
    params.iter().all(|param| keys.iter().any(|key| key.contains(&|part| part == param)))
}

/// A keyword is a name only after a backslash.
pub fn escaped(name: &str) -> String {
    if KEYWORDS.contains(&name) { format!("\\{name}") } else { name.to_owned() }
}

/// `None` if the digits never end.
fn decimal(real: &BigRational) -> Option<String> {
    // A denominator of twos and fives has fewer of either than it has bits.
    let places = real.denom().bits() as usize;
    let scaled = real.numer().abs() * num_traits::pow(BigInt::from(10), places);
    if !(&scaled % real.denom()).is_zero() {
        return None;
    }
    let digits = (scaled / real.denom()).to_string();
    let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let sign = if real.is_negative() { "-" } else { "" };
    Some(format!("{sign}{whole}.{:0<1}", fraction.trim_end_matches('0')))
}

fn element(spec: &Spec, world: &World, ty: &Type, index: u32) -> String {
    let mut named_before = BTreeSet::new();
    for (constant, value) in spec.constants.iter().zip(&world.constants) {
        match value {
            Value::Element(of, at) if constant.unique && of == ty && *at <= index => {
                if *at == index {
                    return constant.name.clone();
                }
                named_before.insert(at);
            }
            _ => {}
        }
    }
    let text = ty.to_string();
    let mut stem = text.split(|c| " ()[]<>,".contains(c)).filter(|word| !word.is_empty()).join("_");
    if stem.ends_with(|c: char| c.is_ascii_digit()) {
        stem.push('_');
    }
    let number_in = |name: &str| {
        let number: u64 = name.strip_prefix(&stem)?.parse().ok()?;
        (number > 0 && name == format!("{stem}{number}")).then_some(number)
    };
    let taken = spec.constants.iter().filter_map(|constant| number_in(&constant.name)).sorted();
    let unnamed = u64::from(index) + 1 - named_before.len() as u64;
    format!("{stem}{}", taken.fold(unnamed, |number, taken| number + u64::from(taken <= number)))
}

/// The tables of a polymorphic map are merged; `<T>` marks what would otherwise be ambiguous.
fn map(spec: &Spec, world: &World, map: &MapValue) -> String {
    let show = |part: &Value| value(spec, world, part);
    let marked = |text: String, types: &[Type]| format!("{text}<{}>", types.iter().join(", "));
    let uses = map.tables.values().flat_map(|table| table.entries.keys()).counts();
    let mut parts = Vec::new();
    for (types, table) in &map.tables {
        for (keys, entry) in table.entries.iter().filter(|(_, entry)| **entry != table.otherwise) {
            let key = match keys.as_slice() {
                [key] => show(key),
                _ => format!("({})", keys.iter().map(show).join(", ")),
            };
            let key = if uses[keys] > 1 { marked(key, types) } else { key };
            parts.push(format!("{key}: {}", show(entry)));
        }
    }
    if let Ok(otherwise) = map.tables.values().map(|table| &table.otherwise).all_equal_value() {
        parts.push(format!("else: {}", show(otherwise)));
    } else {
        for (types, table) in &map.tables {
            parts.push(format!("{}: {}", marked("else".into(), types), show(&table.otherwise)));
        }
    }
    format!("{{{}}}", parts.join(", "))
}
