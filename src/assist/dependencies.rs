//! What an expression depends on, the bodies of its functions included.

use std::collections::BTreeSet;

use crate::spec::{BinaryOp, ConstantId, Definition, Expr, ExprKind, Spec, Value, VariableId};

#[derive(Clone, Debug, Default)]
pub struct Dependencies {
    pub variables: BTreeSet<VariableId>,
    pub constants: BTreeSet<ConstantId>,
    pub calls_open_function: bool,
    /// Whether evaluating it may take a pass over a type's elements.
    pub is_costly: bool,
    pub adds: bool,
    pub numbers: BTreeSet<Value>,
}

impl Dependencies {
    pub fn of(spec: &Spec, expr: &Expr) -> Dependencies {
        let (mut needs, mut entered, mut open) =
            (Dependencies::default(), BTreeSet::new(), vec![expr]);
        while let Some(part) = open.pop() {
            open.extend(part.children());
            match &part.kind {
                ExprKind::Variable(id, _) => _ = needs.variables.insert(*id),
                ExprKind::Constant(id) => _ = needs.constants.insert(*id),
                ExprKind::Literal(value) if part.ty.is_number() => {
                    needs.numbers.insert(value.clone());
                }
                ExprKind::Bind { .. } => needs.is_costly = true,
                ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => needs.adds = true,
                ExprKind::Call { function: id, .. } if entered.insert(*id) => {
                    let function = &spec.functions[*id];
                    open.extend(function.body());
                    match function.definition {
                        // A field is read where its constructor has it, as a rule.
                        _ if function.member.is_some() => {}
                        Definition::Open => needs.calls_open_function = true,
                        Definition::Sum | Definition::Recursive(_) => needs.is_costly = true,
                        Definition::Body(_) | Definition::Primitive(_) => {}
                    }
                }
                _ => {}
            }
        }
        needs
    }
}
