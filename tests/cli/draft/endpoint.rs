//! Endpoints that are slow, broken, or particular.

use serde_json::{Value, json};

use super::GOOD;
use super::server::{BAKERY, KEY, Server, Step, command, draft, ending, says};
use crate::support::{Folder, Run};

fn refusal(status: &'static str, body: Value) -> Step {
    Step::Send(status, body.to_string())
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
fn keeps_what_it_has_when_the_endpoint_fails() {
    let run = draft(vec![says("@variables var")], &[]).1.exits(3);
    assert!(run.stdout.starts_with("// NOT VERIFIED") && run.stderr.contains("410"), "{run:?}");
}

#[test]
fn shows_an_error_wherever_the_body_has_it() {
    let partial = json!({ "message": { "content": GOOD }, "error": { "message": "no credit" } });
    for (status, body) in [
        ("400 Bad", json!({ "object": "error", "message": "no credit" })),
        ("404 Absent", json!({ "detail": "no credit" })),
        ("400 Bad", json!([{ "error": { "message": "no credit" } }])),
        ("200 OK", json!({ "error": "no credit" })),
        ("200 OK", json!({ "error": { "code": 402, "message": "no credit" } })),
        ("200 OK", json!({ "choices": [partial] })),
    ] {
        let (_, run, requests) = draft(vec![refusal(status, body)], &[]);
        assert!(run.stderr.contains("(no credit)"), "{}", run.stderr);
        assert_eq!((run.code, requests.len()), (3, 1));
    }
    let busy = refusal("200 OK", json!({ "error": { "code": 502, "message": "busy" } }));
    assert!(draft(vec![busy, says(GOOD)], &[]).1.exits(0).stderr.contains("(busy); trying again"));
}

#[test]
fn learns_what_a_reasoning_model_refuses() {
    let refuses = |message| refusal("400 Bad", json!({ "error": { "message": message } }));
    let limit = "'max_tokens' is not supported. Use 'max_completion_tokens' instead.";
    let temperature = "Unsupported value: 'temperature' does not support 0.4";
    let script = vec![refuses(limit), refuses(temperature), says(""), refuses(temperature)];
    let (_, run, requests) = draft(script, &["--max-tokens", "900"]);
    assert!(run.exits(3).stderr.contains(temperature));
    let names = ["temperature", "max_tokens", "max_completion_tokens"];
    let sent: Vec<_> = requests.iter().map(|it| json!(names.map(|name| &it.body[name]))).collect();
    let expected =
        json!([[0.4, 900, null], [0.4, null, 900], [null, null, 900], [null, null, 900]]);
    assert_eq!(json!(sent), expected);
}

#[test]
fn only_a_reply_that_stops_by_itself_is_whole() {
    let script = ["length", "content_filter", "tool_calls"].map(|reason| ending(GOOD, reason));
    let run = draft(script.into(), &["--rounds", "3"]).1.exits(1);
    assert!(run.stderr.contains("round 2: the reply was cut off (content_filter)"), "{run:?}");
    assert!(run.stdout.starts_with("// NOT VERIFIED"), "{run:?}");
}

#[test]
fn keeps_the_query_of_an_endpoint() {
    let folder = Folder::with(&[("idea.txt", BAKERY)]);
    for path in ["/v1?api-version=7/", "/v1/chat/completions?api-version=7/#top"] {
        let server = Server::start(Vec::new());
        let endpoint = format!("http://127.0.0.1:{}{path}", server.port);
        Run::of(&mut command(&folder, &endpoint, &[])).exits(3);
        let head = server.requests.try_recv().unwrap().head;
        assert!(head.starts_with("post /v1/chat/completions?api-version=7/ "), "{head}");
    }
}

/// Only there does `SSL_CERT_FILE` stand for the system's certificates.
#[test]
#[cfg(target_os = "linux")]
fn trusts_the_certificates_of_the_system_and_no_other() {
    use rustls::pki_types::pem::PemObject;
    use rustls::pki_types::{CertificateDer, PrivateKeyDer};
    use rustls::{ServerConfig, ServerConnection, StreamOwned};

    let folder = Folder::with(&[("idea.txt", BAKERY)]);
    for name in ["ours", "other"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
             -keyout {name}.key -out {name}.pem"
        );
        let mut openssl = std::process::Command::new("openssl");
        Run::of(openssl.args(request.split(' ')).current_dir(folder.path())).exits(0);
    }
    let certificate = CertificateDer::from_pem_file(folder.path().join("ours.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.path().join("ours.key")).unwrap();
    #[expect(deprecated, reason = "it takes the one provider that is built in")]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = std::sync::Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    let server = Server::behind(vec![says(GOOD)], move |stream| {
        StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream)
    });
    let trusting = |file| {
        let mut command = command(&folder, &format!("https://127.0.0.1:{}", server.port), &[]);
        Run::of(command.env("SSL_CERT_FILE", file).env_remove("SSL_CERT_DIR"))
    };
    let refused = trusting("other.pem").exits(3).stderr;
    assert!(refused.contains("UnknownIssuer") && !refused.contains("trying again"), "{refused}");
    assert_eq!(trusting("ours.pem").exits(0).stdout, GOOD);
}
