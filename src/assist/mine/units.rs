//! Which numbers measure the same thing: those that the operations add, compare or assign to each
//! other. How any other two compare is mostly an accident.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use crate::assist::parts::joined;
use crate::spec::rewrite::inline;
use crate::spec::{
    BinaryOp, Binder, ConstantId, Definition, Expr, ExprKind, FunctionId, Local, Member, Primitive,
    Spec, Type, UnaryOp, Value, VariableId,
};

/// Where numbers are held. All entries of a map share one.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    Variable(VariableId),
    Constant(ConstantId),
    Function(FunctionId),
    /// By the datatype's first function, and the field's name.
    Field(FunctionId, String),
    /// By the index of the operation, and then of the parameter.
    Param(usize, usize),
    Local(Local),
    Count,
}

/// Numbers that meet in an expression.
#[derive(Clone, Default)]
struct Meeting {
    holders: BTreeSet<usize>,
    literals: BTreeSet<Value>,
    adds: bool,
}

/// What is known of the numbers that measure one thing.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// `None` if they never meet anything.
    id: Option<usize>,
    /// Those that they are compared with, set to or changed by.
    pub literals: BTreeSet<Value>,
    /// Whether they are ever added or subtracted.
    pub adds: bool,
    /// Whether a caller supplies any of them.
    pub is_passed: bool,
}

#[derive(Clone, Default)]
pub struct Units {
    holders: IndexSet<Holder>,
    meetings: Vec<Meeting>,
    classes: Vec<BTreeSet<usize>>,
    /// The index of the operation that is being read.
    operation: usize,
}

impl Unit {
    pub fn is_like(&self, other: &Unit) -> bool {
        self.id.is_some() && self.id == other.id
    }
}

fn holds_numbers(ty: &Type) -> bool {
    let entry = ty.as_map().and_then(|_| ty.parts().last());
    // The entry of a polymorphic map may be anything.
    entry.map_or(ty.is_number() || matches!(ty, Type::Bound { .. }), holds_numbers)
}

impl Units {
    pub fn of(spec: &Spec) -> Units {
        let mut units = Units::default();
        for (index, operation) in spec.operations.iter().enumerate() {
            units.operation = index;
            operation.conditions().for_each(|clause| _ = units.read(spec, clause));
        }
        spec.start.iter().flatten().chain(&spec.axioms).for_each(|it| _ = units.read(spec, it));
        units.classes = joined(units.meetings.iter().map(|it| it.holders.clone()));
        units
    }

    /// The unit of a term. `operation` is the index of the one whose parameters it mentions.
    pub fn of_term(&mut self, spec: &Spec, term: &Expr, operation: usize) -> Unit {
        let count = self.meetings.len();
        self.operation = operation;
        let own = self.read(spec, term);
        self.meetings.truncate(count);
        let id = self.classes.iter().position(|class| !class.is_disjoint(&own.holders));
        let mut unit = Unit { id, ..Unit::default() };
        let is_own =
            |it: &&Meeting| id.is_some_and(|id| !self.classes[id].is_disjoint(&it.holders));
        for meeting in self.meetings.iter().filter(is_own) {
            unit.literals.extend(meeting.literals.iter().cloned());
            unit.adds |= meeting.adds;
            let is_param = |&at: &usize| matches!(self.holders[at], Holder::Param(..));
            unit.is_passed |= meeting.holders.iter().any(is_param);
        }
        unit
    }

    fn read(&mut self, spec: &Spec, expr: &Expr) -> Meeting {
        self.value(spec, &inline(spec, expr, &|_| true))
    }

    fn held_by(&mut self, holder: Holder) -> Meeting {
        Meeting { holders: [self.holders.insert_full(holder).0].into(), ..Meeting::default() }
    }

    fn meet(&mut self, parts: impl IntoIterator<Item = Meeting>, adds: bool) -> Meeting {
        let mut all = Meeting { adds, ..Meeting::default() };
        for part in parts {
            all.holders.extend(part.holders);
            all.literals.extend(part.literals);
        }
        self.meetings.extend((!all.holders.is_empty()).then(|| all.clone()));
        all
    }

    /// The numbers that make up the value of `expr`. It notes those that meet inside.
    fn value(&mut self, spec: &Spec, expr: &Expr) -> Meeting {
        let mut parts: Vec<Meeting> =
            expr.children().into_iter().map(|part| self.value(spec, part)).collect();
        let value = match &expr.kind {
            ExprKind::Call { function, args, .. } => self.call(spec, expr, *function, args, parts),
            ExprKind::Binary(op, ..) => {
                self.meet(parts, matches!(op, BinaryOp::Add | BinaryOp::Sub))
            }
            _ if !holds_numbers(&expr.ty) => Meeting::default(),
            ExprKind::Literal(value) => {
                Meeting { literals: [value.clone()].into(), ..Meeting::default() }
            }
            ExprKind::Unary(UnaryOp::Negate, _) if parts[0].holders.is_empty() => {
                let negated = parts[0].literals.iter().filter_map(|value| match value {
                    Value::Int(number) => Some(Value::Int(-number)),
                    Value::Real(number) => Some(Value::Real(-number)),
                    _ => None,
                });
                Meeting { literals: negated.collect(), ..Meeting::default() }
            }
            ExprKind::Variable(id, _) => self.held_by(Holder::Variable(*id)),
            ExprKind::Constant(id) => self.held_by(Holder::Constant(*id)),
            ExprKind::Param(_, index) => self.held_by(Holder::Param(self.operation, *index)),
            ExprKind::Local(local) => self.held_by(Holder::Local(local.clone())),
            ExprKind::Select { .. } | ExprKind::Bind { binder: Binder::Lambda, .. } => {
                parts.swap_remove(0)
            }
            ExprKind::Update { .. } => {
                self.meet(parts.first().into_iter().chain(parts.last()).cloned(), false)
            }
            _ => self.meet(parts, false),
        };
        if holds_numbers(&expr.ty) { value } else { Meeting::default() }
    }

    fn call(
        &mut self,
        spec: &Spec,
        call: &Expr,
        id: FunctionId,
        args: &[Expr],
        mut parts: Vec<Meeting>,
    ) -> Meeting {
        let function = &spec.functions[id];
        let datatype = call.ty.as_datatype().filter(|_| {
            matches!(function.member, Some(Member::Primitive(Primitive::Construct(_))))
        });
        let Some(datatype) =
            datatype.or_else(|| function.member.and(args.first()?.ty.as_datatype()))
        else {
            let is_sum = matches!(function.definition, Definition::Sum);
            let holder = match is_sum {
                true if parts.iter().any(|it| !it.holders.is_empty()) => None,
                true => Some(Holder::Count),
                false => Some(Holder::Function(id)),
            };
            parts.extend(holder.map(|it| self.held_by(it)));
            return self.meet(parts, is_sum);
        };
        let layout = &datatype.layout;
        let field =
            |at: usize| Holder::Field(layout.first_function, layout.fields[at].name.clone());
        let written = match function.member {
            Some(Member::Read(at) | Member::Primitive(Primitive::Stored(at))) => {
                return self.held_by(field(at));
            }
            Some(Member::Primitive(Primitive::Construct(at))) => layout.fields_of(at),
            Some(Member::Update(at)) => at..at + 1,
            _ => 0..0,
        };
        for (at, value) in written.rev().zip(parts.into_iter().rev()) {
            let held = self.held_by(field(at));
            self.meet([held, value], false);
        }
        Meeting::default()
    }
}
