//! The automaton of `cec interface`, in each format.

pub mod graph;
mod json;
pub mod text;

use itertools::Itertools;

pub use json::json;

use super::html::Protocol;
use crate::assist::interface::Interface;
use crate::spec::Spec;
use crate::text::english::quoted;

/// Its section of the HTML page.
pub fn protocol(spec: &Spec, interface: &Interface) -> Protocol {
    let observed = (!interface.observations.is_empty()).then(|| {
        format!("After each call the client sees {}.", quoted(&interface.observations, ", "))
    });
    let uncallable = (interface.never_callable.iter()).map(|operation| {
        text::uncallable(spec, interface, operation).iter().map(|line| line.trim()).join(" ")
    });
    let names = interface.life_cycle.as_ref().map(|_| {
        format!(
            "The states are {}.",
            (0..interface.states).map(|it| interface.state(it)).join("; ")
        )
    });
    let remarks = names.into_iter().chain(observed).chain(text::legend(interface));
    Protocol {
        title: match &interface.per {
            Some(ty) => format!("Call protocol of one {ty}"),
            None => "Call protocol".into(),
        },
        states: interface.states,
        transitions: interface.edges(),
        remarks: remarks.chain([text::claim(interface)]).chain(uncallable).collect(),
    }
}
