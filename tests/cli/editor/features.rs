//! What the server does without a solver.

use std::path::Path;

use serde_json::{Value, json};

use super::SEATS;
use super::client::{Editor, URI, each, edited, excerpt};
use crate::support::{files_in, project_file};

#[test]
fn positions_count_utf16_units_with_any_line_end() {
    let text = SEATS.replace("requires seats > 0", "/* é🎭 */ requires 𝑛 ≥ seats");
    for text in [text.replace('\n', "\r\n"), text] {
        let mut editor = Editor::without_solver("");
        let report = editor.change(&text);
        assert_eq!(report.codes().last(), Some(&"unknown-name"));
        assert_eq!(excerpt(&text, &report.diagnostics.last().unwrap()["range"]), "𝑛");
        assert_eq!(excerpt(&text, &editor.ask_at("hover", "≥ |seats")["range"]), "seats");
    }
}

#[test]
fn hover_shows_types_and_documentation() {
    let mut editor = Editor::without_solver(SEATS);
    let mut hover = |place| editor.ask_at("hover", place)["contents"]["value"].clone();
    assert_eq!(hover("requires fr|ee"), "```cec\nvar free: [Show]int\n```");
    assert_eq!(hover("free[s|]"), "```cec\ns: Show\n```");
    assert_eq!(hover("|book"), "```cec\nprocedure book(show: Show)\n```\n\nTakes one seat.");
    assert_eq!(hover("requi|res"), Value::Null);
    let library = hover("|map1KSet").to_string();
    assert!(library.contains("every other entry is kept") && library.contains("`Map1K`"));
}

#[test]
fn definitions_lead_into_built_in_libraries() {
    let mut editor = Editor::without_solver(SEATS);
    let own = editor.ask_at("definition", "requires |seats");
    assert_eq!(own["uri"], URI);
    assert_eq!(own["range"]["start"], editor.cursor("|seats: int"));

    let found = editor.ask_at("definition", "map1K|Set");
    assert_eq!(editor.ask_at("definition", "|Map1K")["uri"], found["uri"]);
    let uri = found["uri"].as_str().unwrap();
    let path = Path::new(uri.strip_prefix("file://").unwrap());
    let text = std::fs::read_to_string(path).unwrap();
    assert_eq!(excerpt(&text, &found["range"]), "map1KSet");
    assert!(path.metadata().unwrap().permissions().readonly());
    editor.leave();
    assert!(!path.exists(), "the copy goes with the server");
}

#[test]
fn references_keep_namesakes_apart() {
    let mut editor = Editor::without_solver(SEATS);
    let found = editor.ask_at("references", "book(|show");
    let starts: Vec<_> = found.as_array().unwrap().iter().map(|at| &at["range"]["start"]).collect();
    let expected = ["book(|show", "free[|show] > 0", "Set(|show", "old(free)[|show] - 1"];
    assert_eq!(json!(starts), json!(expected.map(|place| editor.cursor(place))));
}

#[test]
fn rename_changes_every_use_and_never_the_meaning() {
    let mut editor = Editor::without_solver(SEATS);
    assert_eq!(excerpt(SEATS, &editor.ask_at("prepareRename", "var fr|ee")), "free");
    let rename = |editor: &mut Editor, place: &str, name: &str| {
        let params = json!({ "position": editor.cursor(place), "newName": name });
        let edit = editor.ask("rename", params).map_err(|error| error.message)?;
        Ok::<_, String>(edited(SEATS, &edit["changes"][URI]))
    };
    assert_eq!(rename(&mut editor, "var |free", "left"), Ok(SEATS.replace("free", "left")));
    assert_eq!(rename(&mut editor, "s: |Show", "Gig"), Ok(SEATS.replace("Show", "Gig")));
    for (place, name, reason) in [
        ("var |free", "open", "would clash"),
        ("var |free", "old", "cannot be a name"),
        ("|map1KSet", "put", "is a library's"),
        ("mod|ifies", "changes", "no name here"),
    ] {
        let refusal = rename(&mut editor, place, name).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
    editor.change("@variables var n: int; @operations procedure go(by: int) requires n > by;");
    assert!(rename(&mut editor, "go(|by", "n").unwrap_err().contains("would clash"), "captured");
    editor.change(&SEATS.replace("free[show] > 0", "free[show] >"));
    assert!(rename(&mut editor, "var |free", "left").unwrap_err().contains("mend the errors"));
}

#[test]
fn completion_offers_what_is_in_scope_in_a_half_typed_clause() {
    let mut editor = Editor::without_solver(&format!("{SEATS}    requires (se"));
    let offered = editor.ask_at("completion", "(se|");
    let labels = each(&offered, "label");
    for wanted in ["seats", "show", "free", "map1KSet", "Show", "forall"] {
        assert_eq!(labels.iter().filter(|label| **label == wanted).count(), 1, "{wanted}");
    }
    assert!(!["s", "book", "key"].iter().any(|unwanted| labels.contains(unwanted)), "{labels:?}");
    assert!(!each(&editor.ask_at("completion", "requires |free"), "label").contains(&"seats"));
    assert!(each(&editor.ask_at("completion", "@import |"), "label").contains(&"Gset"));

    editor.change("@var");
    let offered = editor.ask_at("completion", "@var|");
    let item = offered.as_array().unwrap().iter().find(|item| item["label"] == "@variables");
    assert_eq!(edited("@var", &json!([item.unwrap()["textEdit"]])), "@variables");
}

#[test]
fn the_outline_lists_the_declarations() {
    let outline = Editor::without_solver(SEATS).ask("documentSymbol", json!({})).unwrap();
    assert_eq!(each(&outline, "name"), ["Show", "free", "open", "book", "release"]);
    let book = excerpt(SEATS, &outline[3]["range"]);
    assert!(book.starts_with("procedure book") && book.ends_with("- 1, free, old(free));"));
}

#[test]
fn formatting_keeps_line_ends_and_leaves_a_broken_text_alone() {
    let tidy = "@operations\r\n\r\nprocedure go(n: int)\r\n    requires n > 0;\r\n";
    let untidy = "@operations procedure go( n:int )\r\nrequires n>0;";
    let mut editor = Editor::without_solver("");
    let mut format = |text: &str| {
        editor.change(text);
        editor.ask("formatting", json!({ "options": { "tabSize": 8, "insertSpaces": false } }))
    };
    assert_eq!(edited(untidy, &format(untidy).unwrap()), tidy);
    assert_eq!(format(tidy).unwrap(), json!([]));
    assert_eq!(format("@operations procedure (").unwrap(), Value::Null);
}

#[test]
fn quick_fixes_insert_what_is_missing() {
    let mut editor = Editor::without_solver("");
    for (missing, code) in [
        ("@equals [Show]int @as @this == @other;", "missing-equals"),
        ("@import Map1K;", "missing-import"),
        ("modifies free;", "missing-modifies"),
    ] {
        let text = SEATS.replacen(missing, "", 1);
        let report = editor.change(&text);
        assert_eq!(report.codes(), [code]);
        let mut actions = |range: &Value| {
            editor.ask("codeAction", json!({ "range": range, "context": { "diagnostics": [] } }))
        };
        let top = json!({ "line": 0, "character": 0 });
        assert_eq!(actions(&json!({ "start": top, "end": top })).unwrap(), json!([]));
        let fix = &actions(&report.diagnostics[0]["range"]).unwrap()[0];
        assert_eq!(fix["diagnostics"], json!(report.diagnostics));
        let mended = edited(&text, &fix["edit"]["changes"][URI]);
        assert_eq!(editor.change(&mended).codes(), [""; 0], "{mended}");
    }
}

#[test]
fn a_quick_fix_adds_the_locks() {
    let mut editor = Editor::start();
    let report = editor.change(SEATS);
    let asked =
        json!({ "range": report.diagnostics[0]["range"], "context": { "diagnostics": [] } });
    let fix = &editor.ask("codeAction", asked).unwrap()[0];
    let mended = edited(SEATS, &fix["edit"]["changes"][URI]);
    assert_eq!(
        mended,
        SEATS.replace("book(show: Show)", "book(show: Show)\n    acquires show(show);")
    );
    assert_eq!(editor.change(&mended).conclusion, "safe");
}

#[test]
fn a_library_is_read_as_a_library() {
    let mut editor = Editor::without_solver("");
    for path in files_in("libraries", "spec") {
        let report = editor.change(&project_file(&path));
        assert_eq!((report.conclusion.as_str(), report.codes()), ("unchecked", vec![]), "{path}");
    }
    let library = "@type unit @name Flags @content
        function raise(after: [int]bool, before: [int]bool): bool { map1KSet(0, true, after, before) }";
    assert_eq!(editor.change(library).codes(), [""; 0], "it may lean on another library");
    assert!(editor.ask_at("hover", "|map1KSet").to_string().contains("`Map1K`"));
    assert_eq!(each(&editor.ask("documentSymbol", json!({})).unwrap(), "name"), ["Flags", "raise"]);
    assert_eq!(editor.change(&library.replace("true", "1")).codes()[0], "type-mismatch");
}
