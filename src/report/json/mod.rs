//! JSON documents in `cec`'s own format. A struct's fields are printed in their order.

mod advice;
mod analysis;
mod counterexample;

use std::io::{self, Write};

use serde::{Serialize, Serializer};

pub use analysis::analysis;

use crate::spec::{OperationId, Spec};
use crate::text::source::{Sources, Span};
pub(super) use counterexample::{StatementEntry, statements};

/// A document may gain fields within one format, but none may go or change its meaning.
const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    format: u32,
    #[serde(flatten)]
    body: &'a T,
}

/// One line: the number of the format, and then the fields of the struct `body`.
pub fn document(body: &impl Serialize) -> String {
    let line = serde_json::to_string(&Envelope { format: FORMAT, body });
    line.expect("a document is a struct, and all its keys are strings") + "\n"
}

/// The same, without holding the text.
fn write_document(out: &mut dyn Write, body: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Envelope { format: FORMAT, body })?;
    writeln!(out)
}

/// An object whose keys a spec chooses, in their order.
pub struct Object<K, V>(Vec<(K, V)>);

impl<K, V> FromIterator<(K, V)> for Object<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(fields: I) -> Self {
        Object(fields.into_iter().collect())
    }
}

impl<K: Serialize, V: Serialize> Serialize for Object<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[derive(Serialize)]
struct Position<'a> {
    file: &'a str,
    line: usize,
    column: usize,
}

impl<'a> Position<'a> {
    fn of(sources: &'a Sources, span: Span) -> Position<'a> {
        let (line, column) = sources.position(span);
        Position { file: &sources.file(span.file).name, line, column }
    }
}

/// A piece of source, and where it starts.
#[derive(Serialize)]
struct ClauseExcerpt<'a> {
    text: &'a str,
    #[serde(flatten)]
    position: Position<'a>,
}

impl<'a> ClauseExcerpt<'a> {
    fn at(sources: &'a Sources, span: Span) -> ClauseExcerpt<'a> {
        ClauseExcerpt { text: sources.text(span), position: Position::of(sources, span) }
    }
}

pub fn names(spec: &Spec, operations: impl IntoIterator<Item = OperationId>) -> Vec<&str> {
    operations.into_iter().map(|id| spec.operations[id].name.as_str()).collect()
}
