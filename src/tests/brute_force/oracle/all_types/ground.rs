//! Writes claims out over a scope, as a Boolean circuit.

use std::rc::Rc;

use batsat::Lit;
use itertools::{Itertools, repeat_n};
use rustc_hash::FxHashMap;

use super::circuit::Circuit;
use super::scope::Scope;
use crate::spec::{
    BinaryOp, Binder, ConstantId, Expr, ExprKind, Local, OperationId, Spec, Substitution, Time,
    Type, UnaryOp, Value, VariableId,
};

/// An operation, and which of two calls it is.
pub type Call = (OperationId, usize);

/// An expression in the states that two lists of calls lead to, from one start.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    pub expr: Expr,
    pub call: Option<Call>,
    pub old: Vec<Call>,
    pub now: Vec<Call>,
}

/// Something that a model gives a value, or a table of values.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unknown {
    Constant(ConstantId),
    Argument(Call, usize),
    /// After these calls, of which the last modifies it.
    Variable(VariableId, Vec<Call>),
    /// Whether the types of this name have each element.
    Presence(String),
}

/// A value that is no map: its type, and when it is each element. False comes before true.
#[derive(Clone)]
struct Scalar(Type, Rc<[Lit]>);

#[derive(Clone)]
enum Term {
    Scalar(Scalar),
    Table(Unknown, Type),
    Updated { map: Rc<Term>, keys: Vec<Scalar>, entry: Scalar },
}

#[derive(Clone)]
struct Context<'c> {
    claim: &'c Claim,
    types: Substitution,
    locals: Vec<(Local, Term)>,
}

type Entry = (Unknown, (Vec<Type>, Vec<usize>));

pub struct Grounder<'a> {
    spec: &'a Spec,
    scope: Scope,
    circuit: Circuit,
    entries: FxHashMap<Entry, Rc<[Lit]>>,
    claims: FxHashMap<Claim, Lit>,
}

impl<'a> Grounder<'a> {
    pub fn new(spec: &'a Spec, scope: Scope) -> Grounder<'a> {
        let (entries, claims) = Default::default();
        let mut grounder = Grounder { spec, scope, circuit: Circuit::new(), entries, claims };
        let unique = spec.constants.iter_enumerated().filter(|(_, constant)| constant.unique);
        let unique = unique.map(|(id, it)| grounder.entry(Unknown::Constant(id), &[], &[], &it.ty));
        for [one, other] in unique.collect_vec().iter().array_combinations() {
            let same = grounder.same(one, other);
            grounder.circuit.require_any(vec![!same]);
        }
        grounder
    }

    pub fn has_model(&mut self, claims: &[Claim]) -> bool {
        let mut gates = Vec::new();
        for claim in claims {
            if !self.claims.contains_key(claim) {
                let context = Context { claim, types: Vec::new(), locals: Vec::new() };
                let gate = self.holds(&claim.expr, &context);
                self.claims.insert(claim.clone(), gate);
            }
            gates.push(self.claims[claim]);
        }
        self.circuit.can_all_hold(&gates)
    }

    fn is_present(&mut self, ty: &Type, element: usize) -> Lit {
        let Type::Named(named) = ty else { return self.circuit.truth };
        // The only generated axiom lists all references, so that most types have none.
        let may_be_empty = !named.args.is_empty() && !self.spec.axioms.is_empty();
        if self.scope.is_full(ty) || element == 0 && !may_be_empty {
            return self.circuit.truth;
        }
        let presence = Unknown::Presence(named.name.clone());
        self.entry(presence, &named.args, &[(ty, element)], &Type::Bool).1[1]
    }

    /// The value of an unknown at some elements.
    fn entry(&mut self, of: Unknown, types: &[Type], keys: &[(&Type, usize)], ty: &Type) -> Scalar {
        let name = (of, self.scope.representative(types, keys));
        if let Some(cases) = self.entries.get(&name) {
            return Scalar(ty.clone(), cases.clone());
        }
        let scalar = if *ty == Type::Bool {
            boolean(self.circuit.input())
        } else {
            let mut cases =
                (0..self.scope.denotable(ty)).map(|_| self.circuit.input()).collect_vec();
            self.circuit.require_any(cases.clone());
            for (element, &case) in cases.iter().enumerate() {
                let present = self.is_present(ty, element);
                self.circuit.require_any(vec![!case, present]);
                cases[..element].iter().for_each(|&it| self.circuit.require_any(vec![!case, !it]));
            }
            cases.resize(self.scope.size(ty), self.circuit.constant(false));
            Scalar(ty.clone(), cases.into())
        };
        self.entries.insert(name, scalar.1.clone());
        scalar
    }

    fn same(&mut self, one: &Scalar, other: &Scalar) -> Lit {
        if one.0 != other.0 {
            return self.circuit.constant(false);
        }
        let both = one.1.iter().zip(&*other.1).map(|(&a, &b)| self.circuit.all(vec![a, b]));
        let both = both.collect();
        self.circuit.any(both)
    }

    /// The one of `options` whose condition holds.
    fn choose(&mut self, mut options: Vec<(Lit, Scalar)>) -> Scalar {
        options.retain(|(condition, _)| *condition != self.circuit.constant(false));
        let Scalar(ty, cases) = &options[0].1;
        let case = |element: usize| {
            let ways =
                options.iter().map(|(when, it)| self.circuit.all(vec![*when, it.1[element]]));
            let ways = ways.collect();
            self.circuit.any(ways)
        };
        Scalar(ty.clone(), (0..cases.len()).map(case).collect())
    }

    fn select(&mut self, map: &Term, type_args: &[Type], keys: &[Scalar]) -> Scalar {
        match map {
            Term::Updated { map, keys: written, entry } => {
                let same = keys.iter().zip(written).map(|(a, b)| self.same(a, b)).collect();
                let (hit, kept) = (self.circuit.all(same), self.select(map, type_args, keys));
                self.choose(vec![(hit, entry.clone()), (!hit, kept)])
            }
            Term::Table(unknown, ty) => {
                let (_, entry) = ty.as_map().expect("a map").open(type_args);
                let never = self.circuit.constant(false);
                let possible = keys.iter().map(|Scalar(ty, cases)| {
                    let cases = cases.iter().enumerate().filter(move |(_, case)| **case != never);
                    cases.map(move |(element, &case)| (case, (ty, element)))
                });
                let options = possible.multi_cartesian_product().map(|elements| {
                    let (cases, keys): (Vec<_>, Vec<_>) = elements.into_iter().unzip();
                    (self.circuit.all(cases), self.entry(unknown.clone(), type_args, &keys, &entry))
                });
                let options = options.collect();
                self.choose(options)
            }
            Term::Scalar(_) => panic!("only a map has entries"),
        }
    }

    /// That `body` holds for every choice of `count` types, and of values of the types `bound`.
    fn for_all(
        &mut self,
        count: usize,
        bound: impl Fn(&[Type]) -> Vec<Type>,
        body: impl Fn(&mut Self, &[Type], Vec<Scalar>) -> Lit,
    ) -> Lit {
        let mut instances = Vec::new();
        for type_args in repeat_n(self.scope.types.clone(), count).multi_cartesian_product() {
            let columns = bound(&type_args).iter().map(|ty| self.elements(ty)).collect_vec();
            for row in columns.into_iter().multi_cartesian_product() {
                let (mut counterexample, values): (Vec<_>, _) = row.into_iter().unzip();
                counterexample.push(!body(self, &type_args, values));
                instances.push(!self.circuit.all(counterexample));
            }
        }
        self.circuit.all(instances)
    }

    /// Each element that there is room for, and when the type has it.
    fn elements(&mut self, ty: &Type) -> Vec<(Lit, Scalar)> {
        let size = self.scope.size(ty);
        let element = |at| {
            let cases = (0..size).map(|it| self.circuit.constant(it == at)).collect();
            (self.is_present(ty, at), Scalar(ty.clone(), cases))
        };
        (0..size).map(element).collect()
    }

    fn equal(&mut self, left: &Expr, right: &Expr, context: &Context) -> Lit {
        let Some(map) = left.ty.as_map() else {
            let (left, right) = (self.scalar(left, context), self.scalar(right, context));
            return self.same(&left, &right);
        };
        let maps = [left, right].map(|side| self.term(side, context));
        let agree = |this: &mut Self, type_args: &[Type], keys: Vec<Scalar>| {
            let [one, other] = maps.each_ref().map(|map| this.select(map, type_args, &keys));
            this.same(&one, &other)
        };
        self.for_all(map.params as usize, |type_args| map.open(type_args).0, agree)
    }

    fn holds(&mut self, expr: &Expr, context: &Context) -> Lit {
        let mut each = |parts: &[Expr]| parts.iter().map(|it| self.holds(it, context)).collect();
        match &expr.kind {
            ExprKind::Literal(Value::Bool(truth)) => self.circuit.constant(*truth),
            ExprKind::Unary(UnaryOp::Not, part) => !self.holds(part, context),
            ExprKind::And(parts) => {
                let parts = each(parts);
                self.circuit.all(parts)
            }
            ExprKind::Or(parts) => {
                let parts = each(parts);
                self.circuit.any(parts)
            }
            ExprKind::Binary(BinaryOp::Implies, premise, conclusion) => {
                let parts = each(&[premise.negated(), conclusion.clone()]);
                self.circuit.any(parts)
            }
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, a, b) => self.equal(a, b, context),
            ExprKind::Binary(BinaryOp::Ne, a, b) => !self.equal(a, b, context),
            ExprKind::Bind { binder, type_params, locals, body } => {
                assert!(type_params.len() <= 2 && locals.len() <= 2, "too much for the twins");
                assert!(!body.contains(&|part| matches!(part.kind, ExprKind::Bind { .. })));
                let flip = |gate: Lit| if *binder == Binder::Exists { !gate } else { gate };
                let types =
                    |args: &[Type]| type_params.iter().cloned().zip(args.to_vec()).collect_vec();
                let bound = |args: &[Type]| {
                    locals.iter().map(|it| it.ty.substitute(&types(args))).collect()
                };
                flip(self.for_all(type_params.len(), bound, |this, args, values| {
                    let mut inner = context.clone();
                    inner.types.extend(types(args));
                    inner
                        .locals
                        .extend(locals.iter().cloned().zip(values.into_iter().map(Term::Scalar)));
                    flip(this.holds(body, &inner))
                }))
            }
            ExprKind::Literal(_) | ExprKind::Unary(..) | ExprKind::Binary(..) => {
                panic!("{expr:?} is not generated")
            }
            _ => self.scalar(expr, context).1[1],
        }
    }

    fn scalar(&mut self, expr: &Expr, context: &Context) -> Scalar {
        let Term::Scalar(scalar) = self.term(expr, context) else { panic!("{expr:?} is a map") };
        scalar
    }

    fn scalars(&mut self, exprs: &[Expr], context: &Context) -> Vec<Scalar> {
        exprs.iter().map(|expr| self.scalar(expr, context)).collect()
    }

    fn term(&mut self, expr: &Expr, context: &Context) -> Term {
        let (spec, claim) = (self.spec, context.claim);
        let concrete =
            |types: &[Type]| types.iter().map(|it| it.substitute(&context.types)).collect_vec();
        let mut unknown = |unknown| match expr.ty {
            Type::Map(_) => Term::Table(unknown, expr.ty.clone()),
            _ => Term::Scalar(self.entry(unknown, &[], &[], &expr.ty)),
        };
        match &expr.kind {
            ExprKind::Local(local) => {
                context.locals.iter().rfind(|(it, _)| it == local).expect("bound").1.clone()
            }
            ExprKind::Constant(id) => unknown(Unknown::Constant(*id)),
            ExprKind::Param(_, at) => unknown(Unknown::Argument(claim.call.expect("a call"), *at)),
            ExprKind::Variable(id, time) => {
                let calls = if *time == Time::Old { &claim.old } else { &claim.now };
                let last = calls.iter().rposition(|it| spec.operations[it.0].modifies.contains(id));
                unknown(Unknown::Variable(*id, calls[..last.map_or(0, |at| at + 1)].to_vec()))
            }
            ExprKind::Call { function, type_args, args } => {
                let function = &spec.functions[*function];
                let types = function.type_params.iter().cloned().zip(concrete(type_args)).collect();
                let args = args.iter().map(|arg| self.term(arg, context));
                let locals = function.params.iter().cloned().zip(args).collect();
                self.term(function.body().expect("a body"), &Context { claim, types, locals })
            }
            ExprKind::Select { map, type_args, keys } => {
                let (map, keys) = (self.term(map, context), self.scalars(keys, context));
                Term::Scalar(self.select(&map, &concrete(type_args), &keys))
            }
            ExprKind::Update { map, keys, value, .. } => Term::Updated {
                map: Rc::new(self.term(map, context)),
                keys: self.scalars(keys, context),
                entry: self.scalar(value, context),
            },
            ExprKind::If(..) => panic!("{expr:?} is not generated"),
            _ => Term::Scalar(boolean(self.holds(expr, context))),
        }
    }
}

fn boolean(gate: Lit) -> Scalar {
    Scalar(Type::Bool, Rc::new([!gate, gate]))
}
