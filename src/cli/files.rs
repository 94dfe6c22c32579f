//! The one rule for the files of every command: no output is an input or another output.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Stop;
use super::output::unwritable;
use crate::language::load::Libraries;
use crate::text::source::{folder_of, follow_links};

/// What a command will read and write. A file that it edits in place counts as an input.
#[derive(Default)]
pub struct UsedFiles {
    inputs: Vec<PathBuf>,
    library_folders: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

/// The same for every name of a file. Devices and pipes have none, as they hold nothing to lose.
#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    New { folder: PathBuf, name: OsString },
}

impl UsedFiles {
    pub fn reading(mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> UsedFiles {
        self.inputs.extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    pub fn reading_libraries(mut self, folders: &[PathBuf]) -> UsedFiles {
        self.library_folders.extend_from_slice(folders);
        self
    }

    pub fn writing(mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> UsedFiles {
        self.outputs.extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    /// Refuses, before any work is done, an output that would destroy a file or cannot be made.
    pub fn check(&self) -> Result<(), Stop> {
        let standard_output = of_stream(io::stdout());
        if let Some(input) = standard_output.as_ref().and_then(|file| self.input_that_is(file)) {
            return Err(Stop::Usage(format!("standard output would change {input}")));
        }
        for (at, path) in self.outputs.iter().enumerate() {
            if let Some(reason) = self.objection(path, &self.outputs[..at], &standard_output) {
                return Err(unwritable(path, reason));
            }
        }
        Ok(())
    }

    fn objection(
        &self,
        path: &Path,
        earlier: &[PathBuf],
        standard_output: &Option<Identity>,
    ) -> Option<String> {
        if is_standard_output(path) {
            let is_taken = earlier.iter().any(|other| is_standard_output(other));
            return is_taken.then(|| "another output goes to standard output too".into());
        }
        if path.is_dir() {
            return Some("it is a folder".into());
        }
        if !folder_of(path).is_dir() {
            return Some("there is no such folder".into());
        }
        let file = of_output(path)?;
        let is_same = |other: &&PathBuf| of_output(other).as_ref() == Some(&file);
        if let Some(input) = self.input_that_is(&file) {
            Some(format!("that would overwrite {input}"))
        } else if standard_output.as_ref() == Some(&file) {
            Some("standard output goes there too".into())
        } else {
            let other = earlier.iter().find(is_same)?;
            Some(format!("that would overwrite `{}`, another output", other.display()))
        }
    }

    /// What to call it in a message.
    fn input_that_is(&self, file: &Identity) -> Option<String> {
        // The command itself reports a folder that cannot be read.
        let libraries = Libraries::with_folders(&self.library_folders).unwrap_or_default();
        let mut inputs = self.inputs.iter().chain(libraries.paths());
        let input = inputs.find(|input| of_input(input).as_ref() == Some(file))?;
        Some(format!("`{}`, one of the inputs", input.display()))
    }
}

/// `-`, or a name such as `/dev/stdout` for the same open descriptor.
fn is_standard_output(path: &Path) -> bool {
    let numbers = |file: Metadata| (file.dev(), file.ino());
    path == Path::new("-")
        || follow_links(path).is_none()
            && fs::metadata(path).map(numbers).ok() == metadata_of(io::stdout()).map(numbers).ok()
}

fn of_input(path: &Path) -> Option<Identity> {
    if path == Path::new("-") { of_stream(io::stdin()) } else { existing(fs::metadata(path).ok()?) }
}

fn of_output(path: &Path) -> Option<Identity> {
    if let Ok(found) = fs::metadata(path) {
        return existing(found);
    }
    let target = follow_links(path)?;
    let folder = folder_of(&target).canonicalize().ok()?;
    Some(Identity::New { folder, name: target.file_name()?.to_owned() })
}

fn of_stream(stream: impl AsFd) -> Option<Identity> {
    existing(metadata_of(stream).ok()?)
}

fn metadata_of(stream: impl AsFd) -> io::Result<Metadata> {
    File::from(stream.as_fd().try_clone_to_owned()?).metadata()
}

fn existing(file: Metadata) -> Option<Identity> {
    file.is_file().then(|| Identity::Existing { device: file.dev(), inode: file.ino() })
}
