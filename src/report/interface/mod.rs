//! The automaton of `cec interface`, in each format.

pub mod graph;
pub mod text;

use itertools::Itertools;
use serde::Serialize;

use super::html::Protocol;
use super::json::document;
use crate::assist::interface::{CheckedLog, Interface};
use crate::text::english::quoted;

#[derive(Serialize)]
struct Document<'a> {
    initial: usize,
    most_permissive: bool,
    #[serde(flatten)]
    interface: &'a Interface,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<&'a CheckedLog>,
}

pub fn json(interface: &Interface, trace: Option<&CheckedLog>) -> String {
    let most_permissive = interface.is_most_permissive();
    document(&Document { initial: 0, most_permissive, interface, trace })
}

/// Its section of the HTML page.
pub fn protocol(interface: &Interface) -> Protocol {
    let observed = (!interface.observations.is_empty()).then(|| {
        format!("After each call the client sees {}.", quoted(&interface.observations, ", "))
    });
    let uncallable = (interface.never_callable.iter())
        .map(|operation| text::uncallable(operation).iter().map(|line| line.trim()).join(" "));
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
