//! Sets `cec check` and `cec locks` beside a baseline that launches Boogie for every check.
//!
//! With specs or folders as arguments, it prints only that table, for those. Every figure is a ratio
//! within this run, or stands beside one.

mod baseline;
mod edit;
mod generate;
mod measure;
mod targets;

use std::path::{Path, PathBuf};
use std::time::Duration;

use measure::{CEC, Measured, measure};

type Outcome<T> = Result<T, String>;

fn main() -> Outcome<()> {
    let given: Vec<PathBuf> =
        std::env::args().skip(1).filter(|word| word != "--bench").map(PathBuf::from).collect();
    let given = specs_in(given)?;
    if !given.is_empty() {
        return against_baseline(&given);
    }
    let launch = baseline::one_launch()?;
    println!("one launch of Boogie: {:.0} ms\n", ms(launch));
    targets::services(&specs_in(vec!["benches/services".into()])?, launch)?;
    targets::growth()?;
    against_baseline(&specs_in(vec!["specifications".into(), "benches/services".into()])?)?;
    scaling(launch)
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn specs_in(paths: Vec<PathBuf>) -> Outcome<Vec<PathBuf>> {
    let mut specs = Vec::new();
    for path in paths {
        match std::fs::read_dir(&path) {
            Ok(entries) => {
                let files = entries.flatten().map(|entry| entry.path());
                specs.extend(
                    files.filter(|file| {
                        file.extension().is_some_and(|extension| extension == "spec")
                    }),
                );
            }
            Err(_) if path.is_file() => specs.push(path),
            Err(error) => return Err(format!("{}: {error}", path.display())),
        }
    }
    specs.sort();
    Ok(specs)
}

fn name(spec: &Path) -> String {
    spec.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn against_baseline(specs: &[PathBuf]) -> Outcome<()> {
    println!(
        "| spec | launches | baseline s | check ms | queries | faster | locks ms | queries | locks / check | edit / check | cec MB | solver MB |"
    );
    println!("| --- |{}", " ---: |".repeat(11));
    let mut ratios = Vec::new();
    for spec in specs {
        let (check, locks) = (measure("check", spec)?, measure("locks", spec)?);
        let (launches, baseline) = baseline::run(spec)?;
        let edit = edit::measure(Path::new(CEC), spec)
            .map(|edit| format!("{:.2}", ms(edit.edit) / ms(edit.cold)));
        let ratio = ms(baseline) / ms(check.time);
        println!(
            "| {} | {launches} | {:.1} | {:.0} | {} | {ratio:.0} | {:.0} | {} | {:.1} | {} | {} | {} |",
            name(spec),
            baseline.as_secs_f64(),
            ms(check.time),
            check.queries,
            ms(locks.time),
            locks.queries,
            ms(locks.time) / ms(check.time),
            edit.unwrap_or_else(|why| format!("failed: {why}")),
            check.own_megabytes.max(locks.own_megabytes),
            check.solver_megabytes.max(locks.solver_megabytes),
        );
        ratios.push(ratio);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    println!(
        "\nfaster than the baseline: {mean:.0} times by geometric mean, and at least {least:.0}\n"
    );
    Ok(())
}

fn scaling(launch: Duration) -> Outcome<()> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let run = |name: &str, text: String| -> Outcome<Measured> {
        let spec = folder.path().join("generated.spec");
        std::fs::write(&spec, text).map_err(|error| error.to_string())?;
        let check = measure("check", &spec)?;
        let (time, launches) = (ms(check.time), ms(check.time) / ms(launch));
        println!(
            "| {name} | {time:.0} | {launches:.1} | {} | {} | {} |",
            check.queries, check.own_megabytes, check.solver_megabytes
        );
        Ok(check)
    };
    println!(
        "| generated spec | check ms | in launches of Boogie | queries | cec MB | solver MB |\n| --- |{}",
        " ---: |".repeat(5)
    );
    let (small, large) = (
        run("wide, 40 operations", generate::wide(40))?,
        run("wide, 400 operations", generate::wide(400))?,
    );
    run("dense, 100 operations", generate::dense(100))?;
    println!("\nten times as wide takes {:.1} times as long", ms(large.time) / ms(small.time));
    Ok(())
}
