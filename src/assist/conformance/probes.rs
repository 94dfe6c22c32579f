//! Finds the calls of one operation that are worth making in a state: allowed ones, those that miss
//! one precondition, and the two on either side of a bound.

use fastrand::Rng;
use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;

use super::driver::DRIVERS;
use super::rules::{Rules, Ruling};
use crate::assist::interpreter::Interpreter;
use crate::assist::sampler::number;
use crate::spec::history::Call;
use crate::spec::{OperationId, Parameter, Role, State, Type, Value};

/// How often one argument is changed, in search of a call that misses less.
const CHANGES: usize = 8;
/// A bound is looked for at distances that grow by this factor, up to 2^30.
const STRIDE: i64 = 32;
const STRIDES: u32 = 6;
/// A real misses its bound by one of these parts, which a float holds exactly.
const PARTS_OF_ONE: i64 = 16;

pub struct Prober<'a> {
    pub interpreter: Interpreter<'a>,
    pub rules: &'a Rules,
    pub state: &'a State,
}

impl Prober<'_> {
    pub fn rule(&self, operation: OperationId, arguments: Vec<Value>) -> Option<Ruling> {
        self.rules.rule(self.interpreter, Call { operation, arguments }, self.state)
    }

    /// Some begin with arguments of the call `like`, so that calls meet on the same keys.
    pub fn probes(&self, rng: &mut Rng, id: OperationId, like: Option<&Call>) -> Vec<Ruling> {
        let params = self.interpreter.spec.operations[id].declared_params();
        let first = params.iter().enumerate().map(|(at, param)| {
            let borrowed = like.and_then(|like| self.borrowed(rng, (id, at), like));
            borrowed.unwrap_or_else(|| self.argument(rng, param))
        });
        let Some(mut best) = self.rule(id, first.collect()) else { return Vec::new() };
        let mut found = vec![best.clone()];
        for _ in 0..CHANGES.min(4 * params.len()) {
            let (at, mut arguments) = (rng.usize(..params.len()), best.call.arguments.clone());
            arguments[at] = self.argument(rng, &params[at]);
            let is_new = found.iter().all(|known| known.call.arguments != arguments);
            let Some(changed) = is_new.then(|| self.rule(id, arguments)).flatten() else {
                continue;
            };
            if changed.missed.len() <= best.missed.len() {
                best = changed.clone();
            }
            found.push(changed);
        }
        let amounts =
            params.iter().positions(|it| it.ty.is_number() && !matches!(it.role, Role::Replica));
        if let Some(at) = rng.choice(amounts.collect_vec()).filter(|_| best.is_allowed()) {
            found.extend(
                [1, -1].into_iter().filter_map(|sign| self.edge(&best, at, sign)).flatten(),
            );
        }
        found
    }

    fn borrowed(
        &self,
        rng: &mut Rng,
        (id, at): (OperationId, usize),
        like: &Call,
    ) -> Option<Value> {
        let operations = &self.interpreter.spec.operations;
        let param = &operations[id].params[at];
        if rng.u8(..4) == 0 || matches!(param.role, Role::Replica) {
            return None;
        }
        if like.operation == id && rng.u8(..3) > 0 {
            return like.arguments.get(at).cloned();
        }
        let theirs = operations[like.operation].params.iter().zip(&like.arguments);
        let fitting = theirs.filter(|(other, _)| other.ty == param.ty && param.ty.is_opaque());
        rng.choice(fitting.collect_vec()).map(|(_, value)| value.clone())
    }

    fn argument(&self, rng: &mut Rng, param: &Parameter) -> Value {
        let driver = rng.u32(..DRIVERS as u32);
        match (&param.role, &param.ty) {
            (Role::Replica, ty) if ty.is_opaque() => {
                Value::Element(ty.clone(), driver % self.interpreter.world.size(ty))
            }
            (Role::Replica, Type::Real) => Value::Real(BigInt::from(driver).into()),
            (Role::Replica, _) => Value::Int(driver.into()),
            (_, ty) => self.interpreter.sampler().value(rng, ty, self.state),
        }
    }

    /// The last allowed call and the first refused one, as one number moves in one direction.
    fn edge(&self, allowed: &Ruling, at: usize, sign: i64) -> Option<[Ruling; 2]> {
        let Call { operation, arguments } = &allowed.call;
        let origin = number(&arguments[at])?;
        let moved = |distance: i64| {
            let (mut arguments, offset) = (arguments.clone(), BigInt::from(sign * distance));
            arguments[at] = match arguments[at] {
                Value::Real(_) => {
                    Value::Real(&origin + BigRational::new(offset, PARTS_OF_ONE.into()))
                }
                _ => Value::Int(origin.to_integer() + offset),
            };
            self.rule(*operation, arguments).map(|ruling| (distance, ruling))
        };
        let mut tries = (0..=STRIDES).map_while(|power| moved(STRIDE.pow(power)));
        let mut outside = tries.find(|(_, ruling)| !ruling.is_allowed())?;
        let mut inside = (0, allowed.clone());
        while outside.0 - inside.0 > 1 {
            let middle = moved(inside.0.midpoint(outside.0))?;
            if middle.1.is_allowed() { inside = middle } else { outside = middle }
        }
        Some([inside.1, outside.1])
    }
}
