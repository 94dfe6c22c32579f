//! The conflict matrix, what its cells open, and the conflict graph.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Card;
use super::diagram::{Diagram, Link};
use crate::report::matrix::{self, Mark};
use crate::report::{graph, wording};
use crate::spec::{OperationId, Spec};
use crate::verify::analysis::Checked;
use crate::verify::check::Pair;

/// With more operations, only those with a marked cell are shown; with more of those, a list.
const MAX_COLUMNS: usize = 30;

pub struct Pairs {
    /// A triangle; empty if it would be too large.
    pub rows: Vec<Row>,
    /// How many operations the rows leave out.
    pub omitted: usize,
    pub panels: Vec<Panel>,
    pub legend: Vec<Mark>,
    pub graph: Option<Diagram>,
    /// The operations that may run concurrently with every call.
    pub free: Vec<String>,
}

pub struct Row {
    pub name: String,
    pub cells: Vec<Option<MatrixCell>>,
}

pub struct MatrixCell {
    pub panel: usize,
    pub pair: String,
    pub mark: Mark,
}

/// What a cell opens.
pub struct Panel {
    pub pair: String,
    pub mark: Mark,
    /// What the graph says of the pair.
    pub edge: String,
    pub restriction: Option<String>,
    pub cards: Vec<Card>,
}

impl Mark {
    pub(super) fn caption(self) -> &'static str {
        if self == Mark::Both { "neither stable nor commuting" } else { self.meaning() }
    }

    pub(super) fn tone(self) -> &'static str {
        match self {
            Mark::Unstable | Mark::Diverges | Mark::Both => "bad",
            Mark::Unknown | Mark::Waived => "doubtful",
            Mark::Restricted => "good",
        }
    }
}

pub fn given_restriction(spec: &Spec, pair: Pair) -> String {
    match wording::restriction(spec, pair, &spec.restrictions[&pair]).as_str() {
        "false" => "never".into(),
        condition => format!("if {condition}"),
    }
}

impl Pairs {
    pub fn of(checked: &Checked) -> Pairs {
        let (spec, marks) = (&*checked.spec, matrix::marks(checked));
        let name = |&id: &OperationId| spec.operations[id].name.clone();
        let (involved, free): (Vec<_>, Vec<_>) = {
            let marked = marks.keys().flat_map(|&pair| <[_; 2]>::from(pair)).counts();
            spec.operations.keys().partition(|id| marked.contains_key(id))
        };
        let shown = [spec.operations.keys().collect(), involved.clone()]
            .into_iter()
            .find(|ids: &Vec<_>| ids.len() <= MAX_COLUMNS)
            .unwrap_or_default();

        // The first panel is open from the start, so the worst come first.
        let order = marks.keys().copied().sorted_by_key(|pair| marks[pair].max(Mark::Both));
        let order = order.collect_vec();
        let panel_of: BTreeMap<Pair, usize> = order.iter().copied().zip(0..).collect();
        let cell = |pair: Pair| {
            let (&panel, &mark) = panel_of.get(&pair).zip(marks.get(&pair))?;
            Some(MatrixCell { panel, pair: wording::pair(spec, pair), mark })
        };
        let rows = shown.iter().enumerate().map(|(at, id)| Row {
            name: name(id),
            cells: shown[..=at].iter().map(|&other| cell((other, *id))).collect(),
        });
        let node = |id| involved.partition_point(|&other| other < id);
        let links = marks.iter().map(|(&(first, second), mark)| Link {
            ends: (node(first), node(second)),
            lines: vec![mark.letter().to_string()],
            class: mark.tone(),
        });
        Pairs {
            rows: rows.collect(),
            omitted: spec.operations.len() - shown.len(),
            panels: panels(checked, &order, &marks),
            legend: marks.values().copied().sorted().dedup().collect(),
            graph: Diagram::undirected(involved.iter().map(name).collect(), links.collect()),
            free: free.iter().map(name).collect(),
        }
    }
}

fn panels(checked: &Checked, order: &[Pair], marks: &BTreeMap<Pair, Mark>) -> Vec<Panel> {
    let spec = &*checked.spec;
    let mut edges: BTreeMap<Pair, String> = graph::edges(checked).into_iter().collect();
    let findings =
        checked.findings.iter().into_group_map_by(|it| checked.check(it).subject.conflict());
    let panel = |&pair: &Pair| Panel {
        pair: wording::pair(spec, pair),
        mark: marks[&pair],
        edge: edges.remove(&pair).unwrap_or_default(),
        restriction: spec.restrictions.contains_key(&pair).then(|| given_restriction(spec, pair)),
        cards: (findings.get(&Some(pair)).into_iter().flatten())
            .map(|finding| Card::of_finding(checked, finding))
            .collect(),
    };
    order.iter().map(panel).collect()
}
