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
        text::uncallable(spec, operation).iter().map(|line| line.trim()).join(" ")
    });
    Protocol {
        title: match &interface.per {
            Some(ty) => format!("Call protocol of one {ty}"),
            None => "Call protocol".into(),
        },
        states: interface.states,
        transitions: interface.edges(),
        remarks: observed.into_iter().chain([text::claim(interface)]).chain(uncallable).collect(),
    }
}
