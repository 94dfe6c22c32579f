//! What the targets in fuzz/ run. Each function panics if it finds a fault.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::language::coordination::{self, Files};
use crate::language::load::{Libraries, Loaded, load_text};
use crate::language::syntax::{self, format::format};
use crate::prover::solver::sexp;
use crate::spec::{Isolation, Store};
use crate::text::diagnostic::{Diagnostic, catalogue, render};
use crate::text::source::{Sources, decode};

/// The parsers of specs and of restrictions, and the formatter.
pub fn spec(bytes: &[u8]) {
    let Ok(text) = decode(bytes) else { return };
    let mut sources = Sources::default();
    let file = sources.add("fuzz.spec", &text);
    check_diagnostics(&syntax::parse_spec(&text, file).1, &sources);
    check_diagnostics(&syntax::parse_expression(&text, file).err().unwrap_or_default(), &sources);
    check_formatting(&text);
}

pub fn library(bytes: &[u8]) {
    let Ok(text) = decode(bytes) else { return };
    let mut sources = Sources::default();
    let (library, diagnostics) = syntax::parse_library(&text, sources.add("library", &text));
    check_diagnostics(&diagnostics, &sources);
    if !diagnostics.iter().any(Diagnostic::is_error) {
        let library = library.expect("a text without errors has a tree");
        assert_eq!(syntax::library_name(&text), Some(library.name.text));
    }
    check_formatting(&text);
}

pub fn typing(bytes: &[u8]) {
    let Ok(text) = decode(bytes) else { return };
    let mut loaded = load_text("fuzz.spec", &text, &Libraries::default());
    let store = Some(Store::Database(Isolation::ReadCommitted));
    coordination::read(&mut loaded, &Files { store, ..Files::default() });
    check_diagnostics(&loaded.diagnostics, &loaded.sources);
    assert_eq!(loaded.spec.is_none(), loaded.diagnostics.iter().any(Diagnostic::is_error));
}

/// Reads the bytes as a restrictions file and as a locks file of the bank.
pub fn coordination(bytes: &[u8]) {
    static BANK: LazyLock<Loaded> = LazyLock::new(|| {
        load_text("bank.spec", include_str!("../specifications/bank.spec"), &Libraries::default())
    });
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(file.path(), bytes).expect("room for it");
    let path = Some(file.path().to_owned());
    for files in [
        Files { restrictions: path.clone(), ..Files::default() },
        Files { locks: path, ..Files::default() },
    ] {
        let mut loaded = BANK.clone();
        let coordination = coordination::read(&mut loaded, &files);
        check_diagnostics(&loaded.diagnostics, &loaded.sources);
        assert_eq!(loaded.spec.is_none(), loaded.diagnostics.iter().any(Diagnostic::is_error));
        loaded.spec.inspect(|spec| drop(coordination.applied_to(spec)));
    }
}

pub fn solver_reply(bytes: &[u8]) {
    let Ok(reply) = sexp::parse(&String::from_utf8_lossy(bytes)) else { return };
    assert_eq!(sexp::parse(&reply.iter().join("\n")), Ok(reply));
}

fn check_diagnostics(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics {
        assert!(catalogue::lookup(diagnostic.code).is_some(), "{diagnostic:?}");
        let labels = diagnostic.labels.iter().map(|label| label.span);
        let mut spans = labels.chain(diagnostic.fix.iter().map(|fix| fix.span));
        assert!(spans.all(|span| sources.contains(span)), "{diagnostic:?}");
        let shown = render(diagnostic, sources, false);
        assert_eq!(shown.contains("┌─"), !diagnostic.labels.is_empty(), "{shown}");
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{shown:?}");
    }
}

fn check_formatting(text: &str) {
    match format(text) {
        Ok(formatted) => assert_eq!(format(&formatted), Ok(formatted)),
        Err(errors) => assert_ne!(errors[0].code, "format-failed"),
    }
}
