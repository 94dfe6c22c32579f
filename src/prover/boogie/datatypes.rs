//! Datatypes as opaque types with axioms, which both versions of Boogie can read.

use std::sync::Arc;

use itertools::Itertools;

use super::lemmas::Lemma;
use super::rewrite::implies;
use crate::spec::{BinaryOp, Datatype, Expr, Local, Primitive, Type};

fn equation(left: Expr, right: Expr) -> Expr {
    Expr::binary(BinaryOp::Eq, left, right)
}

/// The law of a primitive with these parameters and this result. Its `==` is Boogie's own.
pub fn law(primitive: Primitive, params: &[Local], result: &Type) -> Option<Lemma> {
    let args = params.iter().map(Local::expr).collect_vec();
    let (trigger, facts) = match primitive {
        Primitive::Construct(own) => {
            let datatype = result.as_datatype()?;
            let value = datatype.construct(own, args.clone());
            let tests = constructors(datatype).map(|other| match datatype.test(&value, other) {
                test if other == own => test,
                test => test.negated(),
            });
            let fields = datatype.stored(&value, own).into_iter().zip(args);
            let facts = tests.chain(fields.map(|(stored, arg)| equation(stored, arg))).collect();
            (value, facts)
        }
        Primitive::Test(own) => {
            let (value, datatype) = (&args[0], args[0].ty.as_datatype()?);
            let rebuilt = datatype.construct(own, datatype.stored(value, own));
            let is_some = constructors(datatype).map(|it| datatype.test(value, it)).collect();
            let test = datatype.test(value, own);
            (
                test.clone(),
                vec![Expr::any(is_some), implies(test, equation(value.clone(), rebuilt))],
            )
        }
        Primitive::Stored(_) => return None,
    };
    let (locals, body) = (params.to_vec(), Expr::all(facts));
    Some(Lemma { type_params: Vec::new(), locals, trigger: vec![trigger], body })
}

/// That two values have one constructor and equal fields.
pub fn same_fields(left: &Expr, right: &Expr) -> Option<Expr> {
    let datatype = left.ty.as_datatype().filter(|_| left.ty == right.ty)?;
    let case = |constructor| {
        let tests = [left, right].map(|side| datatype.test(side, constructor));
        let [mine, theirs] = [left, right].map(|side| datatype.stored(side, constructor));
        let fields = mine.into_iter().zip(theirs).map(|(one, other)| equation(one, other));
        Expr::all(tests.into_iter().chain(fields).collect())
    };
    Some(Expr::any(constructors(datatype).map(case).collect()))
}

fn constructors(datatype: &Arc<Datatype>) -> std::ops::Range<usize> {
    0..datatype.layout.constructors.len()
}
