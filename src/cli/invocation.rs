//! What is checked of a command's arguments before it runs.

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::files::UsedFiles;
use super::{Exit, output};

/// The arguments of a command that reads or writes files.
pub trait Invocation {
    fn files(&self) -> UsedFiles;

    /// The flags that the command accepts, and with these arguments cannot honour.
    fn ignored_flags(&self) -> Vec<IgnoredFlag>;
}

pub struct IgnoredFlag {
    /// The name of its field.
    pub id: &'static str,
    pub reason: &'static str,
}

pub fn ignored(ids: &[&'static str], reason: &'static str) -> Vec<IgnoredFlag> {
    ids.iter().map(|id| IgnoredFlag { id, reason }).collect()
}

/// `given` is what `args` were made from.
pub fn start<A: Invocation>(run: fn(A) -> Exit, args: A, given: &ArgMatches) -> Exit {
    args.files().check()?;
    for IgnoredFlag { id, reason } in args.ignored_flags() {
        if given.value_source(id) == Some(ValueSource::CommandLine) {
            output::remark(&format!("warning: `--{}` is ignored: {reason}", id.replace('_', "-")));
        }
    }
    run(args)
}
