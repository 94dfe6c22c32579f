//! The built-in libraries, and those from folders.

use std::fs;

use itertools::Itertools;
use tempfile::TempDir;

use super::{IDLE, load, printed, rendered};
use crate::language::load::{Libraries, load_file, load_text};
use crate::language::typing::DeclarationKind::{Constant, Function, Library, Type};
use crate::spec::VariableId;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn each_built_in_library_is_clean_and_documented() {
    let libraries = Libraries::default();
    assert!(libraries.all().count() >= 10);
    for library in libraries.all() {
        let loaded = load(&format!("@import {}; {IDLE}", library.name));
        assert_eq!(rendered(&loaded), "");
        for declaration in &loaded.index.declarations {
            let is_global = matches!(declaration.kind, Library | Type | Constant | Function);
            assert!(!is_global || !declaration.doc.is_empty(), "{}", declaration.signature);
        }
    }
}

#[test]
fn a_folder_hides_later_folders_and_built_in_libraries() {
    let first = folder(&[
        (
            "a.txt",
            "@type datatype @name Set @content type Set a = [a]Mark; @equals @this == @other;",
        ),
        ("a.txt~", "@type unit @name Set @content"),
        ("notes.md", "Not a library."),
        ("image", "\0\0\0\0"),
    ]);
    let second = folder(&[
        ("b", "@type unit @name Marks @content type Mark;"),
        ("c", "@type unit @name Set @content"),
        ("unused", "@type unit @name Broken @content type ;"),
    ]);
    let libraries = Libraries::with_folders(&[first.path().into(), second.path().into()]).unwrap();
    let text = format!("@import Set, Marks; @variables var s: Set int; {IDLE}");
    let loaded = load_text("test.spec", &text, &libraries);
    assert_eq!(rendered(&loaded), "");
    let spec = loaded.spec.unwrap();
    assert_eq!(spec.variables[VariableId::FIRST].ty.to_string(), "[int]Mark");
    assert_eq!(printed(&spec, [&spec.variables[VariableId::FIRST].equality]), ["s == old(s)"]);
    assert!(libraries.all().map(|library| &library.name).all_unique());
}

#[test]
fn an_error_in_a_library_points_into_its_file() {
    let own = folder(&[("odd.spec", "@type unit\n@name Odd\n@content\naxiom 1;")]);
    let libraries = Libraries::with_folders(&[own.path().into()]).unwrap();
    let loaded = load_text("test.spec", &format!("@import Odd; {IDLE}"), &libraries);
    assert_eq!(loaded.diagnostics[0].code, "type-mismatch");
    assert!(rendered(&loaded).contains("odd.spec:4:7"));
}

#[test]
fn a_missing_folder_or_two_files_of_one_name_are_errors() {
    let library = "@type unit @name Twin @content";
    let twins = folder(&[("one", library), ("two", library)]);
    for (path, words) in
        [(twins.path().into(), "both the library `Twin`"), (twins.path().join("x"), "cannot read")]
    {
        let error = Libraries::with_folders(&[path]).unwrap_err();
        assert_eq!(error.code, "library-folder");
        assert!(error.message.contains(words), "{}", error.message);
    }
}

#[test]
fn a_missing_spec_is_one_error() {
    let loaded = load_file(&folder(&[]).path().join("gone.spec"), &Libraries::default());
    assert!(loaded.spec.is_none());
    assert_eq!(loaded.diagnostics.iter().map(|found| found.code).join(" "), "unreadable-file");
}
