//! What `make dist` and `cargo package` hand on. These tests run Cargo, and so stand apart from
//! those that run the program which it builds.

#[allow(dead_code)]
#[path = "cli/support.rs"]
mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Folder, ROOT, Run, project_file};

fn file_ending_in(folder: &Path, ending: &str) -> PathBuf {
    let mut paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.to_str().unwrap().ends_with(ending)).expect(ending)
}

#[test]
fn the_wheel_brings_its_own_z3_and_the_archive_its_manual() {
    let folder = Folder::with(&[("bank.spec", &project_file("specifications/bank.spec"))]);
    let here = folder.path();
    let run = |command: &mut Command| Run::of(command.current_dir(here));
    let mut dist = Command::new(Path::new(ROOT).join("scripts/dist.sh"));
    // Build scripts watch what Cargo tells a test about its package, and would all run again.
    for (name, _) in std::env::vars_os() {
        let is_of_package = |prefix: &&str| name.to_string_lossy().starts_with(*prefix);
        if ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(is_of_package) {
            dist.env_remove(&name);
        }
    }
    run(dist.args(["dist", "--profile", "dev", "--compression-method", "stored"])).exits(0);

    run(Command::new("python3").args(["-m", "venv", "venv"])).exits(0);
    let wheel = file_ending_in(&here.join("dist"), ".whl");
    run(Command::new(here.join("venv/bin/pip")).arg("install").arg(wheel)).exits(0);
    // As pipx does, which leaves the environment's other programs off PATH.
    fs::create_dir(here.join("bin")).unwrap();
    std::os::unix::fs::symlink(here.join("venv/bin/cec"), here.join("bin/cec")).unwrap();
    let alone = |program: &str, args: &[&str]| {
        run(Command::new(here.join(program)).args(args).env_clear().env("PATH", here.join("bin")))
    };
    let report = alone("bin/cec", &["check", "bank.spec"]).exits(1).stdout;
    assert!(report.contains("two concurrent withdraw calls break the invariant"), "{report}");
    let doctor = alone("bin/cec", &["doctor", "--format", "json"]).exits(0).json();
    assert!(doctor["solvers"][0]["path"].as_str().unwrap().ends_with("venv/bin/z3"), "{doctor}");
    let named = alone("bin/cec", &["check", "bank.spec", "--z3", "z3"]).exits(3).stderr;
    assert!(named.contains("`z3` is not on PATH"), "{named}");

    let archive = file_ending_in(&here.join("dist"), ".tar.gz");
    fs::create_dir(here.join("local")).unwrap();
    let into_prefix = ["--strip-components", "1", "-C", "local"];
    run(Command::new("tar").arg("-xzf").arg(archive).args(into_prefix)).exits(0);
    assert!(folder.read("local/share/man/man1/cec.1").contains(".TH cec 1"));
    assert!(folder.read("local/share/zsh/site-functions/_cec").starts_with("#compdef cec"));
    let without_z3 = alone("local/bin/cec", &["check", "bank.spec"]).exits(3).stderr;
    assert!(without_z3.contains("cannot find Z3"), "{without_z3}");
}

#[test]
fn the_crate_holds_every_file_that_its_tests_and_benchmarks_read() {
    let lines = |program: &str, args: &[&str]| -> BTreeSet<String> {
        let run = Run::of(Command::new(program).args(args).current_dir(ROOT));
        run.exits(0).stdout.lines().map(String::from).collect()
    };
    let packed = lines(env!("CARGO"), &["package", "--list", "--allow-dirty", "--locked"]);
    let needed = "benches docs editors examples grammar libraries scripts snapshots specifications src tests";
    let mut find: Vec<&str> = needed.split(' ').collect();
    find.extend(["-name", "node_modules", "-prune", "-o", "-type", "f", "-print"]);
    let is_source = |path: &&String| {
        [".rs", ".spec", ".md", ".snap", ".json", ".py", ".sh"].iter().any(|it| path.ends_with(it))
    };
    let files = lines("find", &find);
    let missing: Vec<_> = files.difference(&packed).filter(is_source).collect();
    assert!(files.len() > 100 && missing.is_empty(), "{missing:?}");
}

#[test]
fn every_tool_that_cannot_be_installed_is_named() {
    let folder = Folder::with(&[("scripts/install.sh", &project_file("scripts/install-tools.sh"))]);
    let bin = folder.path().join("bin");
    fs::create_dir(&bin).unwrap();
    for name in ["bash", "dirname"] {
        std::os::unix::fs::symlink(which::which(name).unwrap(), bin.join(name)).unwrap();
    }
    let mut install = Command::new(bin.join("bash"));
    install.args(["scripts/install.sh", "z3", "bash", "postgres"]).current_dir(folder.path());
    let complaint = Run::of(install.env("PATH", bin)).exits(1).stderr;
    let named: Vec<_> = complaint.lines().filter_map(|it| it.split(":   ").nth(1)).collect();
    assert!(
        matches!(named[..], [z3, postgres] if z3.starts_with("z3: ") && postgres.contains("pg_config")),
        "{complaint}"
    );
}
