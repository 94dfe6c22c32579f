//! Preconditions that authors often write, whatever the invariant says.

use itertools::Itertools;

use super::vocabulary::{Vocabulary, cases_of, distinct, guards_of, is_param};
use crate::spec::{BinaryOp, Expr, Type, Value};

pub fn zero(ty: &Type) -> Expr {
    Expr::literal(Value::default_of(ty), ty.clone())
}

impl Vocabulary<'_> {
    /// The parameters that a caller passes.
    pub fn arguments(&self) -> &[Expr] {
        &self.params[..self.operation.declared_params().len()]
    }

    /// That a number is positive, not negative, or not zero.
    pub fn signs(&self) -> Vec<Expr> {
        let numbers = self.arguments().iter().filter(|param| param.ty.is_number());
        let signs = numbers.cartesian_product([BinaryOp::Ge, BinaryOp::Gt, BinaryOp::Ne]);
        signs.map(|(param, op)| Expr::binary(op, param.clone(), zero(&param.ty))).collect()
    }

    /// That two arguments of one type differ.
    pub fn distinctions(&self) -> Vec<Expr> {
        let pairs = self.arguments().iter().array_combinations();
        let alike = pairs.filter(|[one, other]| one.ty == other.ty && one.ty.is_opaque());
        alike.map(|[one, other]| Expr::binary(BinaryOp::Ne, one.clone(), other.clone())).collect()
    }

    /// That a flag or a predicate is true, or false; that an option has a value, or has none.
    pub fn flags(&self) -> Vec<Expr> {
        let tests = self.terms.iter().flat_map(|term| match term.ty {
            Type::Bool => vec![term.negated(), term.clone()],
            Type::Data(_) => self.stage_tests(term),
            _ => Vec::new(),
        });
        tests.collect()
    }

    /// That `term` is each value of its enum, or has each of several constructors, in their order.
    pub fn stage_tests(&self, term: &Expr) -> Vec<Expr> {
        let is = |case| Expr::binary(BinaryOp::Eq, term.clone(), case);
        match term.ty.as_datatype().map(|it| (it, it.layout.constructors.len())) {
            Some((datatype, count @ 2..)) => (0..count).map(|at| datatype.test(term, at)).collect(),
            _ => cases_of(self.spec, &term.ty).into_iter().map(is).collect(),
        }
    }

    /// That an argument is the one on record, as in `owner[item] == user`.
    pub fn matches_with_state(&self) -> Vec<Expr> {
        let stored = self.terms.iter().filter(|term| !term.variables().is_empty());
        let pairs =
            stored.cartesian_product(self.arguments().iter().filter(|it| it.ty.is_opaque()));
        let matches = pairs.filter_map(|(entry, param)| {
            let value = match (entry.ty.as_datatype(), self.spec.as_member(entry)) {
                (Some(datatype), _) => {
                    let mut constructors = 0..datatype.layout.constructors.len();
                    let wraps = |&at: &usize| datatype.field_types_of(at) == [param.ty.clone()];
                    datatype.construct(constructors.find(wraps)?, vec![param.clone()])
                }
                // The case above has `holder[b] == Some(u)`, which says more.
                (_, Some((_, [outer]))) if outer.ty.as_datatype()?.field_types().len() == 1 => {
                    return None;
                }
                _ => Some(param.clone()).filter(|it| it.ty == entry.ty)?,
            };
            Some(Expr::binary(BinaryOp::Eq, entry.clone(), value))
        });
        matches.collect()
    }

    /// What the siblings require, in this operation's terms, each with how many of them do.
    pub fn guards_of_siblings(&self) -> Vec<(Expr, usize)> {
        let mut counted: Vec<(Expr, usize)> = Vec::new();
        for sibling in &self.siblings {
            let translated = guards_of(sibling).flat_map(|guard| {
                self.translations(sibling, &[guard], |term| is_param(term) || !term.ty.is_number())
                    .into_iter()
                    .map(|translate| translate(guard))
            });
            for guard in distinct(translated) {
                match counted.iter_mut().find(|(known, _)| known.same_as(&guard)) {
                    Some((_, count)) => *count += 1,
                    None => counted.push((guard, 1)),
                }
            }
        }
        counted
    }
}
