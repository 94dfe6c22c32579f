//! Random finite specs, each with a meaning in plain Rust that owes nothing to the rest of `cec`.

use fastrand::Rng;
use itertools::Itertools;

/// `x` and `y`, or with objects `x[A]`, `y` and `x[B]`. Each lies in `0..=2`.
pub type Point = [i32; 3];

#[derive(Clone, Copy, PartialEq)]
enum Term {
    X,
    Y,
    /// The parameter, which is 0 or 1.
    N,
    Number(i32),
}

#[derive(Clone, Copy)]
pub struct Test(Term, &'static str, Term);

#[derive(Clone, Copy)]
enum Change {
    Set(Term),
    Rotate,
    SetIf(Test, Term),
    /// Any value above the term: two outcomes, one or none.
    Above(Term),
}

pub struct Operation {
    pub takes_object: bool,
    requires: Vec<Test>,
    target: Term,
    change: Change,
    is_pointwise: bool,
}

pub struct Machine {
    pub has_objects: bool,
    pub operations: Vec<Operation>,
    pub observation: Option<Test>,
    /// The greatest first value of `y`.
    highest_start: i32,
    /// Whether the invariant also claims `y != 2`, which may well be false.
    boasts: bool,
}

impl Term {
    fn random(rng: &mut Rng, readable: &[Term]) -> Term {
        if rng.bool() {
            Term::Number(rng.i32(0..=2))
        } else {
            readable[rng.usize(..readable.len())]
        }
    }

    fn value(self, point: Point, slot: usize, n: i32) -> i32 {
        match self {
            Term::X => point[slot],
            Term::Y => point[1],
            Term::N => n,
            Term::Number(number) => number,
        }
    }

    fn text(self, has_objects: bool) -> String {
        match self {
            Term::X => if has_objects { "x[o]" } else { "x" }.into(),
            Term::Y => "y".into(),
            Term::N => "n".into(),
            Term::Number(number) => number.to_string(),
        }
    }
}

impl Test {
    fn random(rng: &mut Rng, variables: &[Term], others: &[Term]) -> Test {
        let left = variables[rng.usize(..variables.len())];
        let right = Some(Term::random(rng, others)).filter(|&right| right != left);
        Test(left, ["==", "!=", "!=", "<="][rng.usize(..4)], right.unwrap_or(Term::Number(1)))
    }

    pub fn holds(self, point: Point, slot: usize, n: i32) -> bool {
        let (left, right) = (self.0.value(point, slot, n), self.2.value(point, slot, n));
        match self.1 {
            "==" => left == right,
            "!=" => left != right,
            _ => left <= right,
        }
    }

    pub fn text(self, has_objects: bool) -> String {
        format!("{} {} {}", self.0.text(has_objects), self.1, self.2.text(has_objects))
    }
}

impl Operation {
    fn random(rng: &mut Rng, has_objects: bool, is_first: bool) -> Operation {
        let takes_object = has_objects && (is_first || rng.usize(..5) > 0);
        let variables: &[Term] =
            if takes_object || !has_objects { &[Term::X, Term::X, Term::Y] } else { &[Term::Y] };
        let readable = [variables, &[Term::N]].concat();
        let (term, test) = (Term::random(rng, &readable), Test::random(rng, variables, &readable));
        let changes =
            [Change::Set(term), Change::Rotate, Change::SetIf(test, term), Change::Above(term)];
        let count = if is_first { 0 } else { rng.usize(1..=2) };
        Operation {
            takes_object,
            requires: (0..count).map(|_| Test::random(rng, variables, &readable)).collect(),
            target: variables[rng.usize(..variables.len())],
            change: changes[[0, 0, 1, 1, 2, 3][rng.usize(..6)]],
            is_pointwise: rng.bool(),
        }
    }

    /// The states after a call on the object in `slot`, with any arguments that enable it.
    pub fn outcomes(&self, point: Point, slot: usize) -> Vec<Point> {
        let target = if self.target == Term::X { slot } else { 1 };
        let enabling =
            (0..=1).filter(|&n| self.requires.iter().all(|test| test.holds(point, slot, n)));
        let values = enabling.flat_map(|n| match self.change {
            Change::Rotate => vec![(point[target] + 1) % 3],
            Change::SetIf(test, _) if !test.holds(point, slot, n) => vec![point[target]],
            Change::Set(term) | Change::SetIf(_, term) => vec![term.value(point, slot, n)],
            Change::Above(term) => (term.value(point, slot, n) + 1..=2).collect(),
        });
        values
            .map(|value| std::array::from_fn(|at| if at == target { value } else { point[at] }))
            .collect()
    }

    fn text(&self, index: usize, has_objects: bool) -> String {
        let (new, old) = (self.target.text(has_objects), |term: Term| {
            format!("old({})", term.text(has_objects))
        });
        let before = old(self.target);
        let mut effect = match self.change {
            Change::Set(term) => format!("{new} == {}", old(term)),
            Change::Rotate => format!("{new} == (if {before} == 2 then 0 else {before} + 1)"),
            Change::SetIf(test, term) => {
                format!(
                    "(if old({}) then {new} == {} else {new} == {before})",
                    test.text(has_objects),
                    old(term)
                )
            }
            Change::Above(term) => format!("{} < {new} && {new} <= 2", old(term)),
        };
        if has_objects && self.target == Term::X {
            effect = match (self.is_pointwise, self.change) {
                (false, Change::Set(term)) => format!("x == old(x)[o := {}]", old(term)),
                _ => format!("{effect} && (forall p: Thing :: p != o ==> x[p] == old(x)[p])"),
            };
        }
        format!(
            "procedure op{index}({}n: int) modifies {}; requires 0 <= n && n <= 1;{} ensures {effect};\n",
            if self.takes_object { "o: Thing, " } else { "" },
            self.target.text(false),
            self.requires
                .iter()
                .map(|test| format!(" requires {};", test.text(has_objects)))
                .join(""),
        )
    }
}

impl Machine {
    pub fn random(seed: u64, has_objects: bool) -> Machine {
        let rng = &mut Rng::with_seed(seed);
        let count = rng.usize(2..=4);
        let mut operations =
            (0..count).map(|at| Operation::random(rng, has_objects, at == 0)).collect_vec();
        if has_objects {
            // Whether such an effect on a map has an outcome is a question that solvers leave open.
            let over_maps = operations.iter_mut().filter(|it| it.target == Term::X);
            over_maps
                .filter(|it| matches!(it.change, Change::Above(_)))
                .for_each(|it| it.change = Change::Rotate);
        }
        let variables = [Term::X, Term::Y];
        let observation = (rng.usize(..3) == 0).then(|| Test::random(rng, &variables, &variables));
        Machine {
            has_objects,
            operations,
            observation,
            highest_start: rng.i32(0..=1),
            boasts: rng.bool(),
        }
    }

    pub fn start(&self) -> Vec<Point> {
        (0..=self.highest_start).map(|y| [0, y, 0]).collect()
    }

    pub fn text(&self) -> String {
        let (head, each) = match self.has_objects {
            true => (
                "@init type Thing; const unique A, B: Thing; axiom (forall t: Thing :: t == A || t == B);\n\
                 @variables var x: [Thing]int; var y: int; @equals [Thing]int @as @this == @other;",
                "forall o: Thing :: ",
            ),
            false => ("@variables var x: int; var y: int;", ""),
        };
        let (x, boast) =
            (Term::X.text(self.has_objects), if self.boasts { " y != 2;" } else { "" });
        format!(
            "{head}\n@invariant {each}0 <= {x} && {x} <= 2; 0 <= y && y <= 2;{boast}\n\
             @start {each}{x} == 0; 0 <= y && y <= {};\n@operations\n{}",
            self.highest_start,
            self.operations
                .iter()
                .enumerate()
                .map(|(at, it)| it.text(at, self.has_objects))
                .join(""),
        )
    }
}
