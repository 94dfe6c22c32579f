//! Random terms and statements of a given type. No term reads a field that may be absent.

use fastrand::Rng;
use itertools::Itertools;

use super::program::{Statement, Term, Ty};

pub type Declared = Vec<(&'static str, Ty)>;

const ROW: Ty = Ty::Option(&Ty::Row);
pub const VARIABLES: [(&str, Ty); 6] = [
    ("on", Ty::Bool),
    ("marks", Ty::Map(&Ty::Bool)),
    ("grid", Ty::Map(&Ty::Map(&Ty::Bool))),
    ("rows", Ty::Map(&ROW)),
    ("row", Ty::Row),
    ("shape", Ty::Shape),
];
pub const VALUES: [Ty; 5] = [Ty::Bool, Ty::Key, Ty::Row, Ty::Shape, ROW];

pub struct Generator {
    pub rng: Rng,
    /// What a term may mention.
    pub scope: Declared,
    /// What a statement may assign.
    pub variables: Declared,
    pub has_old: bool,
}

impl Generator {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn boxed(&mut self, ty: Ty, depth: usize) -> Box<Term> {
        Box::new(self.term(ty, depth))
    }

    fn with<T>(&mut self, name: &'static str, ty: Ty, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.push((name, ty));
        let made = work(self);
        self.scope.pop();
        made
    }

    pub fn term(&mut self, ty: Ty, depth: usize) -> Term {
        let Some(below) = depth.checked_sub(1) else { return self.read(ty, 0) };
        let (any, name) = (self.pick(&VALUES), ["v0", "v1", "v2"][below]);
        let (constructor, fields) = self.pick(&ty.constructors());
        match (self.rng.u8(..12), ty) {
            (0, _) => Term::If(Box::new([Ty::Bool, ty, ty].map(|ty| self.term(ty, below)))),
            (1, _) => Term::Let(
                name,
                self.boxed(any, below),
                self.with(name, any, |it| it.boxed(ty, below)),
            ),
            (2, _) if self.has_old => Term::Old(self.boxed(ty, below)),
            (3..=5, Ty::Bool) => Term::Equal(self.boxed(any, below), self.boxed(any, below)),
            (6 | 7, Ty::Bool) if any != Ty::Bool => {
                Term::Is(self.boxed(any, below), self.pick(&any.constructors()).0)
            }
            (8, Ty::Bool) => {
                Term::Exists(name, any, self.with(name, any, |it| it.boxed(ty, below)))
            }
            (3 | 4, Ty::Row | Ty::Shape | Ty::Option(_)) if !fields.is_empty() => {
                let (field, of) = self.pick(&fields);
                Term::With(self.boxed(ty, below), field, self.boxed(of, below))
            }
            (5 | 6, _) if !fields.is_empty() => Term::Build(
                constructor,
                fields.iter().map(|&(it, ty)| (it, self.term(ty, below))).collect(),
            ),
            _ => self.read(ty, below),
        }
    }

    /// A part of something in scope, or else a literal.
    fn read(&mut self, wanted: Ty, depth: usize) -> Term {
        let literal = self.pick(&wanted.values()).term();
        for _ in 0..4 {
            let (name, mut ty) = self.pick(&self.scope.clone());
            let (mut term, mut tests) = (Term::Name(name), Vec::new());
            while ty != wanted {
                let (constructor, fields) = self.pick(&ty.constructors());
                let Some(&(field, part)) = self.rng.choice(&fields) else { break };
                term = if let Ty::Map(_) = ty {
                    Term::Entry(Box::new(term), Box::new(self.key(depth)))
                } else {
                    tests.push(Term::Is(Box::new(term.clone()), constructor));
                    Term::Field(Box::new(term), field)
                };
                ty = part;
            }
            if ty == wanted {
                let guarded = |term, test| Term::If(Box::new([test, term, literal.clone()]));
                return tests.into_iter().rfold(term, guarded);
            }
        }
        literal
    }

    fn key(&mut self, depth: usize) -> Term {
        let names = self.scope.iter().filter(|it| it.1 == Ty::Key).map(|it| Term::Name(it.0));
        let choices = names.chain([Ty::Key.values()[self.rng.usize(..2)].term()]).collect_vec();
        if depth > 0 && self.rng.bool() {
            self.term(Ty::Key, depth - 1)
        } else {
            self.pick(&choices)
        }
    }

    /// A target that has each of the `bound` variables as a key, and a value for it.
    fn write(&mut self, bound: &[&'static str]) -> Option<(Term, Term)> {
        let (name, mut ty) = self.pick(&self.variables.clone());
        let (mut target, mut open) = (Term::Name(name), bound.to_vec());
        self.rng.shuffle(&mut open);
        while !open.is_empty() || self.rng.u8(..4) > 0 {
            let fields = ty.constructors().into_iter().flat_map(|it| it.1).collect_vec();
            let Some(&(field, part)) = self.rng.choice(&fields) else { break };
            target = if let Ty::Map(_) = ty {
                let may_wait = matches!(part, Ty::Map(_)) && open.len() == 1 && self.rng.bool();
                let key = open.pop_if(|_| !may_wait).map_or_else(|| self.key(1), Term::Name);
                Term::Entry(Box::new(target), Box::new(key))
            } else {
                Term::Field(Box::new(target), field)
            };
            ty = part;
        }
        open.is_empty().then(|| (target, self.term(ty, 2)))
    }

    pub fn block(&mut self, bound: &[&'static str], depth: usize) -> Vec<Statement> {
        (0..self.rng.usize(1..=depth + 1)).filter_map(|_| self.statement(bound, depth)).collect()
    }

    fn statement(&mut self, bound: &[&'static str], depth: usize) -> Option<Statement> {
        match (self.rng.u8(..6), depth.checked_sub(1)) {
            (0, Some(below)) => {
                let test = self.term(Ty::Bool, 1);
                Some(Statement::If(test, self.block(bound, below), self.block(bound, 0)))
            }
            (1 | 2, Some(below)) => {
                let name = ["t0", "t1"][bound.len()];
                self.with(name, Ty::Key, |it| {
                    let (guard, bound) = (it.term(Ty::Bool, 1), [bound, &[name]].concat());
                    Some(Statement::Forall(name, guard, it.block(&bound, below)))
                })
            }
            _ => {
                let pairs = (0..self.rng.usize(1..=2)).filter_map(|_| self.write(bound));
                let pairs = pairs.unique_by(|(target, _)| target.to_string()).collect_vec();
                (!pairs.is_empty()).then_some(Statement::Assign(pairs))
            }
        }
    }
}
