//! Finds the solvers' executables.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{Cancel, Deadline, Fault, Process, excerpt};

const VERSION_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Z3,
    Boogie,
}

impl Tool {
    /// The name of its executable, and of the flag that overrides it.
    fn command(self) -> &'static str {
        match self {
            Tool::Z3 => "z3",
            Tool::Boogie => "boogie",
        }
    }

    fn variable(self) -> &'static str {
        match self {
            Tool::Z3 => "CEC_Z3",
            Tool::Boogie => "CEC_BOOGIE",
        }
    }

    fn installers(self) -> &'static str {
        match self {
            Tool::Z3 => "`apt install z3`, `brew install z3` or `pip install z3-solver`",
            Tool::Boogie => "`apt install boogie` or `conda install -c conda-forge boogie`",
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

/// A solver that is not where it was looked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    tool: Tool,
    sought: PathBuf,
}

impl fmt::Display for Missing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Missing { tool, sought } = self;
        let is_bare = sought.parent() == Some(Path::new(""));
        let problem = if is_bare { "is not on PATH" } else { "is not an executable file" };
        write!(
            out,
            "cannot find {tool}: `{}` {problem}. Install it with {}, or say where it is with --{} or {}",
            sought.display(),
            tool.installers(),
            tool.command(),
            tool.variable(),
        )
    }
}

impl std::error::Error for Missing {}

/// The executable that is `given`, else the one that the environment names, else the one on PATH,
/// else the one beside `cec`. A wheel puts Z3 there, and `pipx` does not put that folder on PATH.
pub fn locate(tool: Tool, given: Option<&Path>) -> Result<PathBuf, Missing> {
    let from_environment = || std::env::var_os(tool.variable()).filter(|value| !value.is_empty());
    let named = given.map(Path::to_owned).or_else(|| from_environment().map(PathBuf::from));
    let beside_us = || {
        let program = std::env::current_exe().and_then(std::fs::canonicalize).ok()?;
        which::which(program.with_file_name(tool.command())).ok().filter(|_| named.is_none())
    };
    let sought = named.clone().unwrap_or_else(|| tool.command().into());
    let found = which::which(&sought).ok().or_else(beside_us);
    found.and_then(|path| std::path::absolute(path).ok()).ok_or(Missing { tool, sought })
}

/// The version that `program` reports, such as `4.8.12`.
pub fn version(tool: Tool, program: &Path) -> Result<String, Fault> {
    let (flag, banner) = match tool {
        Tool::Z3 => ("-version", "Z3 version "),
        Tool::Boogie => ("/version", "Boogie program verifier version "),
    };
    let mut process = Process::start(Command::new(program).arg(flag))?;
    let line =
        process.read_line(&Deadline::new(VERSION_LIMIT, Duration::ZERO, &Cancel::default()))?;
    let line = line.ok_or_else(|| process.cause_of_death())?;
    match line.strip_prefix(banner).and_then(|rest| rest.split([' ', ',']).next()) {
        Some(number) => Ok(excerpt(number)),
        None => Err(Fault::Error(format!("`{}` is not a version of {tool}", excerpt(&line)))),
    }
}
