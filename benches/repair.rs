//! Seeds faults into specs, and measures how `cec repair` does. It fails if that misses a target.
//!
//! `cargo bench --bench repair -- [SEED] [FOLDER]`; the folder is specifications/ unless given.

#[path = "repair/faults.rs"]
mod faults;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use faults::{FAMILIES, OTHERS, Slip};
use serde_json::Value;

/// How many faults have one edit and two, from within the families and from outside them.
const PLAN: [(&[&str], usize, usize); 2] = [(&FAMILIES, 60, 20), (&OTHERS, 30, 10)];
const DEFAULT_SEED: u64 = 4;

struct Original {
    path: PathBuf,
    text: String,
}

struct Fault<'a> {
    original: &'a Original,
    slips: Vec<Slip>,
}

struct Measurement {
    is_valid: bool,
    /// The place of the first repair that is equivalent to the original.
    rank: Option<usize>,
    seconds: f64,
    /// Up to the first repair: cheapest first, and in random order.
    calls: [f64; 2],
}

fn cec(command: &str, text: &str, options: &[&str]) -> Value {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, text).expect("the spec is written");
    let mut cec = Command::new(env!("CARGO_BIN_EXE_cec"));
    let output =
        cec.arg(command).arg(file.path()).args(["--format", "json"]).args(options).output();
    serde_json::from_slice(&output.expect("cec starts").stdout).expect("cec prints JSON")
}

fn is_sound(text: &str) -> bool {
    let result = &cec("check", text, &[])["result"];
    result == "safe" || result == "conflicts"
}

impl Fault<'_> {
    fn text(&self) -> String {
        faults::seed(&self.original.text, &self.slips.iter().collect::<Vec<_>>())
    }

    fn is_real(&self) -> bool {
        // A broken effect can make the checks of its pairs slow, and those do not matter here.
        cec("check", &self.text(), &["--timeout", "1"])["result"] == "faulty"
    }

    fn group(&self) -> &'static str {
        if let [only] = &self.slips[..] { only.kind } else { "two edits" }
    }

    fn describe(&self) -> String {
        let Original { path, text } = self.original;
        let slips = self.slips.iter().map(|Slip { range, text: new, .. }| {
            let line = text[..range.start].matches('\n').count() + 1;
            format!("line {line}: `{}` to `{new}`", &text[range.clone()])
        });
        let name = path.file_name().unwrap_or_default().display();
        format!("{name} {}", slips.collect::<Vec<_>>().join(", "))
    }

    fn measure(&self) -> Measurement {
        let (text, started) = (self.text(), Instant::now());
        let found = cec("repair", &text, &[]);
        let seconds = started.elapsed().as_secs_f64();
        let Some(first) = found["repairs"][0]["spec"].as_str() else {
            return Measurement { is_valid: false, rank: None, seconds, calls: [0.0; 2] };
        };
        let original = self.original.path.display().to_string();
        let compared = cec("repair", &text, &["--compare-with", &original]);
        let repairs = compared["repairs"].as_array().expect("a list of repairs");
        let calls = ["cheapest", "random"].map(|order| {
            let counted = cec("repair", &text, &["--count-calls", order, "--jobs", "1"]);
            counted["solver_calls"].as_f64().expect("a count")
        });
        let rank = repairs.iter().position(|repair| repair["equivalent"] == true);
        Measurement { is_valid: is_sound(first), rank, seconds, calls }
    }
}

/// Takes the kinds in turn. Each edit makes the spec faulty alone, and so do two together; every
/// other pair is within one operation.
fn choose<'a>(originals: &'a [Original], rng: &mut fastrand::Rng) -> Vec<Fault<'a>> {
    let mut chosen = Vec::new();
    for (kinds, singles, doubles) in PLAN {
        let slips = originals.iter().flat_map(|original| {
            faults::slips(&original.text).into_iter().map(move |slip| (original, slip))
        });
        let mut pool: Vec<_> = slips.filter(|(_, slip)| kinds.contains(&slip.kind)).collect();
        rng.shuffle(&mut pool);
        let (all, goal) = (pool.clone(), chosen.len() + singles + doubles);
        for kind in kinds.iter().cycle() {
            if chosen.len() == goal {
                break;
            }
            assert!(!pool.is_empty(), "the specs have too few places for faults");
            while let Some(at) = pool.iter().position(|(_, slip)| slip.kind == *kind) {
                let (original, slip) = pool.remove(at);
                let fault = Fault { original, slips: vec![slip] };
                let left = goal - chosen.len();
                let fault = match fault.is_real() {
                    true if left <= doubles => with_second_slip(&fault, &all, left % 2 == 0),
                    is_real => is_real.then_some(fault),
                };
                if let Some(fault) = fault {
                    chosen.push(fault);
                    break;
                }
            }
        }
    }
    chosen
}

fn with_second_slip<'a>(
    fault: &Fault<'a>,
    pool: &[(&Original, Slip)],
    is_in_one_operation: bool,
) -> Option<Fault<'a>> {
    let (original, first) = (fault.original, &fault.slips[0]);
    let fits = |(of, slip): &&(&Original, Slip)| {
        of.path == original.path
            && (slip.operation == first.operation) == is_in_one_operation
            && (slip.range.end <= first.range.start || first.range.end <= slip.range.start)
    };
    pool.iter().filter(fits).find_map(|(_, slip)| {
        let both = Fault { original, slips: vec![first.clone(), slip.clone()] };
        (Fault { original, slips: vec![slip.clone()] }.is_real() && both.is_real()).then_some(both)
    })
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

fn print_row(name: &str, rows: &[&Measurement]) {
    let count = |test: fn(&Measurement) -> bool| rows.iter().filter(|row| test(row)).count();
    println!(
        "| {name} | {} | {} | {} | {} | {:.2} s |",
        rows.len(),
        count(|row| row.is_valid),
        count(|row| row.rank == Some(0)),
        count(|row| row.rank.is_some()),
        median(rows.iter().map(|row| row.seconds)),
    );
}

fn main() -> ExitCode {
    let seed = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(DEFAULT_SEED);
    let folder = std::env::args().skip(1).find(|arg| Path::new(arg).is_dir());
    let folder = Path::new(folder.as_deref().unwrap_or("specifications"));
    let paths = folder.read_dir().expect("a folder of specs").flatten().map(|entry| entry.path());
    let mut originals: Vec<Original> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "spec"))
        .map(|path| Original { text: std::fs::read_to_string(&path).expect("a spec"), path })
        .filter(|original| is_sound(&original.text))
        .collect();
    originals.sort_by(|one, other| one.path.cmp(&other.path));

    let mut rows = Vec::new();
    for fault in choose(&originals, &mut fastrand::Rng::with_seed(seed)) {
        let row = fault.measure();
        if row.rank != Some(0) {
            let miss = if row.is_valid { "another repair is first" } else { "no repair" };
            println!("{miss} ({:.1} s): {}", row.seconds, fault.describe());
        }
        rows.push((fault.group(), row));
    }
    println!("\nSeed {seed}, {} specs\n", originals.len());
    println!("| fault | seeded | repaired | original first | original shown | median time |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for group in FAMILIES.iter().chain(&OTHERS).chain(&["two edits"]) {
        let rows = rows.iter().filter(|(of, _)| of == group).map(|(_, row)| row);
        print_row(group, &rows.collect::<Vec<_>>());
    }
    print_row("all", &rows.iter().map(|(_, row)| row).collect::<Vec<_>>());
    println!("\nSlowest: {:.1} s", rows.iter().map(|(_, row)| row.seconds).fold(0.0, f64::max));
    for (at, order) in ["cheapest first", "in random order"].iter().enumerate() {
        let calls = rows.iter().filter(|(_, row)| row.is_valid).map(|(_, row)| row.calls[at]);
        let (total, median) = (calls.clone().sum::<f64>(), median(calls));
        println!("Solver calls up to the first repair, {order}: median {median}, in all {total}");
    }
    let percent = |test: fn(&Measurement) -> bool| {
        100 * rows.iter().filter(|(_, row)| test(row)).count() / rows.len()
    };
    let is_met = percent(|row| row.is_valid) >= 85
        && percent(|row| row.rank == Some(0)) >= 60
        && median(rows.iter().map(|(_, row)| row.seconds)) < 1.0;
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
