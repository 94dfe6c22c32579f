//! The public API. Its types hold plain data, so that nothing inside the crate is promised.

#![warn(missing_docs)]

mod report;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use report::{Lock, Locks, Problem, Report, Verdict};

use crate::language::coordination::Files;
use crate::language::load::{self, Libraries};
use crate::prover::engine::{Prover, STACK_SIZE, Settings};
use crate::text::source;
use crate::verify::analysis::{self, Analysis, DEFAULT_DEPTH, LockRequest, Request, Stories};

/// The text of a spec, and how to check it.
#[derive(Clone, Debug)]
#[must_use = "nothing is checked before `check` or `locks` is called"]
pub struct Spec {
    name: String,
    text: String,
    library_folders: Vec<PathBuf>,
    coordination: Files,
    settings: Settings,
}

/// Why there is no report: a spec or a library folder cannot be read, or Z3 is not installed.
///
/// A mistake in a spec is no `Error`. It gives a report whose verdict is [`Verdict::Invalid`].
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
}

impl Spec {
    /// Reads a spec from a file, in any encoding that the command line takes.
    pub fn load(path: impl AsRef<Path>) -> Result<Spec, Error> {
        let text = source::read(path.as_ref()).map_err(|error| Error::new(error.message))?;
        Ok(Spec::from_text(path.as_ref().display().to_string(), text))
    }

    /// `name` is what messages call the text.
    pub fn from_text(name: impl Into<String>, text: impl Into<String>) -> Spec {
        Spec {
            name: name.into(),
            text: text.into(),
            library_folders: Vec::new(),
            coordination: Files::default(),
            settings: Settings::default(),
        }
    }

    /// Adds a folder of libraries, as `--library` does.
    pub fn with_library(mut self, folder: impl Into<PathBuf>) -> Spec {
        self.library_folders.push(folder.into());
        self
    }

    /// Checks under the restrictions and waivers in a file, as `--restrictions` does.
    pub fn with_restrictions(mut self, file: impl Into<PathBuf>) -> Spec {
        self.coordination.restrictions = Some(file.into());
        self
    }

    /// Checks under the locks in a file, as `--locks` does.
    pub fn with_locks(mut self, file: impl Into<PathBuf>) -> Spec {
        self.coordination.locks = Some(file.into());
        self
    }

    /// Sets the time for one query, up to a day. It is 10 seconds otherwise.
    pub fn with_timeout(mut self, timeout: Duration) -> Spec {
        const DAY: Duration = Duration::from_secs(24 * 60 * 60);
        self.settings.timeout = timeout.clamp(Duration::from_millis(1), DAY);
        self
    }

    /// Names the Z3 program. Otherwise it is `CEC_Z3`, or `z3` on `PATH`.
    pub fn with_z3(mut self, program: impl Into<PathBuf>) -> Spec {
        self.settings.z3 = Some(program.into());
        self
    }

    /// Does what `cec check` does.
    pub fn check(&self) -> Result<Report, Error> {
        let coordination = self.coordination.clone();
        self.analyse(Report::of, || Request {
            coordination,
            stories: Stories::EachPair,
            ..Request::default()
        })
    }

    /// Does what `cec locks` does. It starts from the spec's own locks, whatever files were given.
    pub fn locks(&self) -> Result<Locks, Error> {
        self.analyse(Locks::of, || Request {
            stories: Stories::NoConflicts,
            locks: Some(LockRequest::default()),
            ..Request::default()
        })
    }

    /// Deep expressions need a larger stack than the caller may have, even to be dropped.
    fn analyse<T: Send>(
        &self,
        digest: fn(&Analysis) -> T,
        request: impl FnOnce() -> Request<'static> + Send,
    ) -> Result<T, Error> {
        let work = || {
            let prover = Prover::start(self.settings.clone());
            let libraries = Libraries::with_folders(&self.library_folders)
                .map_err(|error| Error::new(error.message))?;
            let text =
                source::decode(self.text.as_bytes()).map_err(|error| Error::new(error.message))?;
            let loaded = load::load_text(&self.name, &text, &libraries);
            if loaded.spec.is_none() {
                return Ok(digest(&Analysis::invalid(loaded)));
            }
            let request = Request { depth: DEFAULT_DEPTH, ..request() };
            let analysis = analysis::analyse(&prover.map_err(Error::new)?, loaded, &request);
            Ok(digest(&analysis.map_err(Error::new)?))
        };
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
            let outcome = thread.map_err(Error::new)?.join();
            outcome.map_err(|_| Error::new("cec has a bug, and reached no verdict"))?
        })
    }
}

impl Error {
    fn new(cause: impl fmt::Display) -> Error {
        Error { message: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/api.md")]
struct Manual;
