//! The restriction files and lock files that the settings name.

use serde_json::{Value, json};

use super::client::{Editor, edited, excerpt};
use super::{LOCKS, SEATS};
use crate::support::Folder;

const WAIVER: &str = r#"[{"operation1": "book", "operation2": "book", "waive": "we apologise"}]"#;

fn workspace() -> Folder {
    Folder::with(&[("my app/locks.json", LOCKS), ("my app/waiver.json", WAIVER)])
}

fn uri(folder: &Folder, path: &str) -> String {
    format!("file://{}/my%20app/{path}", folder.path().display())
}

fn start(folder: &Folder, options: Value) -> Editor {
    let mut editor = Editor::uninitialised(&mut folder.command(&["lsp", "--jobs", "1"]));
    let params = json!({ "rootUri": uri(folder, ""), "initializationOptions": options });
    editor.request("initialize", params).unwrap();
    editor
}

fn configure(editor: &mut Editor, settings: Value) {
    editor.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
}

#[test]
fn a_spec_has_the_files_of_its_nearest_entry() {
    let folder = workspace();
    let specs = json!({ "./old": { "restrictions": "waiver.json" }, "old/bare.spec": {} });
    let mut editor = start(&folder, json!({ "locks": "locks.json", "specs": specs }));
    for (path, conclusion) in
        [("older.spec", "safe"), ("old/a.spec", "waived"), ("old/bare.spec", "conflicts")]
    {
        assert_eq!(editor.open(&uri(&folder, path), SEATS).conclusion, conclusion, "{path}");
    }
}

#[test]
fn a_change_of_the_settings_or_of_a_file_is_followed() {
    let folder = workspace();
    let mut editor = start(&folder, json!({ "cec": { "locks": "locks.json" } }));
    for unrelated in [Value::Null, json!({}), json!({ "python": { "strict": true } })] {
        configure(&mut editor, unrelated);
    }
    assert_eq!(editor.open(&uri(&folder, "a.spec"), SEATS).conclusion, "safe");
    folder.write("my app/locks.json", LOCKS.replace("]}]", r#"], "mode": "shared"}]"#));
    assert_eq!(editor.report().conclusion, "conflicts");
    configure(&mut editor, json!({ "cec": { "restrictions": "waiver.json", "locks": "" } }));
    assert_eq!(editor.report().conclusion, "waived");
    configure(&mut editor, json!({ "cec": {} }));
    assert_eq!(editor.report().conclusion, "conflicts");
}

#[test]
fn mistakes_in_the_settings_and_in_the_files_are_shown() {
    let folder = workspace();
    let mut editor = start(&folder, json!({ "lock": "locks.json" }));
    let warning = editor.seen("window/showMessage")[0].to_string();
    assert!(warning.contains("unknown field `lock`"), "{warning}");
    configure(&mut editor, json!({ "locks": "." }));
    assert!(editor.next("window/showMessage").to_string().contains("is no file"));

    configure(&mut editor, json!({ "locks": "new.json" }));
    assert_eq!(editor.open(&uri(&folder, "a.spec"), SEATS).codes(), ["unreadable-file"]);
    let misspelt = LOCKS.replace("book", "boko");
    folder.write("draft", &misspelt);
    std::fs::rename(folder.path().join("draft"), folder.path().join("my app/new.json")).unwrap();
    let report = editor.report();
    let [found] = &report.diagnostics[..] else { panic!("{:?}", report.diagnostics) };
    assert_eq!((&*report.conclusion, excerpt(SEATS, &found["range"])), ("invalid", "@operations"));
    assert!(found["message"].as_str().unwrap().starts_with("new.json:1: "), "{found}");
    let link = &found["relatedInformation"][0]["location"];
    assert_eq!(link["uri"], uri(&folder, "new.json"));
    assert_eq!(excerpt(&misspelt, &link["range"]), r#""boko""#);
}

#[test]
fn the_plan_of_a_quick_fix_leaves_a_waived_conflict_alone() {
    let folder = workspace();
    let mut editor = start(&folder, json!({ "restrictions": "waiver.json" }));
    let text = format!("{SEATS}\nprocedure turn(to: bool) {{ open := to; }}\n");
    let document = uri(&folder, "a.spec");
    assert_eq!(editor.open(&document, &text).conclusion, "conflicts");
    let at = editor.cursor("|turn");
    let params = json!({ "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
    let fixes = editor.ask("codeAction", params).unwrap();
    let planned = edited(&text, &fixes[0]["edit"]["changes"][&document]);
    assert_eq!(planned.matches("acquires").count(), 1, "{planned}");
    assert_eq!(editor.change(&planned).conclusion, "waived");
}
