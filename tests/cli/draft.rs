//! `cec draft`, against a scripted server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::support::{Folder, Run, cec, files_in};

const KEY: &str = "key-of-the-test";
const GOOD: &str = "@variables
var loaves: int;

@invariant
loaves >= 0;

@operations

procedure sell()
    modifies loaves;
    requires loaves > 0;
    ensures loaves == old(loaves) - 1;
";

enum Step {
    /// A status with any headers after it, and a body.
    Send(&'static str, String),
    /// Says nothing until the client gives up.
    Stall,
}

fn ending(content: impl Into<Value>, reason: &str) -> Step {
    let choice = json!({ "message": { "content": content.into() }, "finish_reason": reason });
    Step::Send("200 OK", json!({ "choices": [choice] }).to_string())
}

fn says(content: &str) -> Step {
    ending(content, "stop")
}

struct Request {
    head: String,
    body: Value,
}

impl Request {
    fn read(stream: &TcpStream) -> Request {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(reader.read_line(&mut head).unwrap(), 0);
        }
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let body = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
        Request { head, body }
    }

    fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    fn last_message(&self) -> &str {
        self.messages().last().unwrap()["content"].as_str().unwrap()
    }
}

/// Drafts against a server that takes these steps, one for each request.
fn draft(script: Vec<Step>, options: &[&str]) -> (Folder, Run, Vec<Request>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/v1/", listener.local_addr().unwrap());
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        // Past its script the server still holds its port, and refuses.
        let refusals = std::iter::repeat_with(|| Step::Send("410 Gone", String::new()));
        for (step, stream) in script.into_iter().chain(refusals).zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            sender.send(Request::read(&stream)).unwrap();
            let Step::Send(status, body) = step else {
                let _ = stream.read(&mut [0]);
                continue;
            };
            let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length");
            write!(stream, "{head}: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    let folder = Folder::with(&[("idea.txt", "A bakery sells loaves."), ("shop.py", "n -= 1")]);
    let args = [&["draft", "idea.txt", "--endpoint", &endpoint, "--model", "tiny"], options];
    let run = Run::of(folder.command(&args.concat()).env("CEC_API_KEY", KEY));
    assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY), "{run:?}");
    (folder, run, requests.try_iter().collect())
}

#[test]
fn the_worked_examples_pass() {
    for path in files_in("src/assist/draft/worked", "spec") {
        assert_eq!(cec(&["check", &path, "--format=json"]).json()["result"], "conflicts", "{path}");
    }
}

#[test]
fn takes_a_fenced_spec_with_a_conflict_and_asks_about_it() {
    let reply = format!("<think>```\n@operations\n```</think>Here:\n```boogie\n{GOOD}```\nEnjoy!");
    let (folder, run, requests) =
        draft(vec![says(&reply)], &["--source", "shop.py", "--output", "out.spec"]);
    assert!(run.exits(0).stdout.starts_with("Question 1: `sell`"));
    assert_eq!(folder.read("out.spec"), GOOD);
    let [request] = &requests[..] else { panic!("{} requests", requests.len()) };
    assert!(request.head.starts_with("post /v1/chat/completions "));
    assert!(request.head.contains(&format!("authorization: bearer {KEY}\r")));
    assert_eq!(
        (&request.body["model"], &request.body["temperature"]),
        (&json!("tiny"), &json!(0.4))
    );
    assert_eq!(request.messages().iter().filter(|it| it["role"] == "assistant").count(), 4);
    assert!(["A bakery", "n -= 1"].iter().all(|part| request.last_message().contains(part)));
}

#[test]
fn feeds_back_one_failure_a_round_with_advice_for_its_kind() {
    let script = vec![
        ending(Value::Null, "stop"),
        ending(GOOD, "length"),
        says(&GOOD.replace("loaves > 0", "bread > 0")),
        says(&GOOD.replace("loaves > 0", "true")),
        says(&GOOD.replace("== old(loaves) - 1", ">= 0")),
        says(GOOD),
    ];
    let (_, run, requests) = draft(script, &[]);
    assert_eq!(run.exits(0).stdout, GOOD);
    let expected = ["was empty", "was cut off", "`bread`", "not weaken", "whole new value"];
    assert_eq!(requests.len(), 6);
    for (request, part) in requests[1..].iter().zip(expected) {
        assert!(request.last_message().contains(part), "{}", request.last_message());
    }
    assert!(requests[4].last_message().contains("loaves = -1"));
}

#[test]
fn mutates_the_best_draft_after_ten_rounds() {
    let near = says(&GOOD.replace("loaves > 0", "loaves >= 0"));
    let script = std::iter::once(near).chain((0..9).map(|_| says("I cannot."))).collect();
    let (_, run, requests) = draft(script, &["--format", "json"]);
    let document = run.exits(0).json();
    assert_eq!((requests.len(), &document["spec"]), (10, &json!(GOOD)));
    assert_eq!(document["edits"], json!(["change `loaves >= 0` to `loaves > 0`"]));
    assert_eq!(document["questions"][0]["operation"], "sell");
}

#[test]
fn saves_and_marks_a_draft_that_never_passes() {
    let script = vec![says(&format!("Your key is {KEY}.")), says("")];
    let (folder, run, _) = draft(script, &["--rounds", "2", "--output", "out.spec"]);
    run.exits(1);
    let saved = folder.read("out.spec");
    assert!(saved.starts_with("// NOT VERIFIED") && saved.ends_with("is [key].\n"), "{saved}");
}

#[test]
fn tries_again_after_a_rate_limit_a_server_error_and_a_time_out() {
    let limit = Step::Send("429 Too Many Requests\r\nRetry-After: 1", String::new());
    let script = vec![limit, Step::Send("503 Busy", "<html>".into()), Step::Stall, says(GOOD)];
    let run = draft(script, &["--request-timeout", "2"]).1.exits(0);
    for part in ["Requests; trying again in 1 s", "answered 503", "did not answer in 2 s"] {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
}

#[test]
fn retry_after_may_be_a_date() {
    let past = Step::Send("503 Busy\r\nRetry-After: Sun, 06 Nov 1994 08:49:37 GMT", String::new());
    let run = draft(vec![past, says(GOOD)], &[]).1.exits(0);
    assert!(run.stderr.contains("trying again in 0 s"), "{}", run.stderr);
    let far = Step::Send("503 Busy\r\nRetry-After: Fri, 31 Dec 9999 23:59:59 GMT", String::new());
    let run = draft(vec![far], &[]).1.exits(3);
    assert!(run.stderr.contains("asks for a wait of"), "{}", run.stderr);
}

#[test]
fn gives_up_on_an_endpoint_that_will_not_serve() {
    let refusal = json!({ "error": { "message": format!("bad key {KEY}") } }).to_string();
    let busy = || Step::Send("500 Broken\r\nRetry-After: 0", String::new());
    let cases = [
        (vec![Step::Send("401 Unauthorized", refusal)], "bad key [key]"),
        (vec![Step::Send("307 Elsewhere\r\nLocation: /other", String::new())], "answered 307"),
        (vec![Step::Send("429 Later\r\nRetry-After: 9999", String::new())], "a wait of 9999 s"),
        (vec![Step::Send("200 OK", "{".into()), busy(), busy(), busy()], "in 4 attempts"),
    ];
    for (script, part) in cases {
        let steps = script.len();
        let (_, run, requests) = draft(script, &[]);
        assert!(run.stderr.contains(part), "{}", run.stderr);
        assert_eq!((run.code, requests.len()), (3, steps));
    }
}

#[test]
fn an_https_endpoint_must_speak_tls() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("https://{}", listener.local_addr().unwrap());
    let (sender, first_bytes) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut hello = [0; 4096];
            let _ = std::io::Read::read(&mut stream, &mut hello);
            let _ = sender.send(hello[0]);
            let _ = std::io::Write::write_all(&mut stream, b"HTTP/1.1 200 OK\r\n\r\n");
        }
    });
    let folder = Folder::with(&[("idea.txt", "A bakery.")]);
    let run =
        folder.cec(&["draft", "idea.txt", "--model", "tiny", "--endpoint", &endpoint]).exits(3);
    const TLS_HANDSHAKE: u8 = 0x16;
    assert_eq!(first_bytes.try_recv(), Ok(TLS_HANDSHAKE), "{}", run.stderr);
    assert!(run.stderr.contains("corrupt message"), "{}", run.stderr);
}

#[test]
fn keeps_what_it_has_when_the_endpoint_fails() {
    let run = draft(vec![says("@variables var")], &[]).1.exits(3);
    assert!(run.stdout.starts_with("// NOT VERIFIED") && run.stderr.contains("410"), "{run:?}");
}

#[test]
fn refuses_bad_usage_before_any_request() {
    let cases = [
        (["--output", "idea.txt"], "one of the inputs"),
        (["--output", "no/out.spec"], "no such folder"),
        (["--source", "none.py"], "no such file"),
    ];
    for (options, part) in cases {
        let (_, run, requests) = draft(Vec::new(), &options);
        assert!(run.exits(2).stderr.contains(part) && requests.is_empty(), "{part}");
    }
    let folder = Folder::with(&[("idea.txt", "A bakery.")]);
    for options in [&[][..], &["--endpoint", "not a URL"]] {
        let run = folder.cec(&[&["draft", "idea.txt", "--model", "tiny"], options].concat());
        assert!(run.exits(2).stderr.contains("--endpoint"));
    }
}
