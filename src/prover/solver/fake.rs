//! Shell scripts that stand in for a faulty solver.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

pub struct Fake {
    pub program: PathBuf,
    folder: TempDir,
}

impl Fake {
    /// A program that runs `body`, beside a grandchild that would live on for a minute.
    /// `$HERE` is a folder of its own.
    pub fn new(body: &str) -> Fake {
        let folder = TempDir::new().unwrap();
        let program = folder.path().join("solver");
        let script = format!(
            "#!/bin/sh\nHERE=${{0%/*}}\nsleep 60 >/dev/null 2>&1 &\necho $$ $! >>\"$HERE/pids\"\n{body}\n"
        );
        // Were this process to write it, another test's child could inherit the open file, and
        // running it would fail as "text file busy".
        let mut write = Command::new("sh");
        write.args(["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#]).arg(&program).arg(script);
        assert!(write.status().unwrap().success());
        Fake { program, folder }
    }

    /// A Z3 that warms up properly, and then runs `reaction` at each `(check-sat)`.
    pub fn z3(reaction: &str) -> Fake {
        Fake::new(&format!(
            r#"while read -r line; do
                 case $line in
                   *'"cec-reply-1"'*) echo sat ;;
                   *check-sat*) {reaction} ;;
                 esac
                 case $line in *'(echo "'*) line=${{line##*echo \"}}; echo "${{line%%\"*}}" ;; esac
               done"#
        ))
    }

    /// The content of a file that the script wrote in `$HERE`.
    pub fn note(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    pub fn launches(&self) -> usize {
        self.note("pids").lines().count()
    }

    pub fn assert_no_process_is_left(&self) {
        assert!(self.launches() > 0, "the fake never ran");
        for pid in self.note("pids").split_whitespace() {
            wait_until("a process is left", || !is_running(pid));
        }
    }
}

pub fn wait_until(complaint: &str, mut condition: impl FnMut() -> bool) {
    let came_true = (0..2000).any(|_| {
        condition() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(came_true, "{complaint}");
}

/// A killed orphan stays a zombie until `init` reaps it, which in a container may be never.
fn is_running(pid: &str) -> bool {
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{pid}/stat"));
        return status.is_ok_and(|status| !status.contains(") Z "));
    }
    Command::new("kill").args(["-0", pid]).output().unwrap().status.success()
}
