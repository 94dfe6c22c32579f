mod formatting;
mod generated;
mod grammar;
mod limits;
mod mistakes;
mod shape;

use super::{library_name, parse_library, parse_spec};
use crate::text::diagnostic::{Diagnostic, printable_lines, render};
use crate::text::source::{FileId, Sources};

const FILE: FileId = FileId(0);

fn with_invariant(invariant: &str) -> String {
    format!("@invariant {invariant};\n@operations procedure idle()")
}

fn codes(text: &str) -> Vec<&'static str> {
    parse_spec(text, FILE).1.iter().map(|diagnostic| diagnostic.code).collect()
}

/// The text, followed by what a user is told about it.
fn told(text: &str, diagnostics: &[Diagnostic]) -> String {
    let mut sources = Sources::default();
    sources.add(if library_name(text).is_some() { "library" } else { "app.spec" }, text);
    let messages: String = diagnostics.iter().map(|it| render(it, &sources, false)).collect();
    format!("{}\n\n{messages}", printable_lines(text.trim_end()))
}

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({
        snapshot_path => "../../../../snapshots/syntax",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, text) });
}

/// Runs `test` with as much stack as the command line gives the parser.
fn on_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_library_has_a_name_a_doc_and_an_equality() {
    let text = "/// Marks.\n/// Never unset.\n@Type datatype @name Marks @content\n\
                /// One a seat.\ntype Marks = [int]bool; /// Not the next one's.\n\
                const none: Marks;\n@equals @this == @other;";
    let (library, diagnostics) = parse_library(text, FILE);
    let library = library.unwrap();
    assert_eq!(diagnostics.iter().map(|it| it.code).collect::<Vec<_>>(), ["section-case"]);
    assert_eq!((library.is_datatype, &*library.doc), (true, "Marks.\nNever unset."));
    let docs: Vec<_> = library.declarations.iter().map(|it| it.doc.as_str()).collect();
    assert_eq!(docs, ["One a seat.", ""]);
    assert_eq!(shape::expr(&library.equals.unwrap()), "(@this == @other)");
    assert_eq!(library_name(text).as_deref(), Some("Marks"));
    assert_eq!(library_name("// @name Marks\n@init type Marks;"), None);
}
