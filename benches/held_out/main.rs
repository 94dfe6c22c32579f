//! How `repair`, `interface`, `mine` and `clarify` do on specs that they were not tuned on.
//!
//! `cargo bench --bench held_out` fails if one misses its target. Whether a question is useful, or
//! a likely invariant true, takes a reader: those are printed. Do not tune on this folder.

#[path = "../../tests/cli/mine/ablation.rs"]
mod ablation;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use ablation::Ablation;
use serde::Deserialize;
use serde_json::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/held_out");

#[derive(Deserialize)]
struct Case {
    spec: String,
    object: String,
    /// Each move, as a status, an operation and the next status.
    life_cycle: BTreeSet<String>,
    slips: Vec<Slip>,
}

#[derive(Deserialize)]
struct Slip {
    kind: String,
    slip: String,
    right: String,
    wrong: String,
}

impl Case {
    fn path(&self) -> PathBuf {
        Path::new(FOLDER).join(&self.spec)
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.path()).expect("the spec")
    }
}

/// What the command prints, and how many seconds it takes.
fn cec(args: &[&str], spec: &Path) -> (String, f64) {
    let started = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_cec")).args(args).arg(spec).output();
    let text = String::from_utf8(output.expect("cec starts").stdout).expect("UTF-8");
    (text, started.elapsed().as_secs_f64())
}

fn json(args: &[&str], spec: &Path) -> (Value, f64) {
    let (text, seconds) = cec(&[args, &["--format", "json"]].concat(), spec);
    (serde_json::from_str(&text).expect("cec prints JSON"), seconds)
}

fn repair(cases: &[Case], folder: &Path) -> bool {
    println!("| slip | kind | first repair | intended | seconds |\n|{}", " --- |".repeat(5));
    let (mut slips, mut intended, faulty) = (0, 0, folder.join("faulty.spec"));
    for case in cases {
        for Slip { kind, slip, right, wrong } in &case.slips {
            std::fs::write(&faulty, case.text().replace(right, wrong)).expect("a scratch file");
            let original = case.path().display().to_string();
            let (found, seconds) = json(&["repair", "--compare-with", &original], &faulty);
            let (first, is_intended) =
                (&found["repairs"][0], found["repairs"][0]["equivalent"] == true);
            println!("| {slip} | {kind} | {} | {is_intended} | {seconds:.1} |", first["edits"]);
            (slips, intended) = (slips + 1, intended + usize::from(is_intended));
        }
    }
    println!("\nrepair: the first is the intended one for {intended} of {slips} slips\n");
    100 * intended >= 80 * slips
}

fn interface(case: &Case) -> bool {
    let (drawn, seconds) = json(&["interface", "--possible", "--per", &case.object], &case.path());
    let status = |state: &Value| {
        let name = drawn["names"][state.as_u64()? as usize].as_str()?;
        name.split(',').next()
    };
    let moves = drawn["transitions"].as_array().into_iter().flatten().filter_map(|it| {
        Some([status(&it["from"])?, it["operation"].as_str()?, status(&it["to"])?].join(" "))
    });
    let moves: BTreeSet<String> = moves.collect();
    let wrong: Vec<_> = moves.symmetric_difference(&case.life_cycle).collect();
    let is_complete = drawn["most_permissive"] == true;
    println!("interface {}: {seconds:.1} s, complete: {is_complete}, wrong: {wrong:?}", case.spec);
    wrong.is_empty() && is_complete && seconds < 3.0
}

fn mine(cases: &[Case], folder: &Path) -> bool {
    let (mut deleted, mut missed) = (0, 0);
    for case in cases {
        let ablation = Ablation::of(&case.text()).expect("an invariant and a start");
        let misses = ablation.misses(folder, &ablation.mine(folder));
        println!("\nmine {}: misses {misses:#?}", case.spec);
        println!("likely: {:#?}", ablation.mined_as("likely", folder));
        (deleted, missed) = (deleted + ablation.conjuncts.len(), missed + misses.len());
    }
    println!("\nmine: {} of {deleted} conjuncts come back\n", deleted - missed);
    10 * missed <= deleted
}

fn main() -> ExitCode {
    let cases: Vec<Case> = serde_json::from_str(include_str!("expected.json")).expect("the cases");
    let folder = tempfile::tempdir().expect("a scratch folder");
    let mut met = vec![repair(&cases, folder.path())];
    met.extend(cases.iter().map(interface));
    met.push(mine(&cases, folder.path()));
    let drafts = std::fs::read_dir(Path::new(FOLDER).join("drafts")).expect("the drafts");
    let drafts: BTreeSet<PathBuf> = drafts.map(|entry| entry.expect("a draft").path()).collect();
    for path in cases.iter().map(Case::path).chain(drafts) {
        println!("clarify {}\n{}", path.display(), cec(&["clarify"], &path).0);
    }
    if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
