//! Measures how many of the ambiguities in benches/clarify/ `cec clarify` exposes.
//!
//! One is exposed by a question if an answer that the written spec allows is refuted as an example
//! of the intended spec: its author, asked that question, would have to disagree.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

const QUESTIONS: &str = "5";

#[derive(Deserialize)]
struct Ambiguity {
    spec: String,
    doubt: String,
    /// A piece of the spec, and what stands there in the spec that was meant.
    written: String,
    intended: String,
}

fn cec(command: &str, text: &str, options: &[&str]) -> Value {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, text).expect("the spec is written");
    let mut cec = Command::new(env!("CARGO_BIN_EXE_cec"));
    let output =
        cec.arg(command).arg(file.path()).args(["--format", "json"]).args(options).output();
    serde_json::from_slice(&output.expect("cec starts").stdout).expect("cec prints JSON")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

fn contradicts(intended: &str, answer: &Value) -> bool {
    let example = answer["example"].as_str().expect("an example");
    let verdict = cec("check", &format!("{intended}\n@examples\n{example}"), &[]);
    assert_ne!(verdict["result"], "invalid", "{intended}{example}");
    list(&verdict["checks"]).iter().any(|it| it["kind"] == "example" && it["status"] == "refuted")
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/clarify");
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).expect("a listed file");
    let all: Vec<Ambiguity> = serde_json::from_str(&read("ambiguities.json")).expect("the list");
    let (mut exposed, mut specs) = (0, 0);
    for ambiguities in all.chunk_by(|one, other| one.spec == other.spec) {
        let text = read(&ambiguities[0].spec);
        let found = cec("clarify", &text, &["--questions", QUESTIONS]);
        specs += 1;
        for Ambiguity { spec, doubt, written, intended } in ambiguities {
            assert_eq!(text.matches(written).count(), 1, "{spec}: {written}");
            let intended = text.replace(written, intended);
            // An open effect of another operation refutes its examples in both specs alike.
            let (before, _) = text.split_once(written).expect("it is there once");
            let header =
                &text[format!("{before}{written}").rfind("procedure ").expect("a header")..];
            let first = list(&found["questions"]).iter().position(|question| {
                let mut answers = list(&question["outcomes"]).iter();
                let operation = question["operation"].as_str().expect("a name");
                header.starts_with(&format!("procedure {operation}("))
                    && answers.any(|it| it["as_written"] == true && contradicts(&intended, it))
            });
            exposed += usize::from(first.is_some());
            let result = first.map_or("missed".to_owned(), |at| format!("question {}", at + 1));
            println!("{result:<11} {spec:<17} {doubt}");
        }
    }
    let (total, share) = (all.len(), 100.0 * exposed as f64 / all.len() as f64);
    println!("\n{exposed} of {total} in {specs} specs ({share:.1}%), within {QUESTIONS} questions");
}
