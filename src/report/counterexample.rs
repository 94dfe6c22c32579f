//! A story's counterexample in words, for any format to lay out.

use itertools::Itertools;

use super::interleaving::StatementText;
use super::{crowd, history};
use crate::spec::history::causal::Replica;
use crate::spec::{Constant, Spec, Value, World, print};
use crate::verify::story::{
    AttemptResult, Contrast, ContrastSides, EffectRole, Given, Highlight, Moment, StateRole, Story,
};

/// Empty for a story without a counterexample.
#[derive(Default)]
pub struct CounterexampleText {
    /// As `name = value`.
    pub given: Vec<String>,
    /// One for each event of its history.
    pub rows: Vec<EventRow>,
    pub contrast: Option<ContrastTable>,
}

#[derive(Clone, Default)]
pub struct EventRow {
    /// `None` for what happens at no replica in particular.
    pub replica: Option<Replica>,
    /// For a delivery, the index of the row that makes the call.
    pub delivery_of: Option<usize>,
    /// Whether it is a statement on a database, so that the rows have one order.
    pub is_statement: bool,
    /// Such as `start`, `replica A` or `B receives`.
    pub label: String,
    pub call: Option<String>,
    pub entries: Vec<String>,
}

pub struct ContrastTable {
    pub titles: [&'static str; 2],
    /// An entry, and its value on each side.
    pub rows: Vec<[String; 3]>,
}

impl CounterexampleText {
    pub fn of(spec: &Spec, story: &Story) -> CounterexampleText {
        let Some(shown) = &story.counterexample else { return CounterexampleText::default() };
        let world = &shown.history.world;
        let contrast = shown.contrast.as_ref().filter(|contrast| !contrast.rows.is_empty());
        let mut statements = StatementText::new(spec, world);
        CounterexampleText {
            given: shown.given.iter().map(|it| given(spec, world, it)).collect(),
            rows: shown
                .history
                .actions()
                .flat_map(|it| match &it.moment {
                    Moment::Statement(action) => statements.rows(action),
                    _ => vec![row(spec, world, it)],
                })
                .collect(),
            contrast: contrast.map(|it| contrast_table(spec, world, it)),
        }
    }
}

impl EventRow {
    pub fn is_blank(&self) -> bool {
        self.call.is_none() && self.entries.is_empty()
    }
}

fn given(spec: &Spec, world: &World, given: &Given) -> String {
    let show = |value: &Value| print::value(spec, world, value);
    let (name, value) = match given {
        Given::Size(ty) => return crowd::total(world, ty),
        Given::Constant(id) => {
            let Constant { name, ty, .. } = &spec.constants[*id];
            match (&world.constants[*id], ty.as_map()) {
                (Value::Map(map), Some(shape)) if map.tables.is_empty() && shape.params == 0 => {
                    return format!(
                        "{name}[anything] = {}",
                        show(&Value::default_of(&shape.value))
                    );
                }
                (value, _) => (name.clone(), value),
            }
        }
        Given::ConstantEntry { constant, key, value } => {
            let mut levels =
                key.iter().map(|keys| format!("[{}]", keys.iter().map(show).join(", ")));
            (spec.constants[*constant].name.clone() + &levels.join(""), value)
        }
        Given::Application { function, key, value } => {
            let key = key.iter().map(show).join(", ");
            (format!("{}({key})", spec.functions[*function].name), value)
        }
        Given::Otherwise { function, lists_keys, value } => {
            let function = &spec.functions[*function];
            let key = match lists_keys {
                _ if function.params.is_empty() => "",
                true => "anything else",
                false => "anything",
            };
            match function.member {
                Some(_) if key.is_empty() => (function.name.clone(), value),
                _ => (format!("{}({key})", function.name), value),
            }
        }
        Given::Local { name, value } => (name.clone(), value),
    };
    format!("{name} = {}", show(value))
}

fn row(spec: &Spec, world: &World, highlight: &Highlight) -> EventRow {
    let Highlight { moment, entries, changes_nothing } = highlight;
    let (replica, delivery_of) = match moment {
        Moment::Causal(action) => (Some(action.replica), action.delivery_of),
        Moment::Effect(_, EffectRole::OneOfPair(replica)) => (Some(*replica), None),
        _ => (None, None),
    };
    let remark = match moment {
        Moment::Attempt(_, AttemptResult::Allowed) => Some("allowed"),
        Moment::Attempt(_, AttemptResult::AllowedInFirstOnly) => Some("allowed only in the first"),
        Moment::Attempt(_, AttemptResult::Refused) => Some("refused"),
        Moment::Attempt(_, AttemptResult::NoOutcome) => Some("no outcome"),
        _ => changes_nothing.then_some("no change"),
    };
    let entries = entries.iter().map(|entry| {
        let cell = crowd::cell(spec, world, &entry.cell);
        format!("{cell} = {}", print::value(spec, world, &entry.value))
    });
    EventRow {
        replica,
        delivery_of,
        is_statement: false,
        label: label(moment),
        call: moment.call().map(|call| history::call_with_reads(spec, world, call)),
        entries: entries.chain(remark.map(String::from)).collect(),
    }
}

fn label(moment: &Moment) -> String {
    let label = match moment {
        Moment::Causal(action) => {
            let letter = if action.replica == Replica(0) { "A" } else { "B" };
            return match action.delivery_of {
                None => format!("replica {letter}"),
                Some(_) => format!("{letter} receives"),
            };
        }
        Moment::Statement(_) | Moment::State(StateRole::Committed) => "committed",
        Moment::State(StateRole::Start) => "start",
        Moment::State(StateRole::Given) => "given",
        Moment::State(StateRole::Original) => "a state",
        Moment::State(StateRole::EqualToOriginal) => "an equal one",
        Moment::State(StateRole::EqualToPrevious) => "equal to that",
        Moment::State(StateRole::BothCallsApplied) => "both applied",
        Moment::State(StateRole::AllCallsApplied) => "all applied",
        Moment::Effect(_, EffectRole::OneOutcome) => "one outcome",
        Moment::Effect(_, EffectRole::AnotherOutcome) => "another",
        Moment::Effect(_, EffectRole::InFirstState) => "in the first",
        Moment::Effect(_, EffectRole::InSecondState) => "in the second",
        Moment::Effect(_, EffectRole::OneOfPair(_)) => "one call",
        Moment::Attempt(_, AttemptResult::OtherOfPair) => "the other",
        Moment::Effect(_, EffectRole::Plain) | Moment::Attempt(..) => "call",
    };
    label.into()
}

fn contrast_table(spec: &Spec, world: &World, contrast: &Contrast) -> ContrastTable {
    let titles = match contrast.sides {
        ContrastSides::Replicas => ["replica A", "replica B"],
        ContrastSides::Commits => ["committed", "had T1 run last"],
        ContrastSides::Outcomes => ["one outcome", "another"],
        ContrastSides::EqualStates => ["from the first", "from the second"],
    };
    let rows = contrast.rows.iter().map(|(cell, [one, other])| {
        [
            crowd::cell(spec, world, cell),
            print::value(spec, world, one),
            print::value(spec, world, other),
        ]
    });
    ContrastTable { titles, rows: rows.collect() }
}
