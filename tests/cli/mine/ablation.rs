//! Deletes a spec's invariant, mines it again, and lets the prover say how much came back.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// A spec, cut around its invariant.
pub struct Ablation {
    /// Everything before `@invariant`.
    head: String,
    /// From `@start` on.
    tail: String,
    pub conjuncts: Vec<String>,
}

impl Ablation {
    /// `None` unless `@invariant` and `@start` both begin a line.
    pub fn of(spec: &str) -> Option<Ablation> {
        let (head, rest) = spec.split_once("\n@invariant")?;
        let (invariant, tail) = rest.split_once("\n@start")?;
        let code = invariant.lines().flat_map(|line| line.split("//").next());
        let code = code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        let clauses = code.split(';').map(str::trim).filter(|clause| !clause.is_empty());
        let conjuncts = clauses.flat_map(conjuncts).collect();
        Some(Ablation { head: format!("{head}\n"), tail: format!("@start{tail}"), conjuncts })
    }

    /// The proved invariants of the spec without its own.
    pub fn mine(&self, folder: &Path) -> Vec<String> {
        self.mined_as("proved", folder)
    }

    pub fn mined_as(&self, status: &str, folder: &Path) -> Vec<String> {
        let document = run(folder, "mine", &format!("{}{}", self.head, self.tail));
        let invariants = document["invariants"].as_array().expect("a list of invariants").iter();
        let wanted = invariants.filter(|invariant| invariant["status"] == status);
        wanted.map(|invariant| invariant["expression"].as_str().unwrap().to_owned()).collect()
    }

    /// The deleted conjuncts that are not proved to follow from `mined`. The `start` check decides
    /// it, of a spec that starts in any state that meets `mined`.
    pub fn misses(&self, folder: &Path, mined: &[String]) -> Vec<String> {
        let start: String = mined.iter().map(|clause| format!("{clause};\n")).collect();
        let is_missed = |conjunct: &&String| {
            let spec = format!(
                "{}@invariant {conjunct};\n@start true;\n{start}@operations procedure idle()\n ensures true;",
                self.head
            );
            let document = run(folder, "check", &spec);
            let checks = document["checks"].as_array().into_iter().flatten();
            let start = checks.into_iter().find(|check| check["kind"] == "start");
            start.unwrap_or_else(|| panic!("no start check in {document}"))["status"] != "proved"
        };
        self.conjuncts.iter().filter(is_missed).cloned().collect()
    }
}

/// Splits a clause at each `&&` that is at its top.
fn conjuncts(clause: &str) -> Vec<String> {
    let mut depth = 0;
    let mask = |letter: char| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        if depth == 0 { letter.to_string() } else { "_".repeat(letter.len_utf8()) }
    };
    let top: String = clause.chars().map(mask).collect();
    if ["::", "==>", "<==", " then "].iter().any(|looser| top.contains(looser)) {
        return vec![clause.to_owned()];
    }
    let mut from = 0;
    let part = |masked: &str| {
        from += masked.len() + 2;
        clause[from - masked.len() - 2..from - 2].trim().to_owned()
    };
    top.split("&&").map(part).collect()
}

fn run(folder: &Path, command: &str, spec: &str) -> Value {
    let path = folder.join("ablated.spec");
    std::fs::write(&path, spec).unwrap();
    let mut cec = Command::new(env!("CARGO_BIN_EXE_cec"));
    // A busy machine is to find as much as an idle one.
    let budget = (command == "mine").then_some("--budget=600");
    let output = cec.args([command, "--format", "json"]).args(budget).arg(path).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}
