//! How soon the language server answers an edit, against a cold check of the same text.
//!
//! The spec gains a constant, and each edit makes one operation require that it differ from a new
//! number. That changes every question about the operation, so none of its answers is remembered.
//! The examples are left out, since they would no longer hold.

use std::error::Error;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const LEAST_EDITS: usize = 20;
const URI: &str = "file:///edited.spec";

/// Medians.
pub struct Edit {
    /// A whole `cec check` process.
    pub cold: Duration,
    /// From sending the change to receiving the findings, with their stories.
    pub edit: Duration,
}

pub fn measure(cec: &Path, spec: &Path) -> Result<Edit, String> {
    compare(cec, spec).map_err(|error| format!("{}: {error}", spec.display()))
}

fn compare(cec: &Path, spec: &Path) -> Result<Edit, Box<dyn Error>> {
    let mut pieces = split(&String::from_utf8_lossy(&std::fs::read(spec)?));
    let operations = pieces.len() - 1;
    let (file, mut server) = (tempfile::NamedTempFile::new()?, Server::start(cec)?);
    let item = json!({ "uri": URI, "languageId": "cec", "version": 0, "text": pieces.concat() });
    let first = server.conclusion("textDocument/didOpen", json!({ "textDocument": item }))?;
    if operations == 0 || first == "invalid" || first == "unchecked" {
        return Err("it cannot be edited and checked".into());
    }
    let (mut colds, mut edits) = (Vec::new(), Vec::new());
    for version in 1..=LEAST_EDITS.next_multiple_of(operations) {
        pieces[1 + version % operations] += &format!("requires edited != {};\n", 1000 + version);
        let change = json!({
            "textDocument": { "uri": URI, "version": version },
            "contentChanges": [{ "text": pieces.concat() }],
        });
        let started = Instant::now();
        let conclusion = server.conclusion("textDocument/didChange", change)?;
        edits.push(started.elapsed());

        std::fs::write(file.path(), pieces.concat())?;
        let started = Instant::now();
        let report = Command::new(cec).arg("check").arg(file.path()).output()?.stdout;
        colds.push(started.elapsed());
        let verdict = format!("{conclusion}: {}", file.path().display());
        if !String::from_utf8_lossy(&report).contains(&verdict) {
            return Err(format!("after edit {version}, only the server says `{conclusion}`").into());
        }
    }
    Ok(Edit { cold: median(colds), edit: median(edits) })
}

/// The text before the operations, with the constant, and then each operation.
fn split(text: &str) -> Vec<String> {
    const AFTER_INIT: [&str; 5] = ["@variables", "@equals", "@invariant", "@start", "@operations"];
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let (mut has_init, mut has_constant) = (false, false);
    for line in text.lines().map(str::trim).take_while(|line| !line.starts_with("@examples")) {
        has_init |= line.starts_with("@init");
        if !has_constant && AFTER_INIT.iter().any(|heading| line.starts_with(heading)) {
            piece += if has_init { "const edited: int;\n" } else { "@init const edited: int;\n" };
            has_constant = true;
        } else if line.starts_with("procedure") {
            pieces.push(std::mem::take(&mut piece));
        }
        piece.extend([line, "\n"]);
    }
    pieces.push(piece);
    pieces
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

struct Server {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start(cec: &Path) -> Result<Server, Box<dyn Error>> {
        let mut process =
            Command::new(cec).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or("no pipes")?;
        let mut server = Server { process, input, output: BufReader::new(output) };
        let hello = Request::new(0.into(), "initialize".into(), json!({ "capabilities": {} }));
        Message::from(hello).write(&mut server.input)?;
        Ok(server)
    }

    /// Sends a notification, and waits for the verdict that follows the diagnostics.
    fn conclusion(&mut self, method: &str, params: Value) -> Result<String, Box<dyn Error>> {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input)?;
        while let Some(message) = Message::read(&mut self.output)? {
            if let Message::Notification(Notification { method, params }) = message
                && method == "cec/verdict"
            {
                return Ok(params["conclusion"].as_str().unwrap_or_default().into());
            }
        }
        Err("the server stopped".into())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = Message::from(Notification::new("exit".into(), ())).write(&mut self.input);
        let _ = self.process.wait();
    }
}
