use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

use super::{CONFLICTING, LIBRARY, SAFE, SERIALISED, USES_LIBRARY};
use crate::support::{Folder, wait_until};

struct Watcher {
    process: Child,
    reports: Receiver<String>,
}

impl Watcher {
    fn start(folder: &Folder, args: &[&str]) -> Watcher {
        let mut command = folder.command(&["check", "--watch", "--format", "json"]);
        let command = command.args(args).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let (sender, reports) = channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|it| sender.send(it)));
        Watcher { process, reports }
    }

    /// A file that is caught half written may give other results first.
    #[track_caller]
    fn reaches(&self, result: &str) {
        loop {
            let line = self.reports.recv_timeout(Duration::from_secs(60)).expect("a report comes");
            if serde_json::from_str::<Value>(&line).unwrap()["result"] == result {
                return;
            }
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn it_follows_a_spec_through_renames_and_its_restrictions() {
    let folder = Folder::with(&[("a.spec", SAFE), ("r.json", "[]")]);
    let watcher = Watcher::start(&folder, &["a.spec", "--restrictions", "r.json"]);
    watcher.reaches("safe");
    fs::remove_file(folder.path().join("a.spec")).unwrap();
    watcher.reaches("invalid");
    for (text, result) in [(SAFE, "safe"), (CONFLICTING, "conflicts")] {
        folder.write("draft", text);
        fs::rename(folder.path().join("draft"), folder.path().join("a.spec")).unwrap();
        watcher.reaches(result);
    }
    folder.write("r.json", SERIALISED);
    watcher.reaches("safe");
}

#[test]
fn it_follows_libraries_and_new_specs_in_a_folder() {
    let folder = Folder::with(&[("specs/a.spec", USES_LIBRARY), ("own/step.lib", LIBRARY)]);
    let watcher = Watcher::start(&folder, &["specs", "--library", "own"]);
    watcher.reaches("safe");
    folder.write("own/step.lib", LIBRARY.replace('1', "-1"));
    watcher.reaches("faulty");
    folder.write("specs/new/b.spec", CONFLICTING);
    watcher.reaches("conflicts");
}

#[test]
fn it_refuses_what_it_cannot_repeat() {
    let folder = Folder::with(&[("a.spec", SAFE)]);
    assert!(folder.cec(&["check", "--watch", "-"]).exits(2).stderr.contains("follows files"));
    let run = folder.cec(&["check", "--watch", "a.spec", "--format", "html"]).exits(2);
    assert!(run.stderr.contains("prints text, short or json"));
}

#[test]
fn it_ends_when_its_reader_leaves_though_no_file_changes() {
    let folder = Folder::with(&[("a.spec", CONFLICTING)]);
    let mut command = folder.command(&["check", "--watch", "a.spec", "--format", "short"]);
    let process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut watcher = Watcher { process, reports: channel().1 };
    let first = BufReader::new(watcher.process.stdout.take().unwrap()).lines().next();
    assert!(first.unwrap().unwrap().contains("error[stability]"));
    wait_until("it is still watching", || watcher.process.try_wait().unwrap().is_some());
    assert_eq!(watcher.process.wait().unwrap().code(), Some(1));
}
