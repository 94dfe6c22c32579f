//! What an expression depends on, the bodies of its functions included.

use std::collections::BTreeSet;

use typed_index_collections::{TiVec, ti_vec};

use crate::spec::{BinaryOp, ConstantId, Definition, Expr, ExprKind, Spec, Value, VariableId};

#[derive(Clone, Debug, Default)]
pub struct Dependencies {
    pub variables: BTreeSet<VariableId>,
    constants: BTreeSet<ConstantId>,
    calls_open_function: bool,
    /// Whether evaluating it may take a pass over a type's elements.
    pub is_costly: bool,
    pub adds: bool,
    pub numbers: BTreeSet<Value>,
}

/// Which values are the real ones. A log need not give them all, and the rest are placeholders.
#[derive(Clone, Debug)]
pub struct Known {
    pub variables: TiVec<VariableId, bool>,
    pub constants: TiVec<ConstantId, bool>,
    pub functions: bool,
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

impl Known {
    pub fn all(spec: &Spec) -> Known {
        let (variables, constants) =
            (ti_vec![true; spec.variables.len()], ti_vec![true; spec.constants.len()]);
        Known { variables, constants, functions: true }
    }

    pub fn covers(&self, needs: &Dependencies) -> bool {
        self.covers_world(needs) && needs.variables.iter().all(|&id| self.variables[id])
    }

    pub fn covers_world(&self, needs: &Dependencies) -> bool {
        (self.functions || !needs.calls_open_function)
            && needs.constants.iter().all(|&id| self.constants[id])
    }
}
