//! An editor's side of the protocol.

use std::io::{BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use crate::support::PROGRAM;

pub const URI: &str = "file:///work/seats.spec";
/// Only so that a hang ends as a failure.
const FOR_EVER: Duration = Duration::from_secs(120);

pub struct Editor {
    server: Child,
    messages: Receiver<Message>,
    /// Every notification so far.
    notes: Vec<Notification>,
    /// The document that the methods are about.
    pub uri: String,
    pub text: String,
    counter: i32,
}

pub struct Report {
    pub conclusion: String,
    pub diagnostics: Vec<Value>,
}

impl Report {
    pub fn codes(&self) -> Vec<&str> {
        self.diagnostics.iter().map(|found| found["code"].as_str().unwrap()).collect()
    }
}

impl Editor {
    pub fn start() -> Editor {
        Editor::with(Command::new(PROGRAM).args(["lsp", "--jobs", "1"]))
    }

    /// For what needs no checks.
    pub fn without_solver(text: &str) -> Editor {
        let mut editor = Editor::with(Command::new(PROGRAM).args(["lsp", "--z3", "no-such-z3"]));
        editor.open(URI, text);
        editor
    }

    pub fn with(command: &mut Command) -> Editor {
        let mut editor = Editor::uninitialised(command);
        let capabilities = json!({ "window": { "workDoneProgress": true } });
        editor.request("initialize", json!({ "capabilities": capabilities })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uninitialised(command: &mut Command) -> Editor {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).unwrap())
                .try_for_each(|message| sender.send(message).ok())
        });
        Editor { server, messages, notes: vec![], uri: URI.into(), text: String::new(), counter: 0 }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        let message = self.messages.recv_timeout(FOR_EVER).expect("the server answers");
        if let Message::Notification(note) = &message {
            self.notes.push(note.clone());
        }
        message
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(Request::new("asked".to_owned().into(), method.into(), params));
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    /// A request about the document.
    pub fn ask(&mut self, method: &str, mut params: Value) -> Result<Value, ResponseError> {
        params["textDocument"] = json!({ "uri": self.uri });
        self.request(&format!("textDocument/{method}"), params)
    }

    /// A request with the cursor where `place` has its `|`.
    pub fn ask_at(&mut self, method: &str, place: &str) -> Value {
        let context = json!({ "includeDeclaration": true, "triggerKind": 1 });
        self.ask(method, json!({ "position": self.cursor(place), "context": context })).unwrap()
    }

    pub fn cursor(&self, place: &str) -> Value {
        let (left, right) = place.split_once('|').unwrap();
        let found = self.text.find(&format!("{left}{right}")).expect(place);
        let before = &self.text[..found + left.len()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({ "line": before.matches('\n').count(), "character": column })
    }

    /// The parameters of each notification of one kind that has arrived.
    pub fn seen(&self, method: &str) -> Vec<&Value> {
        self.notes.iter().filter(|note| note.method == method).map(|note| &note.params).collect()
    }

    /// Waits for a new notification of one kind.
    pub fn next(&mut self, method: &str) -> Value {
        loop {
            match self.receive() {
                Message::Notification(note) if note.method == method => return note.params,
                _ => {}
            }
        }
    }

    pub fn open_without_waiting(&mut self, uri: &str, text: &str) {
        (self.uri, self.text, self.counter) = (uri.into(), text.into(), self.counter + 1);
        let item =
            json!({ "uri": uri, "languageId": "cec", "version": self.counter, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    pub fn change_without_waiting(&mut self, text: &str) {
        (self.text, self.counter) = (text.into(), self.counter + 1);
        let id = json!({ "uri": self.uri, "version": self.counter });
        let change = json!({ "textDocument": id, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", change);
    }

    pub fn open(&mut self, uri: &str, text: &str) -> Report {
        self.open_without_waiting(uri, text);
        self.report()
    }

    pub fn change(&mut self, text: &str) -> Report {
        self.change_without_waiting(text);
        self.report()
    }

    /// Waits for the verdict on the latest version.
    pub fn report(&mut self) -> Report {
        let verdict = loop {
            let verdict = self.next("cec/verdict");
            if verdict["version"] == self.counter {
                break verdict;
            }
        };
        let published = self.seen("textDocument/publishDiagnostics").pop().unwrap();
        assert_eq!(published["version"], verdict["version"]);
        Report {
            conclusion: verdict["conclusion"].as_str().unwrap().into(),
            diagnostics: published["diagnostics"].as_array().unwrap().clone(),
        }
    }

    /// The exit code, once the input has ended.
    pub fn leave(&mut self) -> Option<i32> {
        drop(self.server.stdin.take());
        self.server.wait().ok()?.code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.leave();
    }
}

fn bytes(text: &str, range: &Value) -> std::ops::Range<usize> {
    let [start, end] = ["start", "end"].map(|side| {
        let [line, column] = ["line", "character"].map(|key| range[side][key].as_u64().unwrap());
        let start: usize = text.split_inclusive('\n').take(line as usize).map(str::len).sum();
        let units: Vec<u16> = text[start..].encode_utf16().take(column as usize).collect();
        start + String::from_utf16(&units).unwrap().len()
    });
    start..end
}

pub fn excerpt<'a>(text: &'a str, range: &Value) -> &'a str {
    &text[bytes(text, range)]
}

pub fn edited(text: &str, edits: &Value) -> String {
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        result.replace_range(bytes(text, &edit["range"]), edit["newText"].as_str().unwrap());
    }
    result
}

/// One field of each member of a list.
pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|member| member[field].as_str().unwrap()).collect()
}
