//! A story's steps on a grid: time runs down, with a column for each replica.

use crate::verify::story::{Lane, Step};

#[derive(Default)]
pub struct Timeline {
    pub events: Vec<Event>,
    pub messages: Vec<Message>,
    /// The rows from and before which the replicas go their own ways.
    pub apart: Option<(usize, usize)>,
}

pub struct Event {
    /// Counts from 1, as CSS does.
    pub row: usize,
    pub step: Step,
}

/// An effect on its way to the other replica.
pub struct Message {
    pub from: Lane,
    pub sent: usize,
    pub received: usize,
}

impl Event {
    pub fn class(&self) -> &'static str {
        match self.step.lane {
            Lane::Everywhere => "everywhere",
            Lane::A => "at-a",
            Lane::B => "at-b",
        }
    }
}

impl Timeline {
    pub fn of(steps: &[Step]) -> Timeline {
        let mut timeline = Timeline::default();
        let mut in_flight: Vec<(usize, &Step)> = Vec::new();
        for step in steps.iter().filter(|step| step.call.is_some() || !step.entries.is_empty()) {
            let is_delivery = step.label.ends_with("receives");
            let arrives = |(_, sent): &(usize, &Step)| {
                is_delivery && sent.lane != step.lane && sent.call == step.call
            };
            let arriving = match in_flight.iter().position(arrives) {
                Some(at) => vec![in_flight.remove(at)],
                None if step.lane == Lane::Everywhere && step.call.is_none() => {
                    std::mem::take(&mut in_flight)
                }
                None => Vec::new(),
            };
            let precedes = |event: &&Event| {
                event.step.lane == step.lane
                    || [event.step.lane, step.lane].contains(&Lane::Everywhere)
            };
            let earlier = timeline.events.iter().filter(precedes).map(|event| event.row);
            let row = earlier.chain(arriving.iter().map(|(row, _)| *row)).max().unwrap_or(0) + 1;
            timeline.messages.extend(arriving.iter().map(|&(sent, by)| Message {
                from: by.lane,
                sent,
                received: row,
            }));
            if step.lane != Lane::Everywhere {
                let (first, end) = timeline.apart.unwrap_or((row, row));
                timeline.apart = Some((first, end.max(row + 1)));
                in_flight.extend((!is_delivery).then_some((row, step)));
            }
            timeline.events.push(Event { row, step: step.clone() });
        }
        timeline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_calls_share_a_row_and_arrive_after_they_are_made() {
        let step = |lane, label: &str, call: &str| Step {
            lane,
            label: label.into(),
            call: (!call.is_empty()).then(|| call.into()),
            entries: vec!["n = 0".into()],
        };
        let timeline = Timeline::of(&[
            step(Lane::Everywhere, "start", ""),
            step(Lane::A, "replica A", "f()"),
            step(Lane::B, "replica B", "g()"),
            step(Lane::A, "replica A", "h()"),
            step(Lane::A, "A receives", "g()"),
            step(Lane::B, "B receives", "f()"),
            step(Lane::B, "B receives", "h()"),
        ]);
        let rows: Vec<_> = timeline.events.iter().map(|event| event.row).collect();
        assert_eq!(rows, [1, 2, 2, 3, 4, 3, 4]);
        let messages: Vec<_> =
            timeline.messages.iter().map(|it| (it.from, it.sent, it.received)).collect();
        assert_eq!(messages, [(Lane::B, 2, 4), (Lane::A, 2, 3), (Lane::A, 3, 4)]);
        assert_eq!(timeline.apart, Some((2, 5)));
    }
}
