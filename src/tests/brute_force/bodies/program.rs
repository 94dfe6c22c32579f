//! Generated programs: their trees, their text, and what they do. Nothing of `cec` is used here.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

pub const DATATYPES: &str = "
    datatype Key { A, B }
    datatype Row { Row(live: bool, owner: Key) }
    datatype Shape { Dot, One(x: Key), Two(x: Key, y: bool) }";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ty {
    Bool,
    Key,
    Row,
    Shape,
    Option(&'static Ty),
    /// From `Key`.
    Map(&'static Ty),
}

type Fields = Vec<(&'static str, Ty)>;

impl Ty {
    pub fn constructors(self) -> Vec<(&'static str, Fields)> {
        match self {
            Ty::Bool => vec![("false", vec![]), ("true", vec![])],
            Ty::Key => vec![("A", vec![]), ("B", vec![])],
            Ty::Row => vec![("Row", vec![("live", Ty::Bool), ("owner", Ty::Key)])],
            Ty::Shape => vec![
                ("Dot", vec![]),
                ("One", vec![("x", Ty::Key)]),
                ("Two", vec![("x", Ty::Key), ("y", Ty::Bool)]),
            ],
            Ty::Option(inner) => vec![("None", vec![]), ("Some", vec![("value", *inner)])],
            Ty::Map(entry) => vec![(MAP, vec![("A", *entry), ("B", *entry)])],
        }
    }

    pub fn values(self) -> Vec<Val> {
        let of_constructor = |(name, fields): (&'static str, Fields)| {
            let rows = fields.iter().map(|(_, ty)| ty.values()).multi_cartesian_product();
            let names = fields.iter().map(|(name, _)| *name);
            rows.map(|row| Val(name, names.clone().zip(row).collect())).collect_vec()
        };
        self.constructors().into_iter().flat_map(of_constructor).collect()
    }
}

/// The constructor of a map, which has a field for each key.
const MAP: &str = "map";

#[derive(Clone, PartialEq, Eq)]
pub struct Val(pub &'static str, pub Vec<(&'static str, Val)>);

pub type Env = BTreeMap<&'static str, Val>;

impl Val {
    fn of(truth: bool) -> Val {
        Val(if truth { "true" } else { "false" }, Vec::new())
    }

    fn field(&self, name: &str) -> Val {
        self.1.iter().find(|(field, _)| *field == name).expect("a guarded read").1.clone()
    }

    /// A field that the constructor lacks is left alone.
    fn store(&mut self, path: &[&str], new: Val) {
        let [first, rest @ ..] = path else { return *self = new };
        if let Some((_, part)) = self.1.iter_mut().find(|(field, _)| field == first) {
            part.store(rest, new);
        }
    }
}

#[derive(Clone)]
pub enum Term {
    Name(&'static str),
    Build(&'static str, Vec<(&'static str, Term)>),
    Entry(Box<Term>, Box<Term>),
    Field(Box<Term>, &'static str),
    With(Box<Term>, &'static str, Box<Term>),
    Is(Box<Term>, &'static str),
    Equal(Box<Term>, Box<Term>),
    If(Box<[Term; 3]>),
    Let(&'static str, Box<Term>, Box<Term>),
    Exists(&'static str, Ty, Box<Term>),
    Old(Box<Term>),
}

pub enum Statement {
    Assign(Vec<(Term, Term)>),
    If(Term, Vec<Statement>, Vec<Statement>),
    Forall(&'static str, Term, Vec<Statement>),
}

fn with(env: &Env, name: &'static str, value: Val) -> Env {
    env.clone().into_iter().chain([(name, value)]).collect()
}

impl Term {
    pub fn holds(&self, env: &Env, old: &Env) -> bool {
        self.value(env, old) == Val::of(true)
    }

    /// `old` has the state variables alone.
    fn value(&self, env: &Env, old: &Env) -> Val {
        let of = |term: &Term| term.value(env, old);
        match self {
            Term::Name(name) => env[name].clone(),
            Term::Build(name, fields) => {
                Val(name, fields.iter().map(|(f, it)| (*f, of(it))).collect())
            }
            Term::Entry(map, key) => of(map).field(of(key).0),
            Term::Field(record, name) => of(record).field(name),
            Term::With(record, name, new) => {
                let mut record = of(record);
                record.store(&[name], of(new));
                record
            }
            Term::Is(value, name) => Val::of(of(value).0 == *name),
            Term::Equal(left, right) => Val::of(of(left) == of(right)),
            Term::If(parts) => of(&parts[if parts[0].holds(env, old) { 1 } else { 2 }]),
            Term::Let(name, value, body) => body.value(&with(env, name, of(value)), old),
            Term::Exists(name, ty, body) => {
                Val::of(ty.values().into_iter().any(|it| body.holds(&with(env, name, it), old)))
            }
            Term::Old(inner) => {
                inner.value(&env.clone().into_iter().chain(old.clone()).collect(), old)
            }
        }
    }

    /// The variable that a target names, and the keys and fields from there.
    fn path(&self, env: &Env, old: &Env) -> Vec<&'static str> {
        match self {
            Term::Entry(map, key) => [map.path(env, old), vec![key.value(env, old).0]].concat(),
            Term::Field(record, name) => [record.path(env, old), vec![name]].concat(),
            Term::Name(name) => vec![name],
            _ => unreachable!("no other target is generated"),
        }
    }
}

type Writes = Vec<(Vec<&'static str>, Val)>;

pub fn run(statements: &[Statement], env: &mut Env, old: &Env) {
    for statement in statements {
        if let Statement::If(test, then, otherwise) = statement {
            run(if test.holds(env, old) { then } else { otherwise }, env, old);
            continue;
        }
        for (path, value) in statement.writes(env, old) {
            env.entry(path[0]).or_insert(value.clone()).store(&path[1..], value);
        }
    }
}

impl Statement {
    /// All that it writes if nothing in it sees the rest.
    fn writes(&self, env: &Env, old: &Env) -> Writes {
        let all = |block: &[Statement], env: &Env| -> Writes {
            block.iter().flat_map(|it| it.writes(env, old)).collect()
        };
        match self {
            Statement::Assign(pairs) => {
                pairs.iter().map(|(to, from)| (to.path(env, old), from.value(env, old))).collect()
            }
            Statement::If(test, then, otherwise) => {
                all(if test.holds(env, old) { then } else { otherwise }, env)
            }
            Statement::Forall(name, guard, block) => {
                let choices = Ty::Key.values().into_iter().map(|key| with(env, name, key));
                let chosen = choices.filter(|env| guard.holds(env, old)).collect_vec();
                let each = block.iter().cartesian_product(&chosen);
                each.flat_map(|(statement, env)| statement.writes(env, old)).collect()
            }
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Bool => write!(out, "bool"),
            Ty::Key => write!(out, "Key"),
            Ty::Row => write!(out, "Row"),
            Ty::Shape => write!(out, "Shape"),
            Ty::Option(inner) => write!(out, "(Option {inner})"),
            Ty::Map(entry) => write!(out, "Table Key ({entry})"),
        }
    }
}

impl Val {
    pub fn term(&self) -> Term {
        Term::Build(self.0, self.1.iter().map(|(name, it)| (*name, it.term())).collect())
    }
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Term::Name(name) => write!(out, "{name}"),
            // Only options of rows are generated, and `None` alone does not say so.
            Term::Build("None", _) => write!(out, "(None : Option Row)"),
            Term::Build(name, fields) if fields.is_empty() => write!(out, "{name}"),
            Term::Build(MAP, entries) => {
                write!(
                    out,
                    "(lambda z: Key :: if z is A then {} else {})",
                    entries[0].1, entries[1].1
                )
            }
            Term::Build(name, fields) => {
                write!(out, "{name}({})", fields.iter().map(|it| &it.1).join(", "))
            }
            Term::Entry(map, key) => write!(out, "{map}[{key}]"),
            Term::Field(record, name) => write!(out, "{record}->{name}"),
            Term::With(record, name, new) => write!(out, "{record}->({name} := {new})"),
            Term::Is(value, name) => write!(out, "({value} is {name})"),
            Term::Equal(left, right) => write!(out, "({left} == {right})"),
            Term::If(parts) => write!(out, "(if {} then {} else {})", parts[0], parts[1], parts[2]),
            Term::Let(name, value, body) => write!(out, "(var {name} := {value}; {body})"),
            Term::Exists(name, ty, body) => write!(out, "(exists {name}: {ty} :: {body})"),
            Term::Old(inner) => write!(out, "old({inner})"),
        }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let block = |statements: &[Statement]| format!("{{ {} }}", statements.iter().join(" "));
        match self {
            Statement::Assign(pairs) => {
                let (targets, values) =
                    (pairs.iter().map(|it| &it.0), pairs.iter().map(|it| &it.1));
                write!(out, "{} := {};", targets.format(", "), values.format(", "))
            }
            Statement::If(test, then, otherwise) => {
                write!(out, "if ({test}) {} else {}", block(then), block(otherwise))
            }
            Statement::Forall(name, guard, body) => {
                write!(out, "forall {name}: Key | {guard} {}", block(body))
            }
        }
    }
}
