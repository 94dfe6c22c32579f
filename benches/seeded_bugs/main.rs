//! The figures in docs/test.md: how many seeded bugs `cec test` finds, and that it raises no alarm
//! on the services without them. It fails if one misses its target.
//!
//! `cargo bench --bench seeded_bugs -- bugs alarms` runs the parts that are named, or else both.
//! It needs what `scripts/install-tools.sh z3 postgres psycopg` installs.

mod bugs;
#[expect(dead_code, reason = "it runs no isolationtester")]
#[path = "../../tests/cli/postgres.rs"]
mod postgres;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/cli/support.rs"]
mod support;

use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use bugs::{SERVICES, Service};
use postgres::Postgres;
use serde_json::Value;
use support::{PROGRAM, ROOT, Run, project_file};

const TIME_TO_FIND: Duration = Duration::from_secs(30);
const LEAST_PERCENT: usize = 90;
const SEEDS: u64 = 20;
/// For each seed on a service without a bug.
const SECONDS_PER_SEED: &str = "5";

fn main() -> ExitCode {
    let named: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let is_wanted = |part: &str| named.is_empty() || named.iter().any(|arg| arg == part);
    let server = Postgres::start();
    let finds = !is_wanted("bugs") || finds_bugs(&server);
    let is_quiet = !is_wanted("alarms") || raises_no_alarm(&server);
    if finds && is_quiet { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn source(service: &Service) -> String {
    format!("benches/seeded_bugs/{}.py", service.name)
}

fn test(server: &Postgres, service: &Service, bug: &str, options: &[&str]) -> Value {
    let driver = format!("PATH=$PATH:.tools/bin python-with-psycopg -B {}", source(service));
    let mut command = Command::new(PROGRAM);
    command.args(["test", service.spec, "--driver", &driver, "--format", "json"]).args(options);
    Run::of(command.current_dir(ROOT).envs(server.env()).env("SEEDED_BUG", bug)).json()
}

fn finds_bugs(server: &Postgres) -> bool {
    println!("| service | kind | bug | result | calls in the story | seconds |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let (mut seeded, mut found) = (0, 0);
    for service in &SERVICES {
        for (kind, bug) in service.bugs {
            assert!(project_file(&source(service)).contains(&format!("bug(\"{bug}\")")), "{bug}");
            let started = Instant::now();
            let report = test(server, service, bug, &[]);
            let (time, result) = (started.elapsed(), report["result"].as_str().unwrap());
            let calls = report["failure"]["history"].as_array().map_or(0, Vec::len);
            let (name, seconds) = (service.name, time.as_secs_f64());
            println!("| {name} | {kind} | {bug} | {result} | {calls} | {seconds:.1} |");
            seeded += 1;
            found += usize::from(["deviates", "races"].contains(&result) && time <= TIME_TO_FIND);
        }
    }
    println!("\nfound {found} of {seeded} within {} s each\n", TIME_TO_FIND.as_secs());
    100 * found >= LEAST_PERCENT * seeded
}

fn raises_no_alarm(server: &Postgres) -> bool {
    let mut alarms = 0;
    for service in &SERVICES {
        let (mut calls, mut races) = (0, 0);
        for seed in (1..=SEEDS).map(|seed| seed.to_string()) {
            let report =
                test(server, service, "", &["--seed", &seed, "--budget", SECONDS_PER_SEED]);
            if report["result"] != "nothing-found" {
                println!("{} with seed {seed}: {report}", service.name);
                alarms += 1;
            }
            calls += report["calls"].as_u64().unwrap();
            races += report["races"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|it| it["trials"].as_u64())
                .sum::<u64>();
        }
        println!("{}: {SEEDS} seeds, {calls} calls, {races} races", service.name);
    }
    println!("\n{alarms} alarms");
    alarms == 0
}
