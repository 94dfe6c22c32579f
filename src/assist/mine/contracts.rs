//! What each operation seems to require, and to do.

use itertools::Itertools;

use super::rows::Sample;
use super::shapes::number;
use super::terms::TermKind;
use super::vocabulary::Vocabulary;
use crate::assist::interpreter::with_call;
use crate::assist::prove::{self, constant};
use crate::prover::engine::Engine;
use crate::spec::query::{Claim, Frame, StateOrigin};
use crate::spec::{
    BinaryOp, Expr, ExprKind, KeysWhere, OperationId, Side, Spec, Time, Type, Value,
};
use crate::verify::check::obligation::START;

const MAX_TERMS: usize = 32;
/// A guess that fewer calls bear out is shown only if it is proved.
const LEAST_SUPPORT: u64 = 5;

/// The values of an operation's terms at one moment.
pub type TermValues = Vec<Option<i128>>;

#[derive(Clone, Copy)]
enum Operand {
    Before(usize),
    After(usize),
    Number(i128),
}

/// `left op right + step`, or `- step`.
struct ClauseTemplate {
    left: Operand,
    op: BinaryOp,
    right: Operand,
    step: Option<(BinaryOp, Operand)>,
    support: u64,
}

pub struct Contract {
    operation: OperationId,
    /// Its scalar parameters, the names that an entry may hold, and then the entries at its keys.
    terms: Vec<Expr>,
    params: usize,
    first_entry: usize,
    guesses: Vec<ClauseTemplate>,
    /// Whether a call has changed each term; `None` until one shows both its values.
    has_changed: Vec<Option<bool>>,
    pub calls: u64,
}

pub struct ContractClause {
    pub expr: Expr,
    pub is_effect: bool,
    /// Whether it follows from the operation's own clauses and the proved invariants.
    pub is_proved: bool,
    pub support: u64,
}

impl Contract {
    pub fn new(spec: &Spec, words: &Vocabulary, id: OperationId) -> Contract {
        let operation = &spec.operations[id];
        let params =
            operation.declared_params().iter().positions(|param| param.ty.as_map().is_none());
        let mut terms =
            params.map(|index| operation.param(Side::First, index)).take(MAX_TERMS).collect_vec();
        let params = terms.len();
        let places = words.terms.iter().filter(|term| term.kind == TermKind::Place);
        let is_hidden = |name: &str| operation.params.iter().any(|param| param.name == name);
        let can_be_written = |term: &Expr| {
            !term.contains(&|part| match part.kind {
                ExprKind::Variable(id, _) => is_hidden(&spec.variables[id].name),
                ExprKind::Constant(id) => is_hidden(&spec.constants[id].name),
                _ => false,
            })
        };
        let is_held = |ty: &Type| places.clone().any(|place| place.expr.ty == *ty);
        let names = spec.constants.keys_where(|it| it.unique && is_held(&it.ty));
        terms.extend(names.map(|id| constant(spec, id)).filter(can_be_written).take(MAX_TERMS / 2));
        let first_entry = terms.len();
        for entry in places.flat_map(|place| words.keys.at_params(&place.expr, operation)) {
            if terms.len() < MAX_TERMS
                && can_be_written(&entry)
                && !terms.iter().any(|known| known.same_as(&entry))
            {
                terms.push(entry);
            }
        }
        let has_changed = vec![None; terms.len()];
        let mut contract = Contract {
            operation: id,
            terms,
            params,
            first_entry,
            guesses: Vec::new(),
            has_changed,
            calls: 0,
        };
        contract.guess_preconditions();
        contract
    }

    fn guess(
        &mut self,
        left: Operand,
        op: BinaryOp,
        right: Operand,
        step: Option<(BinaryOp, Operand)>,
    ) {
        self.guesses.push(ClauseTemplate { left, op, right, step, support: 0 });
    }

    fn guess_preconditions(&mut self) {
        use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
        use Operand::{Before, Number};
        let types = self.terms.iter().map(|term| term.ty.clone()).collect_vec();
        for (at, ty) in types.iter().enumerate() {
            let is_name = |at| (self.params..self.first_entry).contains(&at);
            let others = (0..at.min(self.first_entry)).filter(|&other| types[other] == *ty);
            let others = others.map(|other| (other, is_name(other)));
            for (other, is_name) in others.filter(|_| !is_name(at)).collect_vec() {
                let ops: &[_] = match (is_name, ty.is_number()) {
                    (true, _) => &[Eq],
                    (_, true) => &[Eq, Gt, Lt, Ge, Le],
                    _ => &[Eq, Ne],
                };
                ops.iter().for_each(|&op| self.guess(Before(at), op, Before(other), None));
            }
        }
        let relations = std::mem::take(&mut self.guesses);
        for (at, ty) in types.iter().enumerate() {
            let tests: &[_] = match ty {
                Type::Bool => &[(Eq, 1), (Eq, 0)],
                Type::Int | Type::Real => &[(Eq, 0), (Gt, 0), (Lt, 0), (Ge, 0), (Le, 0)],
                _ => &[],
            };
            tests.iter().for_each(|&(op, value)| self.guess(Before(at), op, Number(value), None));
        }
        self.guesses.extend(relations);
    }

    /// The templates for an entry's effect take their numbers from the first call that shows it.
    fn guess_effects(&mut self, at: usize, before: i128, after: i128) {
        use BinaryOp::{Add, Eq, Ge, Le, Sub};
        use Operand::{After, Before, Number};
        let ty = self.terms[at].ty.clone();
        for param in (0..self.first_entry).filter(|&param| self.terms[param].ty == ty).collect_vec()
        {
            self.guess(After(at), Eq, Before(param), None);
            for op in [Add, Sub].into_iter().filter(|_| ty.is_number()) {
                self.guess(After(at), Eq, Before(at), Some((op, Before(param))));
            }
        }
        if ty.is_number() {
            let op = if after > before { Add } else { Sub };
            self.guess(After(at), Eq, Before(at), Some((op, Number((after - before).abs()))));
        }
        if !ty.is_opaque() {
            self.guess(After(at), Eq, Number(after), None);
        }
        if ty.is_number() {
            [Ge, Le].into_iter().for_each(|op| self.guess(After(at), op, Before(at), None));
        }
    }

    pub fn read(&self, sample: &Sample, arguments: &[Value]) -> TermValues {
        let (reader, env) = (sample.reader(), with_call(sample.state, arguments));
        self.terms.iter().map(|term| reader(term, env)).collect()
    }

    /// Takes a call, from readings before and after it.
    pub fn add(&mut self, before: &TermValues, after: &TermValues) {
        self.calls += 1;
        for at in self.first_entry..self.terms.len() {
            let (Some(old), Some(new)) = (before[at], after[at]) else { continue };
            if self.has_changed[at].is_none() {
                self.guess_effects(at, old, new);
            }
            *self.has_changed[at].get_or_insert(false) |= old != new;
        }
        self.guesses.retain_mut(|guess| {
            let verdict = guess.holds(before, after);
            guess.support += u64::from(verdict.is_some());
            verdict != Some(false)
        });
    }

    /// The guesses that stand, less those that follow from `facts` and from each other.
    pub fn clauses(&self, engine: &Engine, facts: &[Expr]) -> Vec<ContractClause> {
        let (whole, after) = prove::step(&engine.spec, facts, self.operation);
        let claim = |clause: &ContractClause| {
            let now = if clause.is_effect { after } else { START };
            Claim { expr: clause.expr.clone(), frame: Frame::between(START, now) }
        };
        let mut clauses = Vec::new();
        let is_idle = |guess: &ClauseTemplate| matches!(guess.left, Operand::After(at) if self.has_changed[at] != Some(true));
        for guess in self.guesses.iter().filter(|guess| guess.support > 0 && !is_idle(guess)) {
            let is_effect = matches!(guess.left, Operand::After(_));
            let mut clause = ContractClause {
                expr: self.expr(guess),
                is_effect,
                is_proved: false,
                support: guess.support,
            };
            clause.is_proved = prove::follows(engine, &whole, claim(&clause));
            if clause.is_proved || clause.support >= LEAST_SUPPORT {
                clauses.push(clause);
            }
        }
        for at in (0..clauses.len()).rev() {
            let clause = clauses.remove(at);
            let mut query = prove::given(facts);
            query.add_call(self.operation);
            query.add_state(StateOrigin::Free);
            let reasons = clauses.iter().filter(|other| {
                (other.is_proved || !clause.is_proved) && (clause.is_effect || !other.is_effect)
            });
            query.assumptions.extend(reasons.map(claim));
            if !prove::follows(engine, &query, claim(&clause)) {
                clauses.insert(at, clause);
            }
        }
        // Without the solver, most of them say the same.
        if engine.cancel.is_cancelled() { Vec::new() } else { clauses }
    }

    fn expr(&self, guess: &ClauseTemplate) -> Expr {
        let (Operand::Before(subject) | Operand::After(subject)) = guess.left else {
            return Expr::bool(true);
        };
        let (left, is_effect) = (&self.terms[subject], matches!(guess.left, Operand::After(_)));
        let show = |operand| match operand {
            Operand::Before(at) if is_effect => self.terms[at].read_at(Time::Old),
            Operand::Before(at) | Operand::After(at) => self.terms[at].clone(),
            Operand::Number(value) => number(value, &left.ty),
        };
        match (&left.ty, guess.right, guess.step) {
            (Type::Bool, Operand::Number(0), _) => left.negated(),
            (Type::Bool, Operand::Number(_), _) => left.clone(),
            (_, right, None) => Expr::binary(guess.op, left.clone(), show(right)),
            (_, right, Some((op, step))) => {
                Expr::binary(guess.op, left.clone(), Expr::binary(op, show(right), show(step)))
            }
        }
    }
}

impl ClauseTemplate {
    fn holds(&self, before: &TermValues, after: &TermValues) -> Option<bool> {
        let value = |operand| match operand {
            Operand::Before(at) => before[at],
            Operand::After(at) => after[at],
            Operand::Number(value) => Some(value),
        };
        let step = match self.step {
            Some((BinaryOp::Sub, step)) => -value(step)?,
            Some((_, step)) => value(step)?,
            None => 0,
        };
        let order = value(self.left)?.cmp(&(value(self.right)? + step));
        Some(match self.op {
            BinaryOp::Lt => order.is_lt(),
            BinaryOp::Le => order.is_le(),
            BinaryOp::Gt => order.is_gt(),
            BinaryOp::Ge => order.is_ge(),
            BinaryOp::Ne => order.is_ne(),
            _ => order.is_eq(),
        })
    }
}
