//! Half-typed texts, and editors that break the protocol.

use std::process::Command;

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use super::SEATS;
use super::client::{Editor, URI};
use crate::support::{PROGRAM, cec, project_file};

#[test]
fn every_request_is_answered_while_a_file_is_typed() {
    let mut editor = Editor::without_solver("");
    for whole in [SEATS.replace("Show", "Şhow𝑥"), project_file("libraries/max_register.spec")] {
        for (end, _) in whole.char_indices().step_by(11) {
            let report = editor.change(&whole[..end]);
            assert!(!report.codes().contains(&"unreadable-file"), "{}", &whole[..end]);
            let position = json!({ "line": whole[..end].matches('\n').count(), "character": 999 });
            let params = json!({
                "position": position,
                "range": { "start": { "line": 0, "character": 0 }, "end": position },
                "context": { "includeDeclaration": true, "triggerKind": 1, "diagnostics": [] },
                "options": { "tabSize": 4, "insertSpaces": true },
            });
            let methods =
                "hover definition references completion codeAction documentSymbol formatting";
            for method in methods.split(' ') {
                let answer = editor.ask(method, params.clone());
                assert!(answer.is_ok(), "{method} on {:?}: {answer:?}", &whole[..end]);
            }
        }
    }
}

#[test]
fn a_burst_of_edits_ends_in_the_verdict_on_the_last() {
    let mut editor = Editor::start();
    editor.open_without_waiting(URI, SEATS);
    for least in 0..20 {
        editor.change_without_waiting(&SEATS.replace("seats > 0", &format!("seats > -{least}")));
    }
    assert_eq!(editor.change(SEATS).codes(), ["stability"]);
}

#[test]
fn bad_messages_are_refused_and_the_server_goes_on() {
    let mut editor = Editor::uninitialised(Command::new(PROGRAM).args(["lsp", "--stdio"]));
    let refusal =
        |editor: &mut Editor, method, params| editor.request(method, params).unwrap_err().code;
    assert_eq!(
        refusal(&mut editor, "shutdown", Value::Null),
        ErrorCode::ServerNotInitialized as i32
    );
    editor.request("initialize", json!({})).unwrap();
    assert_eq!(refusal(&mut editor, "cec/dance", json!({})), ErrorCode::MethodNotFound as i32);
    assert_eq!(
        refusal(&mut editor, "textDocument/hover", json!([])),
        ErrorCode::InvalidParams as i32
    );
    let unopened = editor.ask("documentSymbol", json!({})).unwrap_err();
    assert_eq!(unopened.message, format!("{URI} is not open"));

    editor.write(b"Content-Length: 3\r\n\r\n{\xff]");
    editor.notify("textDocument/didOpen", json!({ "textDocument": 7 }));
    for _ in 0..2 {
        assert!(editor.next("window/showMessage").to_string().contains("was ignored"));
    }
    assert_eq!(editor.open(URI, "@init\0\0").codes(), ["not-text"]);

    editor.request("shutdown", Value::Null).unwrap();
    assert_eq!(refusal(&mut editor, "shutdown", Value::Null), ErrorCode::InvalidRequest as i32);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.leave(), Some(0));
}

#[test]
fn the_exit_code_tells_how_the_editor_left() {
    for (input, code) in [("", 1), ("Content-Length: 99999999999999\r\n\r\n{", 1), ("hello\n", 2)] {
        let mut editor = Editor::without_solver(SEATS);
        editor.write(input.as_bytes());
        assert_eq!(editor.leave(), Some(code), "{input}");
    }
    let run = cec(&["lsp", "--library", "no-such-folder"]).exits(2);
    assert!(run.stderr.contains("cannot read libraries from no-such-folder"), "{}", run.stderr);
}

#[test]
fn a_uri_with_unescaped_characters_is_served_and_sent_back_as_it_came() {
    let mut editor = Editor::without_solver("");
    for name in ["[a|b]^", "a b", "é𝑥", "{a}`\"<b>\\", "100%", "a#b#c", "%5B["] {
        let uri = format!("file:///work/{name}/seats.spec");
        let report = editor.open(&uri, &SEATS.replace("@import Map1K;", ""));
        assert_eq!(editor.seen("cec/verdict").pop().unwrap()["uri"], uri);
        assert_eq!(editor.ask_at("definition", "|free[show]")["uri"], uri);
        let context = json!({ "diagnostics": report.diagnostics });
        let params = json!({ "range": report.diagnostics[0]["range"], "context": context });
        let fix = editor.ask("codeAction", params).unwrap()[0].take();
        assert!(fix["edit"]["changes"][&uri].is_array(), "{fix}");
        assert_eq!(editor.request("codeAction/resolve", fix.clone()).unwrap(), fix);
    }
}
