//! Cuts a failing script down to few calls and small numbers, by trying each cut on the service.

use std::mem::{Discriminant, discriminant};
use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use num_rational::BigRational;
use num_traits::Signed;

use super::clash::Clash;
use super::explorer::Walk;
use super::failure::TestFailure;
use super::service::{Script, Service, Step, Stopped};
use crate::assist::routes::{Route, named_replica};
use crate::assist::sampler::{lessened, number, smaller};
use crate::spec::{Spec, Value};

/// It comes on top of the budget.
const SHRINKING_TIME: Duration = Duration::from_secs(10);
/// How often a smaller race is tried before it is given up.
const TRIALS: usize = 40;
/// How many of the shortest parts of its lead-up are tried with every number at one.
const PARTS: usize = 200;

/// A driver's fault ends the shrinking, and takes nothing from the failure that was seen.
pub fn shrink(
    service: &mut Service,
    mut script: Script,
    mut failure: Box<TestFailure>,
) -> Box<TestFailure> {
    let (deadline, rng) = (Instant::now() + SHRINKING_TIME, &mut Rng::with_seed(0));
    loop {
        let (size, clash) = (script.size(), clash_of(service, &script));
        let stop = variants(service.spec(), &script)
            .filter(|variant| variant.size() < size)
            .take_while(|_| Instant::now() < deadline)
            .find_map(|variant| attempt(service, variant, clash, rng, deadline).err());
        match stop {
            Some(Stopped::Failure(smaller, found)) => (script, failure) = (*smaller, found),
            Some(Stopped::Fault(_)) | None => return failure,
        }
    }
}

/// The kind of clash between the two calls of a race, by the spec.
fn clash_of(service: &Service, script: &Script) -> Option<Discriminant<Clash>> {
    let (lead_up, racing) = script.split();
    let racing = racing?.clone().map(|step| step.call);
    let calls = lead_up.iter().map(|step| step.call.clone()).collect();
    let route = Route { start: script.start.clone(), calls };
    let clash = service.runnable.in_world(&route.start.world, |interpreter| {
        Clash::between(interpreter, &racing, &Walk::along(interpreter, &route).state)
    });
    clash.as_ref().map(discriminant)
}

/// A race takes many trials, so it is tried only if its calls still clash as they did.
fn attempt(
    service: &mut Service,
    script: Script,
    clash: Option<Discriminant<Clash>>,
    rng: &mut Rng,
    deadline: Instant,
) -> Result<(), Stopped> {
    if script.offset.is_none() {
        return service.run(&script, deadline).map(drop);
    }
    let trials = if clash_of(service, &script) == clash { TRIALS } else { 0 };
    for _ in (0..trials).take_while(|_| Instant::now() < deadline) {
        service.run(&script.clone().timed_anew(service, rng), deadline)?;
    }
    Ok(())
}

impl Script {
    /// Shrinking lowers this, and so it ends. A failure that needs no race is the plainer one.
    fn size(&self) -> (bool, usize, BigRational, usize) {
        let magnitude = self.numbers().filter_map(number).map(|it| it.abs()).sum();
        let elsewhere = self.split().0.iter().filter(|step| step.driver > 0).count();
        (self.offset.is_some(), self.steps.len(), magnitude, elsewhere)
    }

    fn numbers(&self) -> impl Iterator<Item = &Value> {
        self.steps.iter().flat_map(|step| &step.call.arguments).filter(|it| number(it).is_some())
    }

    /// `change` is told the index of the step.
    fn with_numbers(&self, change: impl Fn(usize, &Value) -> Option<Value>) -> Vec<Step> {
        let mut steps = self.steps.clone();
        for (at, step) in steps.iter_mut().enumerate() {
            for value in &mut step.call.arguments {
                *value = change(at, value).unwrap_or_else(|| value.clone());
            }
        }
        steps
    }
}

/// Scripts that may fail too, the boldest first.
fn variants<'s>(spec: &'s Spec, script: &'s Script) -> impl Iterator<Item = Script> + 's {
    let (steps, (in_turn, racing)) = (&script.steps, script.split());
    let orders = racing.into_iter().flat_map(|racing| racing.iter().cloned().permutations(2));
    let serial = orders.map(move |order| Script {
        steps: [in_turn, &order].concat(),
        offset: None,
        ..script.clone()
    });

    let length = in_turn.len();
    let widths = std::iter::successors(Some(length.div_ceil(2)), |width| Some(width / 2));
    let cuts = widths.take_while(|&width| width > 0).flat_map(move |width| {
        let without = move |from| [&steps[..from], &steps[length.min(from + width)..]].concat();
        (0..length).step_by(width).map(without)
    });
    let levelled = script.with_numbers(|_, value| smaller(value).into_iter().nth(1));
    let (ones, raced) = levelled.split_at(length);
    let parts = ones.iter().cloned().powerset().take(if racing.is_some() { PARTS } else { 0 });
    let parts = parts.map(|part| [&part, raced].concat()).collect_vec();
    let everywhere = script.numbers().sorted().dedup().flat_map(move |old| {
        let replace =
            move |new: Value| script.with_numbers(|_, it| (it == old).then(|| new.clone()));
        smaller(old).into_iter().map(replace)
    });
    // A call that misses a bound by one goes on missing it if the bound moves with it.
    let together = [2, 3].map(|choice| {
        script.with_numbers(|_, value| {
            smaller(value)
                .into_iter()
                .nth(choice)
                .filter(|it| number(it) != Some(BigRational::default()))
        })
    });
    let singly = (0..steps.len()).cartesian_product(0..4).map(|(at, choice)| {
        script.with_numbers(|index, value| {
            smaller(value).into_iter().nth(choice).filter(|_| index == at)
        })
    });
    // Calls whose numbers balance each other can only go together.
    let offset = (0..length).cartesian_product(0..steps.len()).filter_map(|(gone, other)| {
        let amount = steps[gone].call.arguments.iter().find_map(number)?.abs();
        let mut rest = script.with_numbers(|at, it| lessened(it, &amount).filter(|_| at == other));
        rest.remove(gone);
        Some(rest)
    });
    let relocated = (0..length).map(|at| {
        let mut steps = steps.clone();
        steps[at].driver = 0;
        steps
    });
    let keeps_replicas = move |steps: &Vec<Step>| {
        steps.iter().all(|step| named_replica(spec, &step.call).is_none_or(|it| it == step.driver))
    };
    let changed = parts
        .into_iter()
        .chain(cuts)
        .chain([levelled])
        .chain(together)
        .chain(everywhere)
        .chain(singly)
        .chain(offset)
        .chain(relocated);
    serial.chain(changed.filter(keeps_replicas).map(|steps| Script { steps, ..script.clone() }))
}
