//! What a test through a driver found, in words.

use itertools::Itertools;

use super::{
    NO_START_STATE, TestReport, coverage, entries, indented, json, lines, mismatch, sarif,
    where_entries,
};
use crate::assist::conformance::{
    DriverFault, DriverTest, DriverTrouble, Ending, Exchange, Objection, TestFailure, TestResult,
};
use crate::report::history;
use crate::spec::{Spec, print};

pub struct DriverReport<'a> {
    pub spec: &'a Spec,
    pub test: &'a DriverTest,
}

impl DriverReport<'_> {
    pub(super) fn failure(&self) -> Option<&TestFailure> {
        if let Ending::Failure(failure) = &self.test.ending { Some(failure) } else { None }
    }

    /// Why the result is `unknown`.
    pub(super) fn reason(&self) -> Option<String> {
        match &self.test.ending {
            Ending::NothingFound | Ending::Failure(_) => None,
            Ending::Fault(fault) => Some(trouble(fault)),
            Ending::NoStartState => Some(NO_START_STATE.into()),
            Ending::NoCall => Some("no call was made".into()),
        }
    }

    pub(super) fn last_words(&self) -> &[String] {
        if let Ending::Fault(fault) = &self.test.ending { &fault.last_words } else { &[] }
    }

    pub(super) fn headline(&self, failure: &TestFailure) -> String {
        let name = |exchange: &Exchange| &self.spec.operations[exchange.call.operation].name;
        let mut racing = failure.history.actions().filter(|it| it.is_racing).map(name).sorted();
        let Some(last) = failure.history.actions().last().map(name) else {
            return "the service does not begin in the state that it is given".into();
        };
        match failure.objections.first() {
            _ if failure.is_race() => {
                format!(
                    "{}, made at once, end in a way that no order explains",
                    racing.join(" and ")
                )
            }
            Some((_, Objection::Forbidden { .. })) => {
                format!("the service accepts a call of {last} that the spec forbids")
            }
            Some((_, Objection::Allowed { .. })) => {
                format!("the service refuses a call of {last} that the spec allows")
            }
            _ => format!("after {last}, the service has another state than the spec"),
        }
    }

    pub(super) fn story(&self, failure: &TestFailure) -> Vec<String> {
        let (spec, world) = (self.spec, &failure.history.world);
        let constants = spec.constants.iter().zip(&world.constants).filter(|(it, _)| !it.unique);
        let constants = constants
            .map(|(it, value)| format!("{} = {}", it.name, print::value(spec, world, value)));
        let start = constants
            .chain((!failure.start.is_empty()).then(|| entries(&failure.start)))
            .join(", ");
        let start = (!start.is_empty()).then(|| format!("at the start, {start}"));
        let events = failure.history.actions().zip(1..).map(|(exchange, number)| {
            let verb = if exchange.is_accepted { "accepts" } else { "refuses" };
            let timing = if exchange.is_racing { "at once, " } else { "" };
            let call = history::call(spec, world, &exchange.call);
            format!("{number}. {timing}driver {} {verb} {call}", exchange.driver)
        });
        let objections = failure.objections.iter().flat_map(|(order, objection)| {
            let lead = match &order[..] {
                _ if !failure.is_race() => String::new(),
                [] => "with neither: ".into(),
                [only] => format!("with {} alone: ", only + 1),
                _ => format!("in the order {}: ", order.iter().map(|at| at + 1).join(", ")),
            };
            let (first, rest) = self.objection(objection);
            [format!("{lead}{first}")].into_iter().chain(rest)
        });
        start.into_iter().chain(events).chain(objections).collect()
    }

    /// A sentence, and the lines below it.
    fn objection(&self, objection: &Objection) -> (String, Vec<String>) {
        let (sentence, reads) = match objection {
            Objection::Forbidden { operation, clause, reads } => {
                let name = &self.spec.operations[*operation].name;
                let text = print::clause(self.spec, *operation, clause);
                let (line, _) = self.spec.sources.position(clause.span);
                (format!("{name} requires {text} (line {line})"), reads)
            }
            Objection::Allowed { reads } => ("every precondition holds".into(), reads),
            Objection::Differs { driver, mismatches } => {
                let lines = mismatches.iter().map(|it| indented(mismatch(it, "read")));
                return (format!("driver {driver} reads another state"), lines.collect());
            }
        };
        (sentence, Vec::from_iter(where_entries(reads)))
    }

    fn finding(&self) -> Vec<String> {
        let seed = self.test.seed;
        match &self.test.ending {
            Ending::NothingFound => vec!["nothing found, which is no proof".into()],
            Ending::Failure(failure) => {
                let (result, advice) = match failure.is_race() {
                    true => (
                        "races",
                        format!(
                            "`--seed {seed}` tries it again, though timing may differ. `cec locks` derives the locks."
                        ),
                    ),
                    false => ("deviates", format!("`--seed {seed}` tries it again.")),
                };
                let story = self.story(failure).into_iter().map(indented);
                let headline = format!("{result}: {}", self.headline(failure));
                [headline, String::new()]
                    .into_iter()
                    .chain(story)
                    .chain([String::new(), advice])
                    .collect()
            }
            _ => {
                let heading = (!self.last_words().is_empty()).then(|| "its last words:".into());
                let words =
                    heading.into_iter().chain(self.last_words().iter().cloned().map(indented));
                let reason = self.reason().map(|reason| format!("unknown: {reason}"));
                reason.into_iter().chain(words.map(indented)).collect()
            }
        }
    }
}

fn trouble(DriverFault { driver, trouble, request, .. }: &DriverFault) -> String {
    let what = match trouble {
        DriverTrouble::CannotStart(reason) => {
            return format!("driver {driver} could not be started: {reason}");
        }
        DriverTrouble::Silent(limit) => format!("gave no reply in {} s", limit.as_secs_f64()),
        DriverTrouble::Ended(status) => format!("ended ({status})"),
        DriverTrouble::Flood => "printed a reply without end".into(),
        DriverTrouble::Error(error) => format!("reported an error ({error})"),
        DriverTrouble::Nonsense { reply, problem } => format!("replied `{reply}` ({problem})"),
    };
    format!("driver {driver} {what} when asked {request}")
}

impl TestReport for DriverReport<'_> {
    fn result(&self) -> TestResult {
        self.test.result()
    }

    fn text(&self) -> String {
        let reached =
            (self.test.coverage.calls() > 0).then(|| coverage::describe(self.spec, self.test));
        [self.finding()].into_iter().chain(reached.into_iter().flatten()).map(lines).join("\n")
    }

    fn json(&self) -> String {
        json::of_driver(self)
    }

    fn sarif(&self) -> String {
        sarif::of_driver(self)
    }
}
