//! Installs `cec` in both ways, and runs each far from the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Folder, PROGRAM, ROOT, Run, project_file};

fn run(folder: &Path, program: &str, args: &[&str]) -> String {
    Run::of(Command::new(program).args(args).current_dir(folder)).exits(0).stdout
}

/// A repository of the files as they are now, committed or not.
fn commit_working_files(repository: &Path) {
    let args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    for name in run(Path::new(ROOT), "git", &args).split_terminator('\0') {
        let (from, to) = (Path::new(ROOT).join(name), repository.join(name));
        if from.is_file() {
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::copy(from, to).unwrap();
        }
    }
    run(repository, "git", &["init"]);
    run(repository, "git", &["add", "."]);
    let author = ["-c", "user.name=test", "-c", "user.email=test@example.org"];
    run(repository, "git", &[&author[..], &["commit", "--no-gpg-sign", "-m", "test"]].concat());
}

/// Builds in the tests' own target folder, where the dependencies are compiled already.
fn install(folder: &Path, root: &str, source: &[&str]) -> PathBuf {
    let target = Path::new(PROGRAM).ancestors().nth(2).unwrap().to_str().unwrap();
    let args = ["install", "--debug", "--locked", "--root", root, "--target-dir", target];
    // An odd setting gives this build files of its own, so it never passes for the checkout's.
    let apart = ["--config", "profile.dev.package.cec.codegen-units=15"];
    let once = ["--config", "profile.dev.package.cec.incremental=false"];
    run(folder, env!("CARGO"), &[&args[..], &apart, &once, source].concat());
    folder.join(root).join("bin/cec")
}

/// Puts back the program under test, which each install overwrites.
struct Original(PathBuf);

impl Drop for Original {
    fn drop(&mut self) {
        let _ = fs::rename(&self.0, PROGRAM);
    }
}

#[test]
#[ignore = "builds cec twice, and so runs alone: `make slow-test` does that"]
fn both_installs_work_without_their_source() {
    let original = Original(format!("{PROGRAM}.original").into());
    fs::rename(PROGRAM, &original.0).unwrap();
    let folder = Folder::with(&[("bank.spec", &project_file("specifications/bank.spec"))]);
    let (here, source) = (folder.path(), folder.path().join("source"));
    commit_working_files(&source);

    let url = format!("file://{}", source.display());
    let from_git = install(here, "from-git", &["--git", &url, "cec"]);

    let package = ["package", "--locked", "--no-verify", "--target-dir", "packed"];
    run(&source, env!("CARGO"), &package);
    let name = format!("cec-{}", env!("CARGO_PKG_VERSION"));
    // With the archive's old dates, Cargo would keep the build of an earlier run.
    run(&source, "tar", &["xzmf", &format!("packed/package/{name}.crate")]);
    let from_crate = install(here, "from-crate", &["--path", &format!("source/{name}")]);
    fs::remove_dir_all(&source).unwrap();

    for program in [from_git, from_crate] {
        let cec = |args: &[&str]| Run::of(Command::new(&program).args(args).current_dir(here));
        assert!(cec(&["locks", "bank.spec"]).exits(0).stdout.contains("with 1 lock"));
        assert!(cec(&["check", "bank.spec", "--format", "html"]).exits(1).stdout.contains("<svg"));
        assert!(cec(&["explain", "safe"]).exits(0).stdout.contains("causal order"));
        let bytes = fs::read(&program).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        for path in [&format!("{ROOT}/src"), source.to_str().unwrap(), "/git/checkouts/"] {
            assert!(!text.contains(path), "{} holds {path}", program.display());
        }
    }
}
