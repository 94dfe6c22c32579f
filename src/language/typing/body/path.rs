//! The way from a variable to what a statement assigns, and the variable's value afterwards.

use crate::spec::rewrite::substitute;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Member, Spec, Type};
use crate::text::source::Span;

#[derive(Clone)]
pub enum Step {
    Entry { type_args: Vec<Type>, keys: Vec<Expr> },
    Field(usize),
}

/// What `target` starts from, and the steps from there.
pub fn split(spec: &Spec, target: &Expr) -> (Expr, Vec<Step>) {
    let (inner, step) = match (&target.kind, spec.as_member(target)) {
        (ExprKind::Select { map, type_args, keys }, _) => {
            (map, Step::Entry { type_args: type_args.clone(), keys: keys.clone() })
        }
        (_, Some((Member::Read(field), [record]))) => (record, Step::Field(field)),
        _ => return (target.clone(), Vec::new()),
    };
    let (root, mut steps) = split(spec, inner);
    steps.push(step);
    (root, steps)
}

impl Step {
    pub fn keys(&self) -> &[Expr] {
        match self {
            Step::Entry { keys, .. } => keys,
            Step::Field(_) => &[],
        }
    }

    /// If `value` is an update at this very step: what it updates, and what it puts there.
    fn written_in(&self, spec: &Spec, value: &Expr) -> Option<(Expr, Expr)> {
        match (self, &value.kind, spec.as_member(value)) {
            (
                Step::Entry { type_args, keys },
                ExprKind::Update { map, type_args: at, keys: written, value },
                _,
            ) if type_args == at && keys.iter().zip(written).all(|(a, b)| a.is_identical_to(b)) => {
                Some((map.clone(), value.clone()))
            }
            (Step::Field(field), _, Some((Member::Update(written), [record, new])))
                if *field == written =>
            {
                Some((record.clone(), new.clone()))
            }
            _ => None,
        }
    }

    /// The part of `value` at this step.
    pub fn read(&self, spec: &Spec, value: &Expr) -> Expr {
        let part = match self {
            Step::Entry { type_args, keys } => match self.written_in(spec, value) {
                Some((_, entry)) => Some(entry),
                None => value.select(type_args.clone(), keys.clone()),
            },
            Step::Field(field) => value.ty.as_datatype().map(|it| it.read(value, *field)),
        };
        part.expect("a step was typed against this value")
    }

    fn update(&self, value: Expr, part: Expr) -> Expr {
        let ty = value.ty.clone();
        match self.clone() {
            Step::Entry { type_args, keys } => {
                let kind = ExprKind::Update { map: value, type_args, keys, value: part };
                Expr::new(kind, ty, Span::default())
            }
            Step::Field(field) => {
                let datatype = ty.as_datatype().expect("a step was typed against this value");
                datatype.update(&value, field, part)
            }
        }
    }
}

/// The choices for which an assignment inside `forall` is made. Elsewhere both lists are empty.
#[derive(Clone, Default)]
pub struct Choices {
    pub bound: Vec<Local>,
    pub guards: Vec<Expr>,
}

impl Choices {
    /// `current` with `value` at the end of `steps`. Each bound variable is a key of some step.
    pub fn assign(self, spec: &Spec, current: &Expr, steps: &[Step], value: &Expr) -> Expr {
        if self.bound.is_empty() {
            return self.write(spec, current, steps, value);
        }
        // `current` may hold the lambda of an earlier assignment, and no variable is bound twice.
        let renew = |old: &Local| Local::new(&*old.name, old.ty.clone(), old.span);
        let bound: Vec<_> = self.bound.iter().map(renew).collect();
        let renamed: Vec<_> = self.bound.into_iter().zip(bound.iter().map(Local::expr)).collect();
        let put = |expr: &Expr| substitute(expr, &[], &renamed);
        let steps = steps.iter().map(|step| match step {
            Step::Entry { type_args, keys } => {
                Step::Entry { type_args: type_args.clone(), keys: keys.iter().map(put).collect() }
            }
            Step::Field(_) => step.clone(),
        });
        let choices = Choices { bound, guards: self.guards.iter().map(put).collect() };
        choices.write(spec, current, &steps.collect::<Vec<_>>(), &put(value))
    }

    fn write(mut self, spec: &Spec, current: &Expr, steps: &[Step], value: &Expr) -> Expr {
        if self.bound.is_empty() && !self.guards.is_empty() {
            let changed = Choices::default().write(spec, current, steps, value);
            return Expr::choice(Expr::all(self.guards), changed, current.clone());
        }
        let Some((step, rest)) = steps.split_first() else { return value.clone() };
        if !step.keys().iter().any(|key| key.mentions(&self.bound)) {
            // A second write to one place replaces the first, which keeps the result small.
            let (base, part) = (step.written_in(spec, current))
                .unwrap_or_else(|| (current.clone(), step.read(spec, current)));
            return step.update(base, self.write(spec, &part, rest, value));
        }
        let locals: Vec<Local> = step.keys().iter().map(|key| self.bind(key)).collect();
        let keys = locals.iter().map(Local::expr).collect();
        let entry = Step::Entry { type_args: Vec::new(), keys }.read(spec, current);
        let body = self.write(spec, &entry, rest, value);
        let lambda =
            ExprKind::Bind { binder: Binder::Lambda, type_params: Vec::new(), locals, body };
        Expr::new(lambda, current.ty.clone(), Span::default())
    }

    /// The variable of a lambda for one key: the key itself, or one that is guarded to equal it.
    fn bind(&mut self, key: &Expr) -> Local {
        if let Some(at) = self.bound.iter().position(|local| is_local(key, local)) {
            return self.bound.remove(at);
        }
        let local = Local::new("key", key.ty.clone(), Span::default());
        self.guards.push(Expr::binary(BinaryOp::Eq, local.expr(), key.clone()));
        local
    }
}

pub fn is_local(expr: &Expr, local: &Local) -> bool {
    matches!(&expr.kind, ExprKind::Local(it) if it == local)
}
