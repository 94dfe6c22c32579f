//! Logs of calls, in the JSON Lines format that docs/simulate.md describes.

mod names;
#[cfg(test)]
mod tests;
mod values;
pub mod write;

use std::io::{BufRead, Read};

use serde_json::Value as Json;

pub use names::ElementNames;
use values::{ValueReader, excerpt};

use crate::spec::{OperationId, Spec, Type, Universe, Value};

/// Reading stops at a longer line, so that a file without line ends cannot fill the memory.
const MAX_LINE: u64 = 16 << 20;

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

/// Yields a log's calls one by one, and goes on after a malformed line. It keeps only the ids.
pub struct LogReader<'s, R> {
    spec: &'s Spec,
    /// `None` once reading has failed.
    input: Option<R>,
    text: Vec<u8>,
    line: usize,
    values: ValueReader,
    start: Option<Start>,
}

impl<'s, R: BufRead> LogReader<'s, R> {
    pub fn new(spec: &'s Spec, input: R) -> LogReader<'s, R> {
        let (names, universe) = (ElementNames::new(spec), Universe::of(spec));
        let enums = spec.types.iter().filter(|ty| ty.is_enum);
        let enumerations = enums.map(|ty| Type::named(&ty.name, Vec::new())).collect();
        let values = ValueReader { names, universe, enumerations };
        LogReader { spec, input: Some(input), text: Vec::new(), line: 0, values, start: None }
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

    /// Whether there was another line to put into `text`.
    fn read_line(&mut self) -> Result<bool, String> {
        let Some(mut input) = self.input.take() else { return Ok(false) };
        let unreadable = |error| format!("cannot read it: {error}");
        self.text.clear();
        self.line += 1;
        let length =
            (&mut input).take(MAX_LINE).read_until(b'\n', &mut self.text).map_err(unreadable)?;
        if self.line == 1 && [b"\xff\xfe", b"\xfe\xff"].iter().any(|m| self.text.starts_with(*m)) {
            return Err("the log is in UTF-16; convert it to UTF-8".into());
        }
        if length as u64 == MAX_LINE && !self.text.ends_with(b"\n") {
            return Err("it is longer than 16 MiB, so the rest of the log is not read".into());
        }
        self.input = Some(input);
        Ok(length > 0)
    }

    /// Nothing for a blank line or a `start` line.
    fn parse_line(&mut self) -> Result<Option<LogEntry>, String> {
        // Logs that were joined have a byte order mark on later lines too.
        let text = self.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.text).trim_ascii();
        if text.is_empty() {
            return Ok(None);
        }
        let json: Json = serde_json::from_slice(text).map_err(|error| {
            let message = error.to_string();
            let reason = message.split(" at line ").next().unwrap_or_default();
            format!("not JSON: {reason}, at column {}", error.column())
        })?;
        match (&json["operation"], &json["start"]) {
            (Json::String(name), _) => self.call(name, &json).map(Some),
            (Json::Null, start @ Json::Object(_)) => {
                self.values.names = ElementNames::new(self.spec);
                let constants = self.spec.constants.iter().map(|c| (&*c.name, &c.ty));
                let constants = self.partial(&start["constants"], "constant", constants)?;
                let state = self.state(&start["state"])?;
                self.start = Some(Start { line: self.line, constants, state });
                Ok(None)
            }
            _ => Err("expected an object with the name of an `operation`, or a `start`".into()),
        }
    }

    fn call(&mut self, name: &str, json: &Json) -> Result<LogEntry, String> {
        let id = self.spec.operation_named(name);
        let id =
            id.ok_or_else(|| format!("the spec has no operation {}", excerpt(&name.into())))?;
        let operation = &self.spec.operations[id];
        let declared = operation.declared_params();
        let params = operation.params.iter().map(|param| (&*param.name, &param.ty));
        let mut given = match &json["arguments"] {
            Json::Array(listed) if listed.len() != declared.len() => {
                let (wanted, found) = (declared.len(), listed.len());
                return Err(format!("`{name}` takes {wanted} arguments, and the line has {found}"));
            }
            Json::Array(listed) => {
                let named = declared.iter().map(|param| param.name.clone()).zip(listed.clone());
                self.partial(&Json::Object(named.collect()), "parameter", params)?
            }
            named => self.partial(named, "parameter", params)?,
        };
        let reads = given.split_off(declared.len());
        let arguments = given.into_iter().zip(declared).map(|(value, param)| {
            value.ok_or_else(|| format!("the argument `{}` of `{name}` is missing", param.name))
        });
        let arguments = arguments.collect::<Result<_, _>>()?;
        let replica = match &json["replica"] {
            Json::Null => None,
            Json::String(name) => Some(name.clone()),
            Json::Number(number) => Some(number.to_string()),
            _ => return Err("`replica` must be a string or a number".into()),
        };
        let state = Some(&json["state"]).filter(|state| !state.is_null());
        let state = state.map(|state| self.state(state)).transpose()?;
        let start = self.start.take();
        Ok(LogEntry { line: self.line, operation: id, arguments, reads, replica, state, start })
    }

    fn state(&mut self, json: &Json) -> Result<Partial, String> {
        self.partial(json, "variable", self.spec.variables.iter().map(|v| (&*v.name, &v.ty)))
    }

    /// An object's fields, each of which must be one of the `declared` ones.
    fn partial<'d>(
        &mut self,
        json: &Json,
        what: &str,
        declared: impl Iterator<Item = (&'d str, &'d Type)> + Clone,
    ) -> Result<Partial, String> {
        if !json.is_object() && !json.is_null() {
            return Err(format!("expected an object of {what}s, and found {}", excerpt(json)));
        }
        let mut fields = json.as_object().into_iter().flat_map(|fields| fields.keys());
        if let Some(stray) = fields.find(|field| declared.clone().all(|(name, _)| name != *field)) {
            return Err(format!("there is no {what} {}", excerpt(&stray.as_str().into())));
        }
        let read = |(name, ty)| {
            let value = json.get(name).map(|value| self.values.read(value, ty));
            value.transpose().map_err(|problem| format!("in the {what} `{name}`: {problem}"))
        };
        declared.map(read).collect()
    }
}

impl<R: BufRead> Iterator for LogReader<'_, R> {
    type Item = Result<LogEntry, MalformedLine>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let parsed = match self.read_line() {
                Ok(false) => return None,
                Ok(true) => self.parse_line(),
                Err(message) => Err(message),
            };
            if let Some(entry) = parsed.transpose() {
                return Some(entry.map_err(|message| MalformedLine { line: self.line, message }));
            }
        }
    }
}
