//! Logs of calls, in the JSON Lines format that docs/simulate.md describes.

mod lines;
mod names;
mod sort;
#[cfg(test)]
mod tests;
mod values;
pub mod write;

use std::io::BufRead;

use serde_json::Value as Json;

pub use lines::{OtherOperation, Skipped};
use lines::{RelevantLine, RelevantLines};
pub use names::ElementNames;
use sort::{BATCH_BYTES, LineSorter, SortedLines};
pub use values::ValueReader;

use crate::spec::{Operation, OperationId, Spec, Type, Universe, Value};

/// A value for those of some declarations that a line mentions, by their index.
pub type Partial = Vec<Option<Value>>;

/// One logged call.
#[derive(Clone, Debug, PartialEq)]
pub struct LogEntry {
    /// Counted from 1.
    pub line: usize,
    pub operation: OperationId,
    /// For the declared parameters.
    pub arguments: Vec<Value>,
    /// For the hidden parameters that follow them.
    pub reads: Partial,
    /// A refused call has no effect.
    pub is_accepted: bool,
    pub replica: Option<String>,
    /// The replica's variables after the call.
    pub state: Option<Partial>,
    /// Present if a new run begins with this call, so that the calls before it no longer count.
    pub start: Option<Start>,
}

/// What a `start` line says of the run that it begins.
#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    pub line: usize,
    pub constants: Partial,
    pub state: Partial,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct MalformedLine {
    pub line: usize,
    pub message: String,
}

/// A log, and the field by which its lines are to be sorted.
pub struct Log<R> {
    pub input: R,
    pub order_by: Option<String>,
}

/// Yields a log's calls one by one, and goes on after a malformed line. It keeps only the ids.
pub struct LogReader<'s, R> {
    spec: &'s Spec,
    lines: RelevantLines<'s, R>,
    /// Takes all the lines, and then gives way to `sorted`.
    sorter: Option<LineSorter>,
    sorted: Option<SortedLines>,
    values: ValueReader,
    start: Option<Start>,
}

impl<'s, R: BufRead> LogReader<'s, R> {
    pub fn new(spec: &'s Spec, log: Log<R>) -> LogReader<'s, R> {
        let (names, universe) = (ElementNames::new(spec), Universe::of(spec));
        let enums = spec.types.iter().filter(|ty| ty.is_enum);
        let enumerations = enums.map(|ty| Type::named(&ty.name, Vec::new())).collect();
        LogReader {
            spec,
            lines: RelevantLines::new(spec, log.input),
            sorter: log.order_by.map(|field| LineSorter::new(&field, BATCH_BYTES)),
            sorted: None,
            values: ValueReader { names, universe, enumerations },
            start: None,
        }
    }

    /// Refuses any value of these types that is none of their unique constants.
    pub fn with_enumerations(mut self, types: Vec<Type>) -> Self {
        self.values.enumerations.extend(types);
        self
    }

    /// The ids read since the run began. To use it between calls, loop with `while let`.
    pub fn names(&self) -> &ElementNames {
        &self.values.names
    }

    pub fn into_skipped(self) -> Skipped {
        self.lines.skipped
    }

    fn next_line(&mut self) -> Option<Result<RelevantLine, MalformedLine>> {
        if let Some(sorter) = &mut self.sorter {
            if let Err(malformed) = self.lines.try_for_each(|line| sorter.add(line?)) {
                return Some(Err(malformed));
            }
            self.sorted = self.sorter.take().map(LineSorter::finish);
        }
        match &mut self.sorted {
            Some(sorted) => sorted.next(),
            None => self.lines.next(),
        }
    }

    /// Nothing for a `start` line.
    fn parse(&mut self, line: usize, json: &Json) -> Result<Option<LogEntry>, String> {
        if let Some(id) = json["operation"].as_str().and_then(|it| self.spec.operation_named(it)) {
            return self.call(line, id, json).map(Some);
        }
        self.values.names = ElementNames::new(self.spec);
        let constants = self.spec.constants.iter().map(|c| (&*c.name, &c.ty));
        let constants = self.values.fields(&json["start"]["constants"], "constant", constants)?;
        let state = self.values.state(self.spec, &json["start"]["state"])?;
        self.start = Some(Start { line, constants, state });
        Ok(None)
    }

    fn call(&mut self, line: usize, id: OperationId, json: &Json) -> Result<LogEntry, String> {
        let operation = &self.spec.operations[id];
        let declared = operation.declared_params();
        let mut given = self.arguments(operation, json)?;
        let reads = given.split_off(declared.len());
        let arguments = given.into_iter().zip(declared).map(|(value, param)| {
            let name = &operation.name;
            value.ok_or_else(|| format!("the argument `{}` of `{name}` is missing", param.name))
        });
        let arguments = arguments.collect::<Result<_, _>>()?;
        let is_argument = |name: &str| {
            json["arguments"].is_null() && operation.params.iter().any(|param| param.name == name)
        };
        let replica = match &json["replica"] {
            Json::Null => None,
            Json::String(name) => Some(name.clone()),
            Json::Number(number) => Some(number.to_string()),
            _ if is_argument("replica") => None,
            _ => return Err("`replica` must be a string or a number".into()),
        };
        let is_accepted = json["accepted"] != false || is_argument("accepted");
        let state = Some(&json["state"]).filter(|it| it.is_object() && !is_argument("state"));
        let state = state.map(|state| self.values.state(self.spec, state)).transpose()?;
        let start = self.start.take();
        Ok(LogEntry { line, operation: id, arguments, reads, is_accepted, replica, state, start })
    }

    /// What `arguments` lacks is looked for at the top level, and what it has besides is ignored.
    fn arguments(&mut self, operation: &Operation, line: &Json) -> Result<Partial, String> {
        let (declared, given) = (operation.declared_params().len(), &line["arguments"]);
        match given {
            Json::Array(listed) if listed.len() < declared => {
                let (name, found) = (&operation.name, listed.len());
                return Err(format!(
                    "`{name}` takes {declared} arguments, and the line has {found}"
                ));
            }
            Json::Null | Json::Array(_) | Json::Object(_) => {}
            _ => return Err("`arguments` must be a list or an object".into()),
        }
        let values = operation.params.iter().enumerate().map(|(at, param)| {
            let json = match given {
                Json::Null => line.get(&param.name),
                Json::Array(listed) => listed[..declared].get(at),
                _ => given.get(&param.name).or(line.get(&param.name).filter(|_| at < declared)),
            };
            self.values.field(json, "parameter", &param.name, &param.ty)
        });
        values.collect()
    }
}

impl<R: BufRead> Iterator for LogReader<'_, R> {
    type Item = Result<LogEntry, MalformedLine>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let parsed = self.next_line()?.and_then(|RelevantLine { number, json }| {
                self.parse(number, &json).map_err(|message| MalformedLine { line: number, message })
            });
            if let Some(entry) = parsed.transpose() {
                return Some(entry);
            }
        }
    }
}
