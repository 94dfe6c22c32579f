//! What the spec says of one call, and how close the call comes to the edges of that.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use num_rational::BigRational;
use num_traits::{One, Signed};
use rustc_hash::FxHasher;
use typed_index_collections::TiVec;

use super::driver::DRIVERS;
use crate::assist::dependencies::Dependencies;
use crate::assist::interpreter::{Interpreter, with_call};
use crate::assist::routes::named_replica;
use crate::assist::sampler::number;
use crate::spec::history::Call;
use crate::spec::rewrite::inline;
use crate::spec::{
    BinaryOp, Expr, ExprKind, KeysWhere, Operation, OperationId, Role, Spec, State, Type, UnaryOp,
    Value,
};

const MAX_ATOMS: usize = 24;

/// A call of the operation that is allowed, or that misses this precondition alone.
pub type Goal = (OperationId, Option<usize>);

pub struct Rules {
    pub operations: TiVec<OperationId, OperationRules>,
}

pub struct OperationRules {
    /// As written, without the equations of the `let`s.
    pub preconditions: Vec<Expr>,
    pub is_testable: bool,
    /// Whether a precondition has a quantifier or a sum.
    pub reads_many_rows: bool,
    /// The simplest conditions in its preconditions, and in the branches of its effect.
    atoms: Vec<Expr>,
}

/// A call as the spec sees it in one state.
#[derive(Clone)]
pub struct Ruling {
    pub call: Call,
    /// With the values of the `let`s.
    pub arguments: Vec<Value>,
    /// The preconditions that are false, by index.
    pub missed: Vec<usize>,
}

impl Ruling {
    pub fn is_allowed(&self) -> bool {
        self.missed.is_empty()
    }
}

impl Rules {
    pub fn of(spec: &Spec) -> Rules {
        Rules {
            operations: spec.operations.iter().map(|it| OperationRules::of(spec, it)).collect(),
        }
    }

    pub fn testable(&self) -> impl Iterator<Item = OperationId> {
        self.operations.keys_where(|it| it.is_testable)
    }

    pub fn goals(&self, id: OperationId) -> impl Iterator<Item = Goal> + use<> {
        let misses = (0..self.operations[id].preconditions.len()).map(Some);
        [None].into_iter().chain(misses).map(move |missed| (id, missed))
    }

    /// `None` if a precondition cannot be evaluated.
    pub fn rule(&self, interpreter: Interpreter, call: Call, state: &State) -> Option<Ruling> {
        let arguments = interpreter.with_reads(call.operation, &call.arguments, state)?;
        let mut missed = Vec::new();
        for (at, clause) in self.operations[call.operation].preconditions.iter().enumerate() {
            let holds = interpreter.evaluator.holds(clause, with_call(state, &arguments)).ok()?;
            missed.extend((!holds).then_some(at));
        }
        Some(Ruling { call, arguments, missed })
    }

    /// The same for two calls that an implementation is likely to treat alike: each condition has
    /// the same truth and is as close to tipping, and the same arguments are equal.
    pub fn situation(&self, interpreter: Interpreter, ruling: &Ruling, state: &State) -> u64 {
        let (id, mut hasher) = (ruling.call.operation, FxHasher::default());
        let value =
            |expr| interpreter.evaluator.value(expr, with_call(state, &ruling.arguments)).ok();
        let is_named = |value: &Value| {
            let mut constants = interpreter.spec.constants.iter().zip(&interpreter.world.constants);
            constants.any(|(constant, named)| constant.unique && named == value)
        };
        (id, &ruling.missed).hash(&mut hasher);
        for atom in &self.operations[id].atoms {
            match &atom.kind {
                ExprKind::Binary(_, left, right) if left.ty.is_number() => {
                    let sides = [left, right].map(|side| number(&value(side)?));
                    let [Some(left), Some(right)] = sides else { continue };
                    let gap = left - right;
                    (gap.signum(), gap.abs() <= BigRational::one()).hash(&mut hasher);
                }
                ExprKind::Binary(_, left, right) if left.ty.is_opaque() => {
                    let [left, right] = [left, right].map(value);
                    (left == right, left.filter(is_named), right.filter(is_named))
                        .hash(&mut hasher);
                }
                _ => value(atom).hash(&mut hasher),
            }
        }
        let named =
            ruling.call.arguments.iter().filter(|it| is_named(it) || matches!(it, Value::Bool(_)));
        (named.collect_vec(), equal_ids(&ruling.call.arguments)).hash(&mut hasher);
        hasher.finish()
    }
}

/// For each id among the arguments, the first place at which it stands.
pub fn equal_ids(arguments: &[Value]) -> Vec<usize> {
    let ids = arguments.iter().filter(|it| matches!(it, Value::Element(..))).collect_vec();
    ids.iter().filter_map(|id| ids.iter().position(|other| other == id)).collect()
}

/// Whether one of the drivers can make the call.
pub fn has_driver(spec: &Spec, call: &Call) -> bool {
    named_replica(spec, call).is_none_or(|replica| replica < DRIVERS)
}

impl OperationRules {
    fn of(spec: &Spec, operation: &Operation) -> OperationRules {
        let defines_let = |clause: &Expr| {
            clause.equations().iter().any(|(name, value)| match name.kind {
                ExprKind::Param(_, at) => {
                    matches!(&operation.params[at].role, Role::Read(read) if read.same_as(value))
                }
                _ => false,
            })
        };
        let all = operation.requires.iter().chain(&operation.origin_requires);
        let is_testable = (all.clone().chain(&operation.ensures))
            .all(|clause| !Dependencies::of(spec, clause).calls_open_function);
        let preconditions = all.filter(|it| !defines_let(it)).cloned();
        let preconditions = preconditions.sorted_by_key(|it| it.span.start).collect_vec();
        let mut atoms = Vec::new();
        for clause in &preconditions {
            add_atoms(&inline(spec, clause, &|_| true), &mut atoms);
        }
        for clause in &operation.ensures {
            add_branches(&inline(spec, clause, &|_| true), &mut atoms);
        }
        let reads_many_rows = preconditions.iter().any(|it| Dependencies::of(spec, it).is_costly);
        OperationRules { preconditions, is_testable, reads_many_rows, atoms }
    }
}

fn add_atoms(condition: &Expr, atoms: &mut Vec<Expr>) {
    let is_connective = match &condition.kind {
        ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Unary(UnaryOp::Not, _) => true,
        ExprKind::Binary(BinaryOp::Implies | BinaryOp::Iff, ..) => true,
        ExprKind::If(..) => condition.ty == Type::Bool,
        _ => false,
    };
    if is_connective {
        condition.children().into_iter().for_each(|part| add_atoms(part, atoms));
    } else if atoms.len() < MAX_ATOMS && !atoms.iter().any(|known| known.same_as(condition)) {
        atoms.push(condition.clone());
    }
}

fn add_branches(effect: &Expr, atoms: &mut Vec<Expr>) {
    match &effect.kind {
        ExprKind::Bind { .. } => return,
        ExprKind::If(test, ..) | ExprKind::Binary(BinaryOp::Implies, test, _) => {
            add_atoms(test, atoms)
        }
        _ => {}
    }
    effect.children().into_iter().for_each(|part| add_branches(part, atoms));
}
