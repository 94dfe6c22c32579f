//! A story's events on a grid: time runs down, with a column for each replica. On a database, the
//! columns are the transaction that goes wrong, and the others.

use crate::report::counterexample::EventRow;
use crate::spec::history::causal::Replica;

#[derive(Default)]
pub struct Timeline {
    pub events: Vec<PlacedEvent>,
    pub messages: Vec<Arrow>,
    /// The rows from and before which the replicas go their own ways.
    pub apart: Option<(usize, usize)>,
}

pub struct PlacedEvent {
    /// Counts from 1, as CSS does.
    pub row: usize,
    pub text: EventRow,
}

/// An effect on its way to the other replica.
pub struct Arrow {
    pub is_from_a: bool,
    pub sent: usize,
    pub received: usize,
}

/// A call that has not reached the other replica yet.
struct InFlight {
    event: usize,
    from: Replica,
    row: usize,
}

impl PlacedEvent {
    pub fn class(&self) -> &'static str {
        match self.text.replica {
            None => "everywhere",
            Some(Replica(0)) => "at-a",
            Some(_) => "at-b",
        }
    }
}

impl Timeline {
    pub fn of(events: Vec<EventRow>) -> Timeline {
        let mut timeline = Timeline::default();
        let mut in_flight: Vec<InFlight> = Vec::new();
        for (event, text) in events.into_iter().enumerate().filter(|(_, text)| !text.is_blank()) {
            let is_shared_state = text.replica.is_none() && text.call.is_none();
            let arrives =
                |call: &mut InFlight| is_shared_state || text.delivery_of == Some(call.event);
            let arriving: Vec<_> = in_flight.extract_if(.., arrives).collect();
            let precedes = |earlier: &&PlacedEvent| {
                text.is_statement
                    || earlier
                        .text
                        .replica
                        .zip(text.replica)
                        .is_none_or(|(one, other)| one == other)
            };
            let earlier = timeline.events.iter().filter(precedes).map(|earlier| earlier.row);
            let row = earlier.chain(arriving.iter().map(|call| call.row)).max().unwrap_or(0) + 1;
            timeline.messages.extend(arriving.iter().map(|call| Arrow {
                is_from_a: call.from == Replica(0),
                sent: call.row,
                received: row,
            }));
            if let Some(from) = text.replica {
                let (first, end) = timeline.apart.unwrap_or((row, row));
                timeline.apart = Some((first, end.max(row + 1)));
                in_flight.extend(
                    (text.delivery_of.is_none() && !text.is_statement).then_some(InFlight {
                        event,
                        from,
                        row,
                    }),
                );
            }
            timeline.events.push(PlacedEvent { row, text });
        }
        timeline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_calls_share_a_row_and_arrive_after_they_are_made() {
        let at = |replica, delivery_of| EventRow {
            replica: Some(Replica(replica)),
            delivery_of,
            call: Some("f()".into()),
            ..EventRow::default()
        };
        let timeline = Timeline::of(vec![
            EventRow { entries: vec!["n = 0".into()], ..EventRow::default() },
            at(0, None),
            at(1, None),
            at(0, None),
            at(0, Some(2)),
            at(1, Some(1)),
            at(1, Some(3)),
        ]);
        let rows: Vec<_> = timeline.events.iter().map(|event| event.row).collect();
        assert_eq!(rows, [1, 2, 2, 3, 4, 3, 4]);
        let messages: Vec<_> =
            timeline.messages.iter().map(|it| (it.is_from_a, it.sent, it.received)).collect();
        assert_eq!(messages, [(false, 2, 4), (true, 2, 3), (true, 3, 4)]);
        assert_eq!(timeline.apart, Some((2, 5)));
    }
}
