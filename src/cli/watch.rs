//! Runs a check again whenever one of its inputs changes.
//!
//! It compares contents, by path. So it follows a file that an editor saves by renaming, a link,
//! a folder that is replaced and a network drive, where the system's notifications get lost.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::output::{self, Stream};
use super::{Exit, Stop, folders};
use crate::language::coordination::Files;
use crate::text::source;

const PAUSE: Duration = Duration::from_millis(100);
/// In a large folder, the pause is this many times as long as a look.
const IDLENESS: u32 = 20;
const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

pub struct Inputs<'a> {
    /// Files and folders.
    pub specs: &'a [PathBuf],
    pub library_folders: &'a [PathBuf],
    pub coordination: Files,
}

impl Inputs<'_> {
    fn named(&self) -> impl Iterator<Item = &PathBuf> {
        self.specs.iter().chain(&self.coordination.restrictions).chain(&self.coordination.locks)
    }

    fn fingerprint(&self) -> u64 {
        let mut files: Vec<PathBuf> = self.named().cloned().collect();
        files.extend(self.specs.iter().flat_map(|path| folders::spec_files_in(path)).flatten());
        let entries = self.library_folders.iter().flat_map(fs::read_dir).flatten().flatten();
        let is_shown =
            |entry: &fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        files.extend(entries.filter(is_shown).map(|entry| entry.path()));
        files.sort();
        let mut hasher = DefaultHasher::new();
        for file in files.iter().filter(|file| file.is_file()) {
            (file, source::read(file).map_err(|error| error.message)).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Waits until the inputs differ from `seen` and have come to rest. `None` if nobody reads on.
    fn next_fingerprint(&self, seen: u64) -> Option<u64> {
        let (mut last, mut pause) = (seen, PAUSE);
        while !output::has_reader_left() {
            std::thread::sleep(pause);
            let started = Instant::now();
            let now = self.fingerprint();
            if now == last && now != seen {
                return Some(now);
            }
            (last, pause) = (now, PAUSE.max(started.elapsed() * IDLENESS));
        }
        None
    }
}

/// Ends by a signal, if there is no solver, or with the last exit code once the reader has left.
pub fn run(inputs: &Inputs, mut check: impl FnMut() -> Exit) -> Exit {
    let is_stream = |path: &&PathBuf| {
        *path == Path::new("-") || path.exists() && !path.is_file() && !path.is_dir()
    };
    if let Some(path) = inputs.named().find(is_stream) {
        return Err(Stop::Usage(format!(
            "`--watch` follows files, and `{}` is none",
            path.display()
        )));
    }
    let mut seen = inputs.fingerprint();
    loop {
        if Stream::Output.takes_colour() {
            output::print(CLEAR_SCREEN)?;
        }
        let code = match check() {
            Err(stop @ Stop::Solver(_)) => return Err(stop),
            outcome => outcome.unwrap_or_else(Stop::report),
        };
        output::complain("watching for changes; Ctrl-C ends it\n");
        let Some(next) = inputs.next_fingerprint(seen) else { return Ok(code) };
        seen = next;
    }
}
