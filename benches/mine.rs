//! The figures in docs/simulate.md and docs/mine.md. It fails if one misses its target.
//!
//! `cargo bench --bench mine -- speed memory recall unseen` runs the parts that are named, or else all.

#[path = "../tests/cli/mine/ablation.rs"]
mod ablation;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use ablation::Ablation;
use serde_json::Value;

const SPECIFICATIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/specifications");
const UNSEEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/unseen");

/// Prints its figures, and says whether they meet the target.
type Part = fn(&Path) -> bool;

fn main() -> ExitCode {
    let named: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let folder = tempfile::tempdir().unwrap();
    let parts: [(&str, Part); 4] = [
        ("speed", speed),
        ("memory", memory),
        ("recall", |folder| recall(folder, SPECIFICATIONS, 80)),
        ("unseen", |folder| recall(folder, UNSEEN, 80)),
    ];
    let mut code = ExitCode::SUCCESS;
    for (name, part) in parts {
        if (named.is_empty() || named.iter().any(|arg| arg == name)) && !part(folder.path()) {
            println!("{name} misses its target");
            code = ExitCode::FAILURE;
        }
    }
    code
}

fn on_bank(command: &str) -> Command {
    let mut cec = Command::new(env!("CARGO_BIN_EXE_cec"));
    cec.args([command, &format!("{SPECIFICATIONS}/bank.spec"), "--format", "json"]);
    cec
}

fn speed(folder: &Path) -> bool {
    let restrictions = folder.join("bank.json");
    assert!(on_bank("locks").arg("--output").arg(&restrictions).output().unwrap().status.success());
    let mut simulate = on_bank("simulate");
    simulate.args(["--steps", "100000", "--restrictions"]).arg(&restrictions);
    let started = Instant::now();
    let output = simulate.output().unwrap();
    let seconds = started.elapsed().as_secs_f64();
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    let operations = document["operations"].as_array().unwrap();
    let calls: f64 = operations.iter().flat_map(|operation| operation["calls"].as_f64()).sum();
    println!("simulate: {calls} calls in {seconds:.2} s, {:.0} a second\n", calls / seconds);
    output.status.success() && calls / seconds >= 20_000.0
}

fn memory(folder: &Path) -> bool {
    println!("| calls | keys | seconds | peak memory |\n| --- | --- | --- | --- |");
    let peaks = [(100_000, 1_000), (1_000_000, 1_000), (100_000, 50_000)].map(|(calls, keys)| {
        let log = folder.join("bank.jsonl");
        write_log(&log, calls, keys);
        let started = Instant::now();
        let peak = peak_memory(on_bank("mine").arg("--trace").arg(&log));
        let seconds = started.elapsed().as_secs_f64();
        println!("| {calls} | {keys} | {seconds:.1} | {:.1} MiB |", peak / 1024.0);
        peak
    });
    println!();
    peaks[1] <= 1.2 * peaks[0]
}

/// Deposits and withdrawals that the bank allows.
fn write_log(path: &Path, calls: usize, keys: usize) {
    let (mut file, mut rng) =
        (BufWriter::new(File::create(path).unwrap()), fastrand::Rng::with_seed(1));
    let mut balances = vec![0; keys];
    for _ in 0..calls {
        let (client, amount) = (rng.usize(..keys), rng.i64(1..500));
        let withdraws = rng.bool() && balances[client] >= amount;
        balances[client] += if withdraws { -amount } else { amount };
        let name = if withdraws { "withdraw" } else { "deposit" };
        writeln!(file, r#"{{"operation":"{name}","arguments":["c{client}",{amount}]}}"#).unwrap();
    }
    file.flush().unwrap();
}

/// In KiB, of the process alone and not of its solvers. It needs Linux.
fn peak_memory(command: &mut Command) -> f64 {
    let (mut child, mut peak) = (command.stdout(Stdio::null()).spawn().unwrap(), None);
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let mark = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak = mark.and_then(|mark| mark.split_whitespace().next()?.parse().ok()).or(peak);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success());
    peak.expect("/proc gives the peak memory")
}

fn recall(folder: &Path, specs: &str, least_percent: usize) -> bool {
    let entries = fs::read_dir(specs).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> =
        entries.filter(|path| path.extension() == Some("spec".as_ref())).collect();
    paths.sort();
    println!("| spec | deleted | implied | proved clauses | seconds | missed |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let (mut deleted, mut implied, mut slowest) = (0, 0, 0.0f64);
    for path in paths {
        let name = path.file_stem().unwrap().display();
        let Some(ablation) = Ablation::of(&fs::read_to_string(&path).unwrap()) else {
            println!("| {name} | | | | | it lacks `@invariant` or `@start` |");
            continue;
        };
        let started = Instant::now();
        let mined = ablation.mine(folder);
        let seconds = started.elapsed().as_secs_f64();
        let misses = ablation.misses(folder, &mined);
        let (all, found) = (ablation.conjuncts.len(), ablation.conjuncts.len() - misses.len());
        let misses: Vec<String> =
            misses.iter().map(|miss| format!("`{}`", miss.replace('|', "\\|"))).collect();
        println!(
            "| {name} | {all} | {found} | {} | {seconds:.1} | {} |",
            mined.len(),
            misses.join(", ")
        );
        (deleted, implied, slowest) = (deleted + all, implied + found, slowest.max(seconds));
    }
    println!("\n{implied} of {deleted} conjuncts; the slowest spec took {slowest:.1} s");
    100 * implied >= least_percent * deleted && slowest < 10.0
}
