//! Reads JSON while keeping each value's place, so that errors can point into the file.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::language::syntax;
use crate::language::typing::{Context, Scope, nearest};
use crate::spec::{Expr, OperationId, Spec};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::text::source::{FileId, Span};

pub(super) struct Reader<'a> {
    pub spec: &'a Spec,
    pub scope: &'a Scope,
    pub diagnostics: Vec<Diagnostic>,
}

/// A value that is known to be well formed.
#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    raw: &'t str,
    pub span: Span,
}

pub(super) struct Object<'t> {
    pub fields: Vec<Field<'t>>,
    pub span: Span,
}

pub(super) struct Field<'t> {
    pub name: String,
    /// Where the name stands.
    pub span: Span,
    pub value: Node<'t>,
}

impl<'t> Object<'t> {
    pub fn get(&self, name: &str) -> Option<Node<'t>> {
        self.fields
            .iter()
            .find(|field| field.name.eq_ignore_ascii_case(name))
            .map(|field| field.value)
    }
}

impl<'t> Node<'t> {
    fn part(self, inner: &'t RawValue) -> Node<'t> {
        let raw = inner.get();
        let start = self.span.start as usize + (raw.as_ptr().addr() - self.raw.as_ptr().addr());
        Node { raw, span: Span::new(self.span.file, start..start + raw.len()) }
    }

    pub fn text(self) -> &'t str {
        self.raw
    }
}

/// Mends what word processors do to the space and the quotes between strings. No offset moves.
pub(super) fn tidied(text: &str) -> String {
    let (mut tidy, mut closer, mut is_escaped) = (String::with_capacity(text.len()), None, false);
    for character in text.chars() {
        let padding = || " ".repeat(character.len_utf8() - 1);
        let is_curly = matches!(character, '“' | '”' | '„');
        match closer {
            None if is_curly => tidy.extend([padding(), "\"".into()]),
            None if character.is_whitespace() && !character.is_ascii() => {
                tidy.extend([padding(), " ".into()])
            }
            None if matches!(character, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}') => {
                tidy.push_str("   ")
            }
            Some('”') if is_curly => tidy.extend(["\"".into(), padding()]),
            Some(_) if character == '\t' => tidy.push(' '),
            _ => tidy.push(character),
        }
        closer = match closer {
            None if is_curly => Some('”'),
            None => (character == '"').then_some('"'),
            Some(open) if (character == '"' && !is_escaped) || (open == '”' && is_curly) => None,
            open => open,
        };
        is_escaped = character == '\\' && !is_escaped;
    }
    tidy
}

struct Fields;

impl<'t> Visitor<'t> for Fields {
    type Value = Vec<(&'t RawValue, &'t RawValue)>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

impl Reader<'_> {
    pub fn error(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error("bad-entry", message).at(span, "").help(help));
    }

    /// `text` is the [`tidied`] text of `file`.
    pub fn document<'t>(&mut self, text: &'t str, file: FileId) -> Option<Node<'t>> {
        let parsed = serde_json::from_str::<serde_json::Value>(text)
            .and_then(|_| serde_json::from_str::<&RawValue>(text));
        let error = match parsed {
            Ok(raw) => {
                return Some(Node { raw: text, span: Span::new(file, 0..text.len()) }.part(raw));
            }
            Err(error) => error,
        };
        let source = self.spec.sources.file(file);
        let line_start =
            source.line_starts().get(error.line().saturating_sub(1)).copied().unwrap_or(0);
        let mut at = (line_start + error.column().saturating_sub(1)).min(text.len());
        while !source.text.is_char_boundary(at) || !text.is_char_boundary(at) {
            at -= 1;
        }
        let cause = error.to_string().split(" at line ").next().unwrap_or_default().to_owned();
        let (at, help) = match text[at..].chars().next() {
            _ if text.trim().is_empty() => (0, "the file is empty"),
            _ if cause == "trailing comma" => (
                text[..at].rfind(',').unwrap_or(at),
                "remove it: JSON has no comma after the last item",
            ),
            Some('/' | '#') => (at, "JSON has no comments"),
            Some('`') => (at, "remove the lines of backquotes around it"),
            Some('\'') => (at, "JSON strings take double quotes"),
            _ => (at, "look for a missing comma, quote or bracket just before this place"),
        };
        let width = source.text[at..].chars().next().map_or(0, char::len_utf8);
        let diagnostic = Diagnostic::error("bad-json", format!("this is not JSON: {cause}"));
        self.diagnostics.push(diagnostic.at(Span::new(file, at..at + width), "").help(help));
        None
    }

    pub fn list<'t>(&mut self, node: Node<'t>, example: &str) -> Vec<Node<'t>> {
        let items = serde_json::from_str::<Vec<&RawValue>>(node.raw);
        let items = items
            .map_err(|_| self.error(node.span, "expected a list", format!("such as `{example}`")));
        items.unwrap_or_default().into_iter().map(|item| node.part(item)).collect()
    }

    /// A list of strings, or one string.
    pub fn strings<'t>(&mut self, node: Node<'t>, example: &str) -> Vec<Node<'t>> {
        if node.raw.starts_with('"') { vec![node] } else { self.list(node, example) }
    }

    /// An object with no key twice; with only the `known` keys, if there are any.
    pub fn object<'t>(
        &mut self,
        node: Node<'t>,
        known: &[&str],
        example: &str,
    ) -> Option<Object<'t>> {
        let fields = serde_json::Deserializer::from_str(node.raw).deserialize_map(Fields);
        let fields = fields
            .map_err(|_| {
                self.error(node.span, "expected an object", format!("such as `{example}`"))
            })
            .ok()?;
        let mut object = Object { fields: Vec::new(), span: node.span };
        for (key, value) in fields {
            let (span, value) = (node.part(key).span, node.part(value));
            let mut key = self.string(node.part(key))?;
            if object.fields.iter().any(|Field { name: earlier, .. }| {
                *earlier == key || (!known.is_empty() && earlier.eq_ignore_ascii_case(&key))
            }) {
                self.error(span, format!("`{key}` is given twice"), "keep one of them");
            } else if !known.is_empty() && !known.iter().any(|name| name.eq_ignore_ascii_case(&key))
            {
                let near = nearest(&key, known.iter().copied());
                let help = near.map_or_else(
                    || format!("the fields are {}", english::quoted(known, ", ")),
                    |near| format!("did you mean `{near}`?"),
                );
                self.error(span, format!("there is no field `{key}`"), help);
                // Read on as if it were mended, so that the field is not also reported missing.
                key = near.map_or(key, String::from);
            }
            object.fields.push(Field { name: key, span, value });
        }
        Some(object)
    }

    pub fn field<'t>(
        &mut self,
        object: &Object<'t>,
        name: &str,
        example: &str,
    ) -> Option<Node<'t>> {
        let found = object.get(name);
        if found.is_none() {
            self.error(
                object.span,
                format!("`{name}` is missing"),
                format!("an entry looks like `{example}`"),
            );
        }
        found
    }

    pub fn string(&mut self, node: Node) -> Option<String> {
        serde_json::from_str(node.raw)
            .map_err(|_| self.error(node.span, "expected a string", "put it in double quotes"))
            .ok()
    }

    pub fn operation(&mut self, name: &str, span: Span) -> Option<OperationId> {
        use unicode_normalization::UnicodeNormalization;
        let found = self.spec.operation_named(&name.trim().nfc().collect::<String>());
        if found.is_none() {
            let near =
                nearest(name, self.spec.operations.iter().map(|operation| operation.name.as_str()));
            let help = near.map_or_else(
                || "name a procedure of the spec".into(),
                |near| format!("did you mean `{near}`?"),
            );
            self.error(span, format!("there is no operation `{name}`"), help);
        }
        found
    }

    /// Keeps the diagnostics about the text of a string, moved to where that text stands.
    pub fn report_within(&mut self, node: Node, diagnostics: Vec<Diagnostic>) {
        for mut diagnostic in diagnostics {
            for label in
                diagnostic.labels.iter_mut().filter(|label| label.span.file == node.span.file)
            {
                let inside = |at: u32| (node.span.start + 1 + at).min(node.span.end);
                let moved = Span {
                    start: inside(label.span.start),
                    end: inside(label.span.end),
                    ..label.span
                };
                label.span = if node.raw.contains('\\') || !self.spec.sources.contains(moved) {
                    node.span
                } else {
                    moved
                };
            }
            self.diagnostics.push(Diagnostic { fix: None, ..diagnostic });
        }
    }

    pub fn expression(&mut self, node: Node, context: &Context) -> Option<Expr> {
        fn respanned(expr: &Expr, span: Span) -> Expr {
            expr.map_children(|child| respanned(child, span)).at(span)
        }
        let parsed = syntax::parse_expression(&self.string(node)?, node.span.file);
        match parsed.and_then(|parsed| self.scope.expression(self.spec, &parsed, context)) {
            Ok(expr) => Some(respanned(&expr, node.span)),
            Err(diagnostics) => {
                self.report_within(node, diagnostics);
                None
            }
        }
    }
}
