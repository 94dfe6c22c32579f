//! Random specs over polymorphic maps, with quantifiers over types.
//!
//! They keep to the shape that `oracle::all_types` needs, which its `scope.rs` states.

use std::fmt;
use std::iter::repeat_n;

use fastrand::Rng;
use itertools::Itertools;

use crate::tests::brute_force::draft::{Draft, Line, Procedure};

#[derive(Clone, Copy, PartialEq)]
enum Leaf {
    Ground(&'static str),
    Variable(&'static str),
}

const A: Leaf = Leaf::Variable("a");
const B: Leaf = Leaf::Variable("b");
const BOOL: Leaf = Leaf::Ground("bool");
const INT: Leaf = Leaf::Ground("int");
const ITEM: Leaf = Leaf::Ground("Item");

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Bare(Leaf),
    Ref(Leaf),
    Link(Leaf, Leaf),
}
use Sort::{Bare, Link, Ref};

#[derive(Clone, Copy, PartialEq)]
enum Variable {
    Flag,
    Set(&'static str),
    /// What each reference leads to: a heap, or a record whose fields the references name.
    Heap,
    Dirty,
    Linked,
    Related,
}

/// A term, with its type.
type Term = (String, Sort);

struct Generator {
    rng: Rng,
    variables: Vec<Variable>,
    /// The types that references without a type variable lead to.
    targets: Vec<Leaf>,
    /// Whether each quantifier binds one value, which the prover treats in a way of its own.
    binds_one_value: bool,
    /// Whether a `Ref a` may be a member of a set, which leaves most checks undecided.
    collects_references: bool,
    is_in_invariant: bool,
    constants: Vec<Term>,
    params: Vec<Term>,
    bound: Vec<Term>,
    /// What the invariant says of one value, `x`, without comparing it.
    rules: Vec<(Sort, String)>,
    draft: Draft,
}

impl fmt::Display for Leaf {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Leaf::Ground(name) | Leaf::Variable(name)) = self;
        out.write_str(name)
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Bare(leaf) => write!(out, "{leaf}"),
            Ref(leaf) => write!(out, "Ref {leaf}"),
            Link(from, to) => write!(out, "Link {from} {to}"),
        }
    }
}

impl Sort {
    fn variables(self) -> impl Iterator<Item = Leaf> {
        let leaves = match self {
            Bare(leaf) | Ref(leaf) => [leaf, leaf],
            Link(from, to) => [from, to],
        };
        leaves.into_iter().filter(|leaf| matches!(leaf, Leaf::Variable(_)))
    }

    /// Whether the oracle can follow its values where those of any type may stand.
    fn is_plain(self) -> bool {
        matches!(self, Bare(_)) || self.variables().next().is_none()
    }

    fn compares_with(self, other: Sort) -> bool {
        match (self, other) {
            _ if self == other => true,
            (Bare(Leaf::Variable(_)), rest) | (rest, Bare(Leaf::Variable(_))) => rest.is_plain(),
            (Ref(Leaf::Variable(_)), Ref(_)) | (Ref(_), Ref(Leaf::Variable(_))) => true,
            _ => false,
        }
    }
}

impl Variable {
    fn name_and_type(self) -> (&'static str, &'static str) {
        match self {
            Variable::Flag => ("flag", "bool"),
            Variable::Set(name) => (name, "<a>[a]bool"),
            Variable::Heap => ("heap", "<a>[Ref a]a"),
            Variable::Dirty => ("dirty", "<a>[Ref a]bool"),
            Variable::Linked => ("linked", "<a, b>[Link a b]bool"),
            Variable::Related => ("related", "<a, b>[a, b]bool"),
        }
    }

    /// The types of bound variables that say something about it.
    fn binders(self, target: Leaf) -> Vec<Vec<Sort>> {
        let lists: &[&[Sort]] = match self {
            Variable::Flag | Variable::Set(_) => &[
                &[Bare(A)],
                &[Bare(A)],
                &[Bare(target)],
                &[Bare(target)],
                &[Ref(A)],
                &[Bare(A), Bare(A)],
                &[Bare(A), Bare(B)],
            ],
            Variable::Heap | Variable::Dirty => &[
                &[Ref(A)],
                &[Ref(A)],
                &[Ref(A)],
                &[Ref(target)],
                &[Ref(A), Bare(A)],
                &[Ref(A), Ref(A)],
                &[Ref(A), Ref(B)],
            ],
            Variable::Linked => &[
                &[Link(A, A)],
                &[Link(A, A)],
                &[Link(A, B)],
                &[Link(A, B)],
                &[Link(A, target)],
                &[Link(A, B), Bare(A)],
            ],
            Variable::Related => &[&[Bare(A)], &[Bare(A), Bare(A)], &[Bare(A), Bare(B)]],
        };
        lists.iter().map(|list| list.to_vec()).collect()
    }
}

pub fn polymorphic(seed: u64) -> Draft {
    use Variable::{Dirty, Flag, Heap, Linked, Related, Set};
    let mut rng = Rng::with_seed(seed);
    // With their weights. Maps over two types cost the oracle the most.
    let states: [(&[Variable], usize); 9] = [
        (&[Set("live")], 2),
        (&[Set("live"), Set("marked")], 2),
        (&[Set("live"), Heap], 8),
        (&[Set("live"), Heap, Dirty], 2),
        (&[Heap, Dirty], 3),
        (&[Set("live"), Dirty], 1),
        (&[Linked], 4),
        (&[Linked, Set("live")], 1),
        (&[Related], 1),
    ];
    let states = states.iter().flat_map(|&(state, weight)| repeat_n(state, weight)).collect_vec();
    let mut variables = states[rng.usize(..states.len())].to_vec();
    variables.extend((rng.u32(..100) < 30).then_some(Flag));
    let targets = vec![ITEM, [ITEM, BOOL, INT][rng.usize(..3)]];
    let (constants, params, bound, rules, draft) = Default::default();
    let binds_one_value = rng.u32(..100) < 70;
    let collects_references = rng.u32(..100) < 12;
    let mut generator = Generator {
        rng,
        variables,
        targets,
        binds_one_value,
        collects_references,
        is_in_invariant: true,
        constants,
        params,
        bound,
        rules,
        draft,
    };
    generator.declarations();
    for _ in 0..generator.pick(&[1, 1, 2]) {
        let conjunct = generator.formula(85);
        generator.draft.invariant.push(Line::optional(conjunct));
    }
    generator.is_in_invariant = false;
    for number in 0..generator.rng.usize(1..=2) {
        generator.operation(format!("op{number}"));
    }
    generator.draft
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// The invariant mostly affirms and the operations mostly deny, so that the two often clash.
    fn denies(&mut self) -> bool {
        self.chance(if self.is_in_invariant { 15 } else { 75 })
    }

    fn target(&mut self) -> Leaf {
        self.pick(&self.targets.clone())
    }

    fn declarations(&mut self) {
        let is_closed = self.variables.contains(&Variable::Heap) && self.chance(25);
        let Draft { declarations, variables, equalities, unused, .. } = &mut self.draft;
        declarations.push("type Item; type Ref a; type Link a b;".into());
        declarations.push("function has<a>(set: <b>[b]bool, x: a): bool { set[x] }".into());
        for (name, ty) in self.variables.iter().map(|variable| variable.name_and_type()) {
            variables.push(format!("var {name}: {ty};"));
            let equality = format!("@equals {ty} @as @this == @other;");
            equalities
                .extend((ty != "bool" && !equalities.contains(&equality)).then_some(equality));
        }
        let mut spare = vec!["Item", "real", "[Item]bool", "Link int bool", "Link Item Item"];
        if is_closed {
            for (name, &target) in ["first", "second"].into_iter().zip(&self.targets) {
                declarations.push(format!("const unique {name}: Ref {target};"));
                self.constants.push((name.into(), Ref(target)));
            }
            declarations.push("axiom (forall <a> f: Ref a :: f == first || f == second);".into());
        } else {
            spare.extend(["Ref Item", "Ref Item", "Ref int", "Ref bool", "Ref (Ref Item)"]);
        }
        unused.extend(spare.iter().enumerate().map(|(at, ty)| format!("const spare{at}: {ty};")));
    }

    fn param(&mut self, sort: Sort) -> String {
        let known = self.params.iter().chain(&self.constants).filter(|(_, it)| *it == sort);
        let known = known.map(|(name, _)| name.clone()).collect_vec();
        if !known.is_empty() && self.chance(70) {
            return self.pick(&known);
        }
        let name = format!("p{}", self.params.len());
        self.params.push((name.clone(), sort));
        name
    }

    /// Each of `names`, and what those that are references lead to.
    fn terms(&self, names: &[Term]) -> Vec<Term> {
        let followed = names.iter().filter_map(|(name, sort)| match sort {
            Ref(target) if self.variables.contains(&Variable::Heap) => {
                Some((format!("heap[{name}]"), Bare(*target)))
            }
            _ => None,
        });
        followed.chain(names.iter().cloned()).collect()
    }

    /// Every simple statement about the bound variables, or about the parameters if there is none.
    fn atoms(&self) -> Vec<String> {
        let free = self.terms(&[&self.params[..], &self.constants].concat());
        let own = if self.bound.is_empty() { free.clone() } else { self.terms(&self.bound) };
        let others = if self.bound.is_empty() { &[][..] } else { &free };
        let mut atoms = Vec::new();
        for (at, (term, sort)) in own.iter().enumerate() {
            for variable in &self.variables {
                match (variable, sort) {
                    (Variable::Set(set), Bare(_)) => {
                        atoms.extend([format!("{set}[{term}]"), format!("has({set}, {term})")]);
                        atoms.push(format!("{set}[{term}]"));
                    }
                    (Variable::Set(set), Ref(_)) if sort.is_plain() || self.collects_references => {
                        atoms.push(format!("{set}[{term}]"))
                    }
                    (Variable::Dirty, Ref(_)) => atoms.extend(vec![format!("dirty[{term}]"); 2]),
                    (Variable::Linked, Link(..)) => {
                        atoms.extend(vec![format!("linked[{term}]"); 3])
                    }
                    (Variable::Related, _) if sort.is_plain() => {
                        let partners = own.iter().chain(others).filter(|(_, it)| it.is_plain());
                        atoms.extend(partners.map(|(it, _)| format!("related[{term}, {it}]")));
                    }
                    _ => {}
                }
            }
            let partners = own[..at].iter().chain(others).filter(|(_, it)| sort.compares_with(*it));
            atoms.extend(partners.map(|(other, _)| format!("({term} == {other})")));
        }
        if atoms.is_empty() {
            let has_flag = self.variables.contains(&Variable::Flag);
            atoms.push(if has_flag { "flag" } else { "true" }.into());
        }
        atoms
    }

    /// A statement of one to three atoms.
    fn condition(&mut self) -> String {
        let (atoms, count) = (self.atoms(), self.pick(&[1, 1, 1, 1, 1, 2, 2, 3]));
        let join = self.pick(&[" || ", " || ", " && "]);
        let literal = |_| {
            let sign = if self.denies() { "!" } else { "" };
            format!("{sign}{}", self.pick(&atoms))
        };
        format!("({})", (0..count).map(literal).join(join))
    }

    fn quantified(
        &mut self,
        binder: &str,
        sorts: &[Sort],
        body: impl FnOnce(&mut Generator) -> String,
    ) -> String {
        self.bound = ["x", "y"].into_iter().map(String::from).zip(sorts.iter().copied()).collect();
        let body = body(self);
        let types = sorts.iter().flat_map(|sort| sort.variables()).map(|it| it.to_string());
        let types = types.unique().join(", ");
        let types = if types.is_empty() { types } else { format!("<{types}> ") };
        let bound = self.bound.drain(..).map(|(name, sort)| format!("{name}: {sort}")).join(", ");
        format!("({binder} {types}{bound} :: {body})")
    }

    /// One quantifier, which is a `forall` so many times in a hundred.
    fn formula(&mut self, universal: u32) -> String {
        let (mut variable, target) = (self.pick(&self.variables.clone()), self.target());
        if self.is_in_invariant && self.variables.contains(&Variable::Heap) && self.chance(50) {
            variable = Variable::Heap;
        }
        let mut binders = variable.binders(target);
        binders.retain(|sorts| sorts.len() == 1 || !self.binds_one_value);
        if matches!(variable, Variable::Flag | Variable::Set(_)) && !self.collects_references {
            binders.retain(|sorts| *sorts != [Ref(A)]);
        }
        let sorts = self.pick(&binders);
        let binder = if self.chance(universal) { "forall" } else { "exists" };
        let formula = self.quantified(binder, &sorts, |this| {
            let body = this.condition();
            if let [sort] = sorts[..]
                && this.is_in_invariant
                && !body.contains("==")
            {
                this.rules.push((sort, body.clone()));
            }
            body
        });
        let is_guarded = self.variables.contains(&Variable::Flag) && self.chance(25);
        if is_guarded { format!("(flag ==> {formula})") } else { formula }
    }

    /// That a rule of the invariant fails at some other instance of its type.
    fn exception(&mut self) -> String {
        let ((sort, body), target) = (self.pick(&self.rules.clone()), self.target());
        let sort = match sort {
            Bare(_) => Bare(self.pick(&[A, target])),
            Ref(_) => Ref(self.pick(&[A, target])),
            Link(..) => self.pick(&[Link(A, B), Link(A, B), Link(A, A), Link(target, A)]),
        };
        self.quantified("exists", &[sort], |_| format!("!{body}"))
    }

    fn operation(&mut self, name: String) {
        let variable =
            if self.chance(40) { self.variables[0] } else { self.pick(&self.variables.clone()) };
        let modifies = Line::needed(format!("modifies {}", variable.name_and_type().0));
        let mut clauses =
            vec![modifies, Line::needed(format!("ensures {}", self.effect(variable)))];
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            let condition = match self.rng.u32(..10) {
                0..=1 => self.condition(),
                2..=4 if !self.rules.is_empty() => self.exception(),
                _ => self.formula(55),
            };
            clauses.push(Line::optional(format!("requires {condition}")));
        }
        let params = self.params.drain(..).map(|(name, sort)| format!("{name}: {sort}")).collect();
        self.draft.operations.push(Procedure { name, params, clauses });
    }

    /// Defines the new value of a variable: at one key, or at all.
    fn effect(&mut self, variable: Variable) -> String {
        let (name, target, other) = (variable.name_and_type().0, self.target(), self.target());
        let (every, one) = match variable {
            Variable::Flag if self.chance(70) => return "flag".into(),
            Variable::Flag => return format!("flag == old({})", self.formula(50)),
            Variable::Heap => {
                let (key, value) = (self.param(Ref(target)), self.param(Bare(target)));
                return format!("heap == old(heap)[{key} := {value}]");
            }
            Variable::Set(_) => (vec![Bare(A)], vec![self.pick(&[Bare, Bare, Ref])(target)]),
            Variable::Dirty => (vec![Ref(A)], vec![Ref(target)]),
            Variable::Linked => (vec![Link(A, B)], vec![Link(target, other)]),
            Variable::Related => (vec![Bare(A), Bare(B)], vec![Bare(target), Bare(other)]),
        };
        if self.chance(25) {
            let keys = ["x", "y"][..every.len()].join(", ");
            let body =
                |this: &mut Generator| format!("{name}[{keys}] == old({})", this.condition());
            return self.quantified("forall", &every, body);
        }
        let keys = one.into_iter().map(|sort| self.param(sort)).join(", ");
        format!("{name} == old({name})[{keys} := {}]", !self.denies())
    }
}
