//! The assignments of the bodies, and the columns that they write.

use std::ops::Range;

use crate::spec::effect::{Place, Written};
use crate::spec::rewrite::inline;
use crate::spec::{
    BinaryOp, Expr, ExprKind, FunctionId, Member, OperationId, Primitive, Spec, Type, VariableId,
};

/// A variable, or one field of each of its rows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column {
    pub variable: VariableId,
    fields: Vec<FunctionId>,
}

/// A column at some keys.
#[derive(Clone, Debug)]
pub struct Slot {
    pub column: Column,
    pub keys: Vec<Expr>,
    pub expr: Expr,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub operation: OperationId,
    pub target: Slot,
    pub value: Expr,
    /// The whole statement.
    pub range: Range<usize>,
    /// Whether it is a statement of its own, for one row that the arguments name.
    pub is_single: bool,
}

impl Column {
    /// Its last field, or else the variable.
    pub fn name<'s>(&self, spec: &'s Spec) -> &'s str {
        let field = self.fields.last().map(|&id| spec.functions[id].name.as_str());
        field.filter(|it| *it != "value").unwrap_or(&spec.variables[self.variable].name)
    }
}

impl Slot {
    pub fn of(spec: &Spec, expr: &Expr) -> Option<Slot> {
        let mut slot = match (spec.as_member(expr), &expr.kind) {
            (Some((Member::Read(_), [record])), ExprKind::Call { function, .. }) => {
                let mut slot = Slot::of(spec, record)?;
                slot.column.fields.push(*function);
                slot
            }
            _ => {
                let (place, _) = Place::read_by(expr)?;
                let column = Column { variable: place.variable, fields: Vec::new() };
                Slot { column, keys: place.keys().cloned().collect(), expr: expr.clone() }
            }
        };
        slot.expr = expr.clone();
        Some(slot)
    }

    /// The slot of which `condition` says that it is there: `m[k]`, `m[k] is Some` or `m[k] != None`.
    pub fn present_in(spec: &Spec, condition: &Expr) -> Option<Slot> {
        let condition = with_calls_unfolded(spec, condition);
        match (spec.as_member(&condition), &condition.kind) {
            (Some((Member::Primitive(Primitive::Test(own)), [row])), _) => {
                let has_fields = !row.ty.as_datatype()?.layout.fields_of(own).is_empty();
                Slot::of(spec, row).filter(|_| has_fields)
            }
            (_, ExprKind::Binary(BinaryOp::Ne, row, value)) if is_absence(spec, value) => {
                Slot::of(spec, row)
            }
            _ => Slot::of(spec, &condition).filter(|it| it.expr.ty == Type::Bool),
        }
    }

    pub fn has_fixed_keys(&self) -> bool {
        self.keys.iter().all(is_fixed)
    }
}

/// With the functions that look into the state replaced by their bodies.
pub fn with_calls_unfolded(spec: &Spec, expr: &Expr) -> Expr {
    inline(spec, expr, &|call| call.ty == Type::Bool && !call.variables().is_empty())
}

/// `false`, or a constructor without fields.
pub fn is_absence(spec: &Spec, value: &Expr) -> bool {
    value.as_bool() == Some(false)
        || matches!(spec.as_member(value), Some((Member::Primitive(Primitive::Construct(_)), [])))
}

/// Whether the arguments alone fix it, so that it is the same at every replica.
pub fn is_fixed(expr: &Expr) -> bool {
    !expr.contains(&|part| matches!(part.kind, ExprKind::Variable(..) | ExprKind::Local(_)))
}

pub fn all(spec: &Spec) -> Vec<Site> {
    let mut sites = Vec::new();
    for (id, operation) in spec.operations.iter_enumerated() {
        operation
            .body
            .iter()
            .for_each(|body| collect(spec, id, &body.statements, true, &mut sites));
    }
    sites
}

fn collect(
    spec: &Spec,
    operation: OperationId,
    block: &[Written],
    is_single: bool,
    sites: &mut Vec<Site>,
) {
    for statement in block {
        match statement {
            Written::Assign(assignments, span) => {
                sites.extend(assignments.iter().filter_map(|(target, value)| {
                    let target = Slot::of(spec, target)?;
                    let is_single = is_single && assignments.len() == 1 && target.has_fixed_keys();
                    Some(Site {
                        operation,
                        target,
                        value: value.clone(),
                        range: span.range(),
                        is_single,
                    })
                }));
            }
            Written::If(_, then, otherwise) => {
                [then, otherwise]
                    .into_iter()
                    .for_each(|it| collect(spec, operation, it, is_single, sites));
            }
            Written::Forall(_, _, inner) => collect(spec, operation, inner, false, sites),
        }
    }
}
