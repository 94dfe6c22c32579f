//! Random specs that are finite, and small enough to decide by enumeration.
//!
//! An axiom lists the values of each type. The invariant keeps integers in `0..=2`, and the
//! preconditions keep integer parameters in `0..=1`. An effect either moves an integer at most one
//! beyond those that it reads, or bounds it outright, so two effects in a row stay in `-2..=4`.

mod coordination;
mod design;
mod effects;
mod terms;

use fastrand::Rng;
use itertools::Itertools;

pub use coordination::{locked, restricted};
pub use design::{design, indirect};

use crate::tests::brute_force::draft::{Draft, Line, Procedure};

/// The most valid states that a spec may have, over all the values of its constants.
const MAX_STATES: usize = 54;
const MAX_ARGUMENT_LISTS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Bool,
    Int,
    /// One of the spec's enumerated types.
    Enum(usize),
}

impl Sort {
    fn name(self) -> String {
        match self {
            Sort::Bool => "bool".into(),
            Sort::Int => "int".into(),
            Sort::Enum(at) => format!("T{at}"),
        }
    }
}

/// How the entries of something are written.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `m[a, b]`, or just `m` if it has no keys.
    Flat,
    /// `m[a][b]`
    Nested,
    /// `f(a, b)`
    Call,
    /// The fields `f0` and `f1` of a closed record, each a Boolean or a `T0`.
    Record,
}

/// Something that an expression can read.
#[derive(Clone)]
struct Name {
    text: String,
    keys: Vec<Sort>,
    sort: Sort,
    style: Style,
}

impl Name {
    fn scalar(text: String, sort: Sort) -> Name {
        Name { text, keys: Vec::new(), sort, style: Style::Flat }
    }

    fn ty(&self) -> String {
        if self.style == Style::Record {
            return "<a>[Field0 a]a".into();
        }
        self.at("", &self.keys.iter().map(|key| key.name()).collect_vec()) + &self.sort.name()
    }

    /// `whole` at the given keys.
    fn at(&self, whole: &str, keys: &[String]) -> String {
        match self.style {
            _ if keys.is_empty() => whole.into(),
            Style::Nested => format!("{whole}[{}]", keys.join("][")),
            Style::Call => format!("{whole}({})", keys.join(", ")),
            Style::Flat | Style::Record => format!("{whole}[{}]", keys.join(", ")),
        }
    }

    /// `whole` with `value` at the given keys.
    fn with(&self, whole: &str, keys: &[String], value: &str) -> String {
        match (self.style, keys) {
            (_, []) => value.into(),
            (Style::Nested, [outer, inner]) => {
                format!("{whole}[{outer} := {whole}[{outer}][{inner} := {value}]]")
            }
            _ => format!("{whole}[{} := {value}]", keys.join(", ")),
        }
    }
}

struct Generator {
    rng: Rng,
    /// Of each enumerated type.
    sizes: Vec<usize>,
    constants: Vec<Name>,
    variables: Vec<Name>,
    /// Parameters, then bound variables.
    locals: Vec<Name>,
    /// The parameters that lie in `0..=1`.
    steps: Vec<String>,
    reads_old: bool,
    names_used: usize,
    /// How many times as many states there may still be.
    room: usize,
    max_argument_lists: usize,
    /// The declared parameters of each operation so far.
    signatures: Vec<Vec<Name>>,
    draft: Draft,
}

/// Any spec of this kind, most likely a faulty one.
pub fn finite(seed: u64) -> Draft {
    let mut generator = Generator::new(seed, MAX_STATES, MAX_ARGUMENT_LISTS);
    generator.types();
    generator.constants();
    for _ in 0..generator.rng.usize(1..=3) {
        generator.variable();
    }
    for _ in 0..generator.pick(&[0, 0, 1, 1, 2]) {
        let conjunct = generator.conjunct();
        generator.draft.invariant.push(Line::optional(conjunct));
    }
    for _ in 0..generator.pick(&[1, 2, 2, 2, 3]) {
        generator.operation();
    }
    generator.draft
}

impl Generator {
    fn new(seed: u64, max_states: usize, max_argument_lists: usize) -> Generator {
        let unused = [
            "type Spare0;",
            "const spare1: T0;",
            "const spare2: real;",
            "const spare3: <a>[a]bool;",
            "function spare4(x0: T0): int;",
            "type Spare5 a; const unique spare6: Spare5 T0;",
        ];
        Generator {
            rng: Rng::with_seed(seed),
            sizes: Vec::new(),
            constants: Vec::new(),
            variables: Vec::new(),
            locals: Vec::new(),
            steps: Vec::new(),
            reads_old: false,
            names_used: 0,
            room: max_states,
            max_argument_lists,
            signatures: Vec::new(),
            draft: Draft { unused: unused.map(String::from).into(), ..Draft::default() },
        }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names_used += 1;
        format!("{stem}{}", self.names_used)
    }

    fn declare(&mut self, text: String) {
        self.draft.declarations.push(text);
    }

    fn any_enum(&mut self) -> Sort {
        Sort::Enum(if self.chance(70) { 0 } else { self.sizes.len() - 1 })
    }

    fn any_sort(&mut self) -> Sort {
        let listed = self.any_enum();
        self.pick(&[Sort::Bool, Sort::Bool, Sort::Int, Sort::Int, listed])
    }

    /// How many valid values it has.
    fn count(&self, name: &Name) -> usize {
        let size = |sort: &Sort| match sort {
            Sort::Bool => 2,
            Sort::Int => 3,
            Sort::Enum(at) => self.sizes[*at],
        };
        match name.style {
            Style::Record => 2 * self.sizes[0],
            _ => size(&name.sort).pow(name.keys.iter().map(size).product::<usize>() as u32),
        }
    }

    fn types(&mut self) {
        let sizes = self.pick(&[vec![2], vec![2], vec![2, 2], vec![2, 3], vec![3], vec![2, 1]]);
        self.declare_types(sizes);
    }

    fn declare_types(&mut self, sizes: Vec<usize>) {
        self.sizes = sizes;
        for (at, size) in self.sizes.clone().into_iter().enumerate() {
            let members = (0..size).map(|member| format!("e{at}x{member}")).collect_vec();
            let cases = members.iter().map(|member| format!("x0 == {member}")).join(" || ");
            self.declare(format!("type T{at};"));
            self.declare(format!("const unique {}: T{at};", members.join(", ")));
            self.declare(format!("axiom (forall x0: T{at} :: {cases});"));
        }
        self.declare("function max0(x0: int, x1: int): int { if x0 > x1 then x0 else x1 }".into());
        self.declare("function same0<a>(x0: a, x1: a): bool { x0 == x1 }".into());
    }

    fn constants(&mut self) {
        if !self.chance(35) {
            return;
        }
        let (sort, text) = (self.any_sort(), self.fresh("c"));
        let mut name = Name::scalar(text.clone(), sort);
        if sort == Sort::Bool && self.chance(60) {
            (name.keys, name.style) = (vec![Sort::Enum(0)], Style::Call);
            self.declare(format!("function {text}(x0: T0): bool;"));
            self.declare(format!("axiom (exists x0: T0 :: {text}(x0));"));
        } else {
            self.declare(format!("const {text}: {};", sort.name()));
        }
        if sort == Sort::Int {
            let (low, high) = self.pick(&[(1, 2), (1, 2), (0, 2), (0, 1), (2, 2), (2, 1)]);
            self.declare(format!("axiom {low} <= {text} && {text} <= {high};"));
        }
        self.room /= self.count(&name);
        self.constants.push(name);
    }

    fn variable(&mut self) {
        let mut name = Name::scalar(self.fresh("v"), self.any_sort());
        match self.rng.u32(..20) {
            0..=6 => {}
            7..=14 => name.keys = vec![self.any_enum()],
            15..=17 => {
                (name.keys, name.sort) = (vec![self.any_enum(), self.any_enum()], Sort::Bool);
                name.style = self.pick(&[Style::Flat, Style::Nested]);
            }
            _ => (name.style, name.sort) = (Style::Record, Sort::Bool),
        }
        let records =
            self.variables.iter().chain([&name]).filter(|v| v.style == Style::Record).count();
        if self.count(&name) > self.room.min(16) || records > 1 {
            (name.keys, name.style) = (Vec::new(), Style::Flat);
        }
        if self.count(&name) > self.room {
            return;
        }
        self.declare_variable(name);
    }

    fn declare_variable(&mut self, name: Name) {
        self.room /= self.count(&name);
        if name.style == Style::Record {
            self.declare("type Field0 a;".into());
            self.declare("const unique f0: Field0 bool; const unique f1: Field0 T0;".into());
            self.declare("axiom (forall <a> x0: Field0 a :: x0 == f0 || x0 == f1);".into());
        }
        self.draft.variables.push(format!("var {}: {};", name.text, name.ty()));
        let compared = self.variables.iter().any(|other| other.ty() == name.ty());
        if !compared && (name.style == Style::Record || !name.keys.is_empty()) {
            let equality = self.equality(&name);
            self.draft.equalities.push(format!("@equals {} @as {equality};", name.ty()));
        }
        if name.sort == Sort::Int {
            let bounds = self.bounds(&name, 0, 2);
            self.draft.invariant.push(Line::needed(bounds));
        }
        self.variables.push(name);
    }

    fn bounds(&mut self, name: &Name, low: i32, high: i32) -> String {
        self.over("forall", &name.keys, |_, keys| {
            let entry = name.at(&name.text, keys);
            format!("({low} <= {entry} && {entry} <= {high})")
        })
    }

    fn equality(&mut self, name: &Name) -> String {
        let compare = |op: &str, keys: &[String]| {
            format!("({} {op} {})", name.at("@this", keys), name.at("@other", keys))
        };
        let some_keys = match name.style {
            Style::Record => vec!["f0".into()],
            _ => name.keys.iter().map(|&key| self.member(key)).collect_vec(),
        };
        match self.rng.u32(..20) {
            0 => "true".into(),
            1 | 2 => compare("==", &some_keys),
            3 if name.style != Style::Record => {
                let op = match name.sort {
                    Sort::Bool => "==>",
                    Sort::Int => "<=",
                    Sort::Enum(_) => "!=",
                };
                self.over("forall", &name.keys, |_, keys| compare(op, keys))
            }
            4 if name.style != Style::Record => {
                self.over("exists", &name.keys, |_, k| compare("==", k))
            }
            5..=11 => self.over("forall", &name.keys, |_, keys| compare("==", keys)),
            _ => compare("==", &[]),
        }
    }

    /// Mostly a rule for all keys, sometimes behind a function.
    fn conjunct(&mut self) -> String {
        let key = self.any_enum();
        let keys = if self.chance(60) { vec![key] } else { Vec::new() };
        let rule = self.over("forall", &keys, |this, _| {
            format!("({} ==> {})", this.fact(), this.condition(1))
        });
        if self.chance(70) {
            return rule;
        }
        // The function's parameters take the names of the variables.
        let function = self.fresh("rule");
        let params = self.variables.iter().map(|v| format!("{}: {}", v.text, v.ty())).join(", ");
        self.declare(format!("function {function}({params}): bool {{ {rule} }}"));
        format!("{function}({})", self.variables.iter().map(|v| &v.text).join(", "))
    }

    fn operation(&mut self) {
        let mut clauses = Vec::new();
        let params = self.parameters(&mut clauses);
        let mut modified = vec![self.pick(&self.variables.clone())];
        let second = self.pick(&self.variables.clone());
        if second.text != modified[0].text && self.chance(40) {
            modified.push(second);
        }
        let names = modified.iter().map(|name| &name.text).join(", ");
        clauses.insert(0, Line::needed(format!("modifies {names}")));
        self.maybe_let(&modified[0], &mut clauses);
        for _ in 0..self.pick(&[0, 0, 1, 1, 1, 2]) {
            let origin = if self.chance(15) { "{:origin} " } else { "" };
            let condition = if self.chance(55) { self.fact() } else { self.condition(2) };
            clauses.push(Line::optional(format!("requires {origin}{condition}")));
        }
        for variable in &modified {
            self.effect(variable, &mut clauses);
        }
        if self.chance(8) {
            clauses.push(Line::optional(format!("ensures {}", self.condition(1))));
        }
        self.finish_operation(params, clauses);
    }

    fn maybe_let(&mut self, variable: &Name, clauses: &mut Vec<Line>) {
        if self.chance(15) {
            let (sort, text) = (variable.sort, self.fresh("seen"));
            let read = self.read(variable, sort);
            clauses.push(Line::needed(format!("let {text} = {read}")));
            self.locals.push(Name::scalar(text, sort));
        }
    }

    fn finish_operation(&mut self, params: Vec<String>, clauses: Vec<Line>) {
        self.locals.truncate(params.len());
        self.signatures.push(std::mem::take(&mut self.locals));
        self.steps.clear();
        let name = self.fresh("op");
        self.draft.operations.push(Procedure { name, params, clauses });
    }

    fn parameters(&mut self, clauses: &mut Vec<Line>) -> Vec<String> {
        let (mut params, mut lists) = (Vec::new(), 1);
        for _ in 0..self.pick(&[0, 1, 1, 2, 2, 2, 3]) {
            let sort = if self.chance(55) { self.any_enum() } else { self.any_sort() };
            let mut name = Name::scalar(self.fresh("p"), sort);
            if sort == Sort::Bool && self.chance(25) {
                name.keys = vec![Sort::Enum(0)];
            }
            lists *= if sort == Sort::Int { 2 } else { self.count(&name) };
            if lists > self.max_argument_lists {
                break;
            }
            let text = &name.text;
            let marked = params.iter().any(|param: &String| param.starts_with('{'));
            let attribute = match sort {
                Sort::Enum(_) if !marked && self.chance(15) => {
                    self.pick(&["{:fresh} ", "{:replica} "])
                }
                _ => "",
            };
            if sort == Sort::Int {
                clauses.push(Line::needed(format!("requires 0 <= {text} && {text} <= 1")));
                self.steps.push(text.clone());
            }
            params.push(format!("{attribute}{text}: {}", name.ty()));
            self.locals.push(name);
        }
        params
    }
}
