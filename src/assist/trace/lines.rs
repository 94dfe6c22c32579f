//! Picks out of a log the lines that concern a spec, and counts the rest.

use std::io::{BufRead, Read};

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::MalformedLine;
use crate::spec::{KeysWhere, OperationId, Spec};

/// Reading stops at a longer line, so that a file without line ends cannot fill the memory.
const MAX_LINE: usize = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Of the operations that the spec lacks, so many are kept by name, and as many near misses.
const MAX_NAMES: usize = 50;
const MAX_NAME_BYTES: usize = 200;

/// A call of one of the spec's operations, or a `start` line.
pub struct RelevantLine {
    /// Counted from 1.
    pub number: usize,
    pub json: Json,
}

/// What a log holds besides.
#[derive(Clone, Debug, Default)]
pub struct Skipped {
    /// Those that are neither blank, nor a call, nor a `start`.
    pub lines: u64,
    /// Of operations that the spec lacks.
    pub calls: u64,
    pub operations: IndexMap<String, OtherOperation>,
    /// The first line on which a call of the spec follows other text.
    pub call_in_text: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct OtherOperation {
    pub first_line: usize,
    pub calls: u64,
    /// The operation of the spec that has nearly this name.
    pub resembles: Option<OperationId>,
}

pub struct RelevantLines<'s, R> {
    spec: &'s Spec,
    /// `None` once reading has failed.
    input: Option<R>,
    text: Vec<u8>,
    number: usize,
    pub skipped: Skipped,
}

impl Skipped {
    pub fn is_empty(&self) -> bool {
        self.lines + self.calls == 0
    }

    fn add_call(&mut self, spec: &Spec, name: &str, line: usize) {
        self.calls += 1;
        if let Some(known) = self.operations.get_mut(name) {
            known.calls += 1;
        } else if name.len() <= MAX_NAME_BYTES && self.operations.len() < 2 * MAX_NAMES {
            let resembles = resembled(spec, name);
            if resembles.is_some() || self.operations.len() < MAX_NAMES {
                let other = OtherOperation { first_line: line, calls: 1, resembles };
                self.operations.insert(name.into(), other);
            }
        }
    }
}

/// The operation whose name differs only in case, in punctuation, or by a slip of the finger.
fn resembled(spec: &Spec, name: &str) -> Option<OperationId> {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let name = plain(name);
    let distance = |other: &str| strsim::damerau_levenshtein(&name, &plain(other));
    let slips = (name.chars().count() / 4).min(2);
    let near = spec.operations.keys_where(|operation| distance(&operation.name) <= slips);
    near.min_by_key(|&id| distance(&spec.operations[id].name))
}

impl<'s, R: BufRead> RelevantLines<'s, R> {
    pub fn new(spec: &'s Spec, input: R) -> RelevantLines<'s, R> {
        let skipped = Skipped::default();
        RelevantLines { spec, input: Some(input), text: Vec::new(), number: 0, skipped }
    }

    /// Whether there was another line to put into `text`.
    fn read_line(&mut self) -> Result<bool, String> {
        let Some(mut input) = self.input.take() else { return Ok(false) };
        let unreadable = |error| format!("cannot read it: {error}");
        self.text.clear();
        self.number += 1;
        let most = (BYTE_ORDER_MARK.len() + MAX_LINE + "\r\n".len()) as u64;
        let length =
            (&mut input).take(most).read_until(b'\n', &mut self.text).map_err(unreadable)?;
        let marks = [b"\xff\xfe", b"\xfe\xff"];
        if self.number == 1 && marks.iter().any(|mark| self.text.starts_with(*mark)) {
            return Err("the log is in UTF-16; convert it to UTF-8".into());
        }
        if content(&self.text).len() > MAX_LINE {
            return Err("it is longer than 16 MiB, so the rest of the log is not read".into());
        }
        self.input = Some(input);
        Ok(length > 0)
    }

    fn sift(&mut self) -> Result<Option<Json>, String> {
        let text = content(&self.text).trim_ascii();
        if text.is_empty() {
            return Ok(None);
        }
        if !text.starts_with(b"{") {
            self.skipped.lines += 1;
            if self.skipped.call_in_text.is_none() && ends_in_call(self.spec, text) {
                self.skipped.call_in_text = Some(self.number);
            }
            return Ok(None);
        }
        // A damaged object may have been a call, without which the later ones would be misjudged.
        let json: Json = serde_json::from_slice(text).map_err(|error| not_json(&error))?;
        match (&json["operation"], &json["start"]) {
            (Json::String(name), _) if self.spec.operation_named(name).is_none() => {
                self.skipped.add_call(self.spec, name, self.number);
            }
            (Json::String(_), _) | (Json::Null, Json::Object(_)) => return Ok(Some(json)),
            _ => self.skipped.lines += 1,
        }
        Ok(None)
    }
}

/// Without its line end, and the byte order mark that logs which were joined have on any line.
fn content(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

fn not_json(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let reason = message.split(" at line ").next().unwrap_or_default();
    format!("not JSON: {reason}, at column {}", error.column())
}

fn ends_in_call(spec: &Spec, text: &[u8]) -> bool {
    let Some(brace) = text.iter().position(|&byte| byte == b'{') else { return false };
    let json: Json = serde_json::from_slice(&text[brace..]).unwrap_or_default();
    json["operation"].as_str().is_some_and(|name| spec.operation_named(name).is_some())
}

impl<R: BufRead> Iterator for RelevantLines<'_, R> {
    type Item = Result<RelevantLine, MalformedLine>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let sifted = match self.read_line() {
                Ok(false) => return None,
                Ok(true) => self.sift(),
                Err(message) => Err(message),
            };
            match sifted {
                Ok(None) => {}
                Ok(Some(json)) => return Some(Ok(RelevantLine { number: self.number, json })),
                Err(message) => return Some(Err(MalformedLine { line: self.number, message })),
            }
        }
    }
}
