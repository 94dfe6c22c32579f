//! The parts of a history in words.

use itertools::Itertools;

use crate::spec::history::causal::CausalHistory;
use crate::spec::history::{Call, Entry};
use crate::spec::{Parameter, Spec, World, print};
use crate::text::english;
use crate::verify::reach::{LEAD_UP, Reach};

/// Each parameter of a call with its value. The declared ones come first.
fn arguments<'a>(spec: &'a Spec, world: &World, call: &Call) -> [Vec<(&'a Parameter, String)>; 2] {
    let operation = &spec.operations[call.operation];
    let values = call.arguments.iter().map(|value| print::value(spec, world, value));
    let mut declared = operation.params.iter().zip(values).collect_vec();
    let read = declared.split_off(operation.declared_params().len());
    [declared, read]
}

/// Such as `withdraw(Client1, 1)`.
pub fn call(spec: &Spec, world: &World, call: &Call) -> String {
    let [declared, _] = arguments(spec, world, call);
    let values = declared.iter().map(|(_, value)| value).join(", ");
    format!("{}({values})", spec.operations[call.operation].name)
}

/// Such as `withdraw(client: Client1, amount: 1)`.
pub fn call_with_names(spec: &Spec, world: &World, call: &Call) -> String {
    let [declared, _] = arguments(spec, world, call);
    let named = declared.iter().map(|(param, value)| format!("{}: {value}", param.name)).join(", ");
    format!("{}({named})", spec.operations[call.operation].name)
}

/// Such as `rate(Concert1) with seen = 0`.
pub fn call_with_reads(spec: &Spec, world: &World, made: &Call) -> String {
    let [_, read] = arguments(spec, world, made);
    let read = read.iter().map(|(param, value)| format!("{} = {value}", param.name)).join(", ");
    let with = if read.is_empty() { "" } else { " with " };
    format!("{}{with}{read}", call(spec, world, made))
}

/// Such as `balances[Client1] = 0`.
pub fn entry(spec: &Spec, world: &World, Entry { cell, value }: &Entry) -> String {
    format!("{} = {}", cell.show(spec, world), print::value(spec, world, value))
}

/// Whether and how a failure is reached from `@start`, if that is known.
pub fn reach(spec: &Spec, reach: &Reach) -> Option<String> {
    match reach {
        Reach::Found(history) => Some(format!("reachable from `@start`: {}", way(spec, history))),
        Reach::NotWithin(depth) => Some(format!(
            "not reachable from `@start` within {} made in turn; if it never is, the invariant is too weak, and `cec mine` may find what it lacks",
            english::count(*depth, "call")
        )),
        Reach::Undecided => None,
    }
}

/// The calls in the order in which they are made, and then those that come from a stale replica.
fn way(spec: &Spec, history: &CausalHistory) -> String {
    let (lead_up, failing): (Vec<_>, Vec<_>) =
        history.calls().partition(|it| it.replica == LEAD_UP);
    let (current, stale): (Vec<_>, Vec<_>) =
        failing.into_iter().partition(|it| history.received_by(it.replica) == lead_up.len());
    let show = |made: &Call| call(spec, &history.world, made);
    let last = current.iter().map(|it| show(&it.call)).join(" alongside ");
    let last = Some(last).filter(|calls| !calls.is_empty());
    let in_turn = lead_up.iter().map(|it| show(&it.call)).chain(last).join(", then ");
    let late = stale.iter().map(|it| {
        let seen = match history.received_by(it.replica) {
            0 => "none of these calls".into(),
            1 => "only the first call".into(),
            count => format!("only the first {count} calls"),
        };
        format!("{} arrives late, from a stale replica that had seen {seen}", show(&it.call))
    });
    std::iter::once(in_turn).chain(late).join("; ")
}
