//! A model's endpoint on loopback that follows a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::support::{Folder, Run};

pub const KEY: &str = "key-of-the-test";
pub const BAKERY: &str = "A bakery sells loaves.";

pub enum Step {
    /// A status with any headers after it, and a body.
    Send(&'static str, String),
    /// Says nothing until the client gives up.
    Stall,
    /// Is taken when a spec is to be compared with the description. Where the script has no such
    /// step, the server says that `sell` covers the first sentence, and keeps no record.
    OnComparison(Box<Step>),
}

pub fn ending(content: impl Into<Value>, reason: &str) -> Step {
    let choice = json!({ "message": { "content": content.into() }, "finish_reason": reason });
    Step::Send("200 OK", json!({ "choices": [choice] }).to_string())
}

pub fn says(content: &str) -> Step {
    ending(content, "stop")
}

pub fn accounts(entries: Value) -> Step {
    Step::OnComparison(says(&format!("See [1]:\n```json\n{entries}\n```")).into())
}

pub struct Request {
    pub head: String,
    pub body: Value,
}

impl Request {
    fn read(stream: impl Read) -> Option<Request> {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            reader.read_line(&mut head).ok().filter(|&length| length > 0)?;
        }
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let body = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
        Some(Request { head, body })
    }

    pub fn messages(&self) -> Vec<&str> {
        let messages = self.body["messages"].as_array().unwrap();
        messages.iter().map(|message| message["content"].as_str().unwrap()).collect()
    }

    pub fn last_message(&self) -> &str {
        self.messages().pop().unwrap()
    }
}

pub struct Server {
    pub port: u16,
    pub requests: Receiver<Request>,
}

impl Server {
    pub fn start(script: Vec<Step>) -> Server {
        Server::behind(script, |stream| stream)
    }

    /// `wrap` may put TLS around each connection.
    pub fn behind<S: Read + Write>(
        script: Vec<Step>,
        wrap: impl Fn(std::net::TcpStream) -> S + Send + 'static,
    ) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, (sender, requests)) = (listener.local_addr().unwrap().port(), mpsc::channel());
        std::thread::spawn(move || {
            let mut script = script.into_iter().peekable();
            for mut stream in listener.incoming().flatten().map(wrap) {
                let Some(request) = Request::read(&mut stream) else { continue };
                let is_comparison = request.messages()[0].starts_with("You compare");
                let is_due = |step: &Step| matches!(step, Step::OnComparison(_)) == is_comparison;
                let step = script.next_if(is_due);
                if step.is_some() || !is_comparison {
                    sender.send(request).unwrap();
                }
                let usual = || match is_comparison {
                    true => {
                        accounts(json!([{ "sentence": 1, "kind": "operation", "where": "sell" }]))
                    }
                    false => Step::Send("410 Gone", String::new()),
                };
                take(step.unwrap_or_else(usual), &mut stream);
            }
        });
        Server { port, requests }
    }

    pub fn command(&self, folder: &Folder, options: &[&str]) -> Command {
        command(folder, &format!("http://127.0.0.1:{}/v1/", self.port), options)
    }
}

fn take(step: Step, stream: &mut (impl Read + Write)) {
    match step {
        Step::Send(status, body) => {
            let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length");
            write!(stream, "{head}: {}\r\n\r\n{body}", body.len()).unwrap();
            stream.flush().unwrap();
        }
        Step::Stall => _ = stream.read(&mut [0]),
        Step::OnComparison(step) => take(*step, stream),
    }
}

pub fn command(folder: &Folder, endpoint: &str, options: &[&str]) -> Command {
    let mut command = folder.command(&["draft", "idea.txt", "--model", "tiny"]);
    command.args(["--endpoint", endpoint]).args(options).env("CEC_API_KEY", KEY);
    command
}

pub fn draft(script: Vec<Step>, options: &[&str]) -> (Folder, Run, Vec<Request>) {
    draft_of(BAKERY, script, options)
}

pub fn draft_of(idea: &str, script: Vec<Step>, options: &[&str]) -> (Folder, Run, Vec<Request>) {
    let server = Server::start(script);
    let folder = Folder::with(&[("idea.txt", idea), ("shop.py", "n -= 1")]);
    let run = Run::of(&mut server.command(&folder, options));
    assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY), "{run:?}");
    (folder, run, server.requests.try_iter().collect())
}
