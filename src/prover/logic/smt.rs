//! Terms as SMT-LIB. Every name is escaped here, and nowhere else.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use num_rational::BigRational;
use num_traits::Signed;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Head, Sort, Store, Symbol, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Each quantifier is an unknown Boolean; lemmas say what is known of it.
    Ground,
    Quantified,
    /// The elements of opaque sorts are the integers from 0.
    Finite,
}

/// What the solver sees as an uninterpreted function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Declared {
    Symbol(Symbol),
    Select(Sort, u32),
    /// A term that the solver cannot look into, as a function of its loose variables.
    Opaque(Term),
}

/// Writes scripts that build on one another: each name is declared in the first that needs it.
pub struct Writer {
    mode: Mode,
    sorts: IndexSet<Sort, FxBuildHasher>,
    names: FxHashMap<Declared, String>,
    taken: FxHashSet<String>,
    elements: Vec<(Sort, String)>,
    declarations: String,
    next_shared: usize,
}

/// Only letters, digits and a few marks pass, so no name can be a keyword's or break out of a symbol.
fn escape(name: &str) -> String {
    let mut escaped = String::from("$");
    for character in name.chars() {
        if character.is_ascii_alphanumeric() || "_.@!/".contains(character) {
            escaped.push(character);
        } else {
            let _ = write!(escaped, "%{:x}%", character as u32);
        }
    }
    escaped
}

fn write_number(out: &mut String, value: &BigRational, sort: Sort) {
    let magnitude = value.numer().magnitude();
    out.push_str(if value.is_negative() { "(- " } else { "" });
    let _ = match sort {
        Sort::INT => write!(out, "{magnitude}"),
        _ => write!(out, "(/ {magnitude}.0 {}.0)", value.denom()),
    };
    out.push_str(if value.is_negative() { ")" } else { "" });
}

impl Writer {
    pub fn new(mode: Mode) -> Writer {
        let (sorts, names, taken, elements, declarations) = Default::default();
        Writer { mode, sorts, names, taken, elements, declarations, next_shared: 0 }
    }

    /// The declarations that are still missing, and an assertion of all the terms.
    pub fn script(&mut self, store: &mut Store, assertions: &[Term]) -> String {
        let mut body = String::from("(assert ");
        self.scope(store, assertions, 0, &mut body);
        body.push_str(")\n");
        std::mem::take(&mut self.declarations) + &body
    }

    /// What the scripts so far call `symbol`.
    pub fn name(&self, symbol: Symbol) -> Option<&str> {
        self.names.get(&Declared::Symbol(symbol)).map(String::as_str)
    }

    fn sort(&mut self, store: &Store, sort: Sort) -> String {
        match sort {
            Sort::BOOL => "Bool".into(),
            Sort::REAL => "Real".into(),
            Sort::INT => "Int".into(),
            _ if self.mode == Mode::Finite => "Int".into(),
            _ => {
                let (index, is_new) = self.sorts.insert_full(sort);
                let name = format!("{}~{index}", escape(&store.type_of(sort).to_string()));
                if is_new {
                    let _ = writeln!(self.declarations, "(declare-sort {name} 0)");
                }
                name
            }
        }
    }

    /// Writes the application of `declared`, up to its arguments.
    fn start(
        &mut self,
        store: &Store,
        declared: Declared,
        params: &[Sort],
        result: Sort,
        out: &mut String,
    ) {
        if !self.names.contains_key(&declared) {
            let mut name = match declared {
                Declared::Symbol(symbol) => escape(&store.symbol(symbol).name),
                Declared::Select(..) => format!("select!{}", self.names.len()),
                Declared::Opaque(_) => format!("term!{}", self.names.len()),
            };
            while !self.taken.insert(name.clone()) {
                name.push('~');
            }
            let params: Vec<String> = params.iter().map(|&sort| self.sort(store, sort)).collect();
            let sort = self.sort(store, result);
            let _ =
                writeln!(self.declarations, "(declare-fun {name} ({}) {sort})", params.join(" "));
            if let Declared::Opaque(term) = declared
                && let Head::Element(_) = store.head(term)
            {
                for (_, other) in self.elements.iter().filter(|(sort, _)| *sort == result) {
                    let _ = writeln!(self.declarations, "(assert (distinct {name} {other}))");
                }
                self.elements.push((result, name.clone()));
            }
            self.names.insert(declared, name);
        }
        out.push_str(if params.is_empty() { "" } else { "(" });
        out.push_str(&self.names[&declared]);
    }

    /// Writes the conjunction of `roots`, under `depth` binders, with a `let` for each shared part.
    fn scope(&mut self, store: &mut Store, roots: &[Term], depth: u32, out: &mut String) {
        fn count(store: &Store, term: Term, uses: &mut IndexMap<Term, u32, FxBuildHasher>) {
            if let Some(known) = uses.get_mut(&term) {
                *known += 1;
                return;
            }
            let args = store.args(term);
            if !store.head(term).binds() && store.head(term) != Head::Map {
                args.iter().for_each(|&arg| count(store, arg, uses));
            }
            if !args.is_empty() {
                uses.insert(term, 1);
            }
        }
        let mut uses = IndexMap::default();
        roots.iter().for_each(|&root| count(store, root, &mut uses));
        let mut shared = FxHashMap::default();
        for (term, _) in uses.into_iter().filter(|(_, uses)| *uses > 1) {
            let id = self.next_shared;
            self.next_shared += 1;
            let _ = write!(out, "(let ((t{id} ");
            self.term(store, term, depth, &shared, out);
            out.push_str(")) ");
            shared.insert(term, id);
        }
        out.push_str(if roots.len() == 1 { "" } else { "(and true" });
        for &root in roots {
            out.push_str(if roots.len() == 1 { "" } else { " " });
            self.term(store, root, depth, &shared, out);
        }
        out.push_str(&")".repeat(shared.len() + usize::from(roots.len() != 1)));
    }

    fn term(
        &mut self,
        store: &mut Store,
        term: Term,
        depth: u32,
        shared: &FxHashMap<Term, usize>,
        out: &mut String,
    ) {
        if let Some(id) = shared.get(&term) {
            let _ = write!(out, "t{id}");
            return;
        }
        let (head, sort, args) = (store.head(term), store.sort(term), store.args(term));
        let operator = match head {
            Head::Bool(value) => return out.push_str(if value { "true" } else { "false" }),
            Head::Number(id) => return write_number(out, store.value_of(id), sort),
            Head::Element(index) if self.mode == Mode::Finite => {
                return write!(out, "{index}").unwrap_or_default();
            }
            Head::Bound(index) => return write!(out, "x{}", depth - 1 - index).unwrap_or_default(),
            Head::OverTypes { .. } => return self.term(store, args[0], depth, shared, out),
            Head::Exists(_) if self.mode == Mode::Ground => {
                let universal = store.not(term);
                out.push_str("(not ");
                self.opaque(store, universal, depth, out);
                return out.push(')');
            }
            Head::Forall(_) | Head::Exists(_) if self.mode != Mode::Ground => {
                return self.quantifier(store, term, depth, out);
            }
            Head::Forall(_)
            | Head::Exists(_)
            | Head::Sum(_)
            | Head::Lambda(_)
            | Head::Map
            | Head::Element(_)
            | Head::Free(_) => {
                return self.opaque(store, term, depth, out);
            }
            Head::Apply(_) | Head::Select(_) => {
                let params: Vec<Sort> = args.iter().map(|&arg| store.sort(arg)).collect();
                match head {
                    Head::Select(leaf) => {
                        self.start(store, Declared::Select(params[0], leaf), &params, sort, out)
                    }
                    Head::Apply(symbol) => {
                        self.start(store, Declared::Symbol(symbol), &params, sort, out)
                    }
                    _ => {}
                }
                ""
            }
            Head::Scale(factor) => {
                out.push_str("(* ");
                write_number(out, store.value_of(factor), sort);
                ""
            }
            Head::Not => "(not",
            Head::And => "(and",
            Head::Or => "(or",
            Head::Ite => "(ite",
            Head::Eq => "(=",
            Head::Distinct => "(distinct",
            Head::Le => "(<=",
            Head::Add => "(+",
            Head::Mul => "(*",
            Head::Div => "(div",
            Head::Mod => "(mod",
            Head::RealDiv => "(/",
            Head::ToInt => "(to_int",
            Head::ToReal => "(to_real",
        };
        out.push_str(operator);
        for &arg in args.iter() {
            out.push(' ');
            self.term(store, arg, depth, shared, out);
        }
        out.push_str(if args.is_empty() { "" } else { ")" });
    }

    fn quantifier(&mut self, store: &mut Store, term: Term, mut depth: u32, out: &mut String) {
        let universal = matches!(store.head(term), Head::Forall(_));
        out.push_str(if universal { "(forall (" } else { "(exists (" });
        let mut body = term;
        while let (Head::Forall(sort), true) | (Head::Exists(sort), false) =
            (store.head(body), universal)
        {
            let sort = self.sort(store, sort);
            let _ = write!(out, "(x{depth} {sort})");
            (body, depth) = (store.arg(body, 0), depth + 1);
        }
        out.push_str(") ");
        self.scope(store, &[body], depth, out);
        out.push(')');
    }

    fn opaque(&mut self, store: &Store, term: Term, depth: u32, out: &mut String) {
        let loose = loose_variables(store, term);
        let params: Vec<Sort> = loose.iter().map(|&(_, sort)| sort).collect();
        self.start(store, Declared::Opaque(term), &params, store.sort(term), out);
        for (index, _) in &loose {
            let _ = write!(out, " x{}", depth - 1 - index);
        }
        out.push_str(if loose.is_empty() { "" } else { ")" });
    }
}

fn loose_variables(store: &Store, term: Term) -> IndexSet<(u32, Sort), FxBuildHasher> {
    let (mut found, mut seen, mut stack) =
        (IndexSet::default(), FxHashSet::default(), vec![(term, 0)]);
    while let Some((term, depth)) = stack.pop() {
        if store.depth(term) > depth && seen.insert((term, depth)) {
            let head = store.head(term);
            if let Head::Bound(index) = head {
                found.insert((index - depth, store.sort(term)));
            }
            let args = store.args(term);
            stack.extend(
                args.iter()
                    .enumerate()
                    .map(|(at, &arg)| (arg, depth + u32::from(at == 0 && head.binds()))),
            );
        }
    }
    found
}
