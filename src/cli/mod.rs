//! The command line. Each command has a file, with its arguments and a short `run`.

mod budget;
mod check;
mod clarify;
mod completions;
mod doctor;
mod draft;
mod emit;
mod explain;
mod files;
mod fmt;
mod folders;
mod input;
mod interface;
mod invocation;
mod legacy;
mod libraries;
mod locks;
mod lsp;
mod mine;
mod new;
mod options;
mod output;
mod progress;
mod redesign;
mod repair;
mod session;
mod simulate;
mod test;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::prover::engine::STACK_SIZE;
use crate::prover::solver::{self, Fault, Missing};
use crate::text::diagnostic::printable;
use invocation::start;

/// Proves which operations of a service may run concurrently, on replicas or on one database, and
/// derives the fewest locks for the rest.
#[derive(Parser)]
#[command(name = "cec", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Exit codes: 0 safe, 1 conflicts or faults, 2 invalid input or bad usage, 3 unknown or no working solver.

The original tool's form works too: cec [BOOGIE] LIBRARY_DIR SPEC [-c] [RESTRICTIONS]";

#[derive(Subcommand)]
enum Command {
    /// Prove a design safe, or show what goes wrong
    Check(check::Args),
    /// Derive and prove the fewest locks that make a design safe
    Locks(locks::Args),
    /// Find a design whose conflicts are gone, where no lock can be had
    Redesign(redesign::Args),
    /// Print the verification conditions, for Boogie or Z3
    Emit(emit::Args),
    /// Run a design at random on several replicas
    Simulate(simulate::Args),
    /// Hold a service to its spec, through a driver or by its log
    Test(test::Args),
    /// Learn invariants and call rules from runs or logs
    Mine(mine::Args),
    /// Propose edits that mend a faulty spec
    Repair(repair::Args),
    /// Ask about what a spec leaves undecided
    Clarify(clarify::Args),
    /// Write a spec from prose, with a language model
    Draft(draft::Args),
    /// Show the order in which a client may call, as an automaton
    Interface(interface::Args),
    /// Write a starter spec
    New(new::Args),
    /// List the libraries, or show one
    Libraries(libraries::Args),
    /// Lay out specs and libraries
    Fmt(fmt::Args),
    /// Explain the code of an error or a warning
    Explain(explain::Args),
    /// Serve an editor over standard input and output
    Lsp(lsp::Args),
    /// Show the solvers that cec finds, and try them
    Doctor(doctor::Args),
    /// Print shell completions or the man page
    Completions(completions::Args),
}

/// The exit code of a command that ran to its end.
type Exit = Result<u8, Stop>;

/// Why a command could not.
#[derive(Debug)]
enum Stop {
    /// Exit 2, with a message.
    Usage(String),
    /// Exit 2; the diagnostics have been printed.
    Invalid,
    /// Exit 3, with a message.
    Solver(String),
}

impl Stop {
    /// Prints the message, and gives the exit code.
    fn report(self) -> u8 {
        if let Stop::Usage(message) | Stop::Solver(message) = &self {
            output::remark(&format!("error: {message}"));
        }
        if matches!(self, Stop::Solver(_)) { 3 } else { 2 }
    }
}

impl From<Missing> for Stop {
    fn from(missing: Missing) -> Stop {
        Stop::Solver(missing.to_string())
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Solver(fault.to_string())
    }
}

fn dispatch() -> Exit {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    // The original's folder is usually called `libraries`, like one of the commands.
    let names_a_spec = arguments.get(1).is_some_and(|second| Path::new(second).is_file());
    let is_modern = |word: &str| match word {
        "libraries" => !names_a_spec,
        _ => word.starts_with('-') || word == "help" || Command::has_subcommand(word),
    };
    if !arguments.first().and_then(|first| first.to_str()).is_some_and(is_modern)
        && let Some(args) = legacy::parse(&arguments)
    {
        return legacy::run(args);
    }
    let matches = Cli::command().try_get_matches().unwrap_or_else(|error| refuse(error));
    let given = matches.subcommand().map_or(&matches, |(_, given)| given);
    match Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command {
        Command::Check(args) => start(check::run, args, given),
        Command::Locks(args) => start(locks::run, args, given),
        Command::Redesign(args) => start(redesign::run, args, given),
        Command::Emit(args) => start(emit::run, args, given),
        Command::Simulate(args) => start(simulate::run, args, given),
        Command::Test(args) => start(test::run, args, given),
        Command::Mine(args) => start(mine::run, args, given),
        Command::Repair(args) => start(repair::run, args, given),
        Command::Clarify(args) => start(clarify::run, args, given),
        Command::Draft(args) => start(draft::run, args, given),
        Command::Interface(args) => start(interface::run, args, given),
        Command::New(args) => new::run(args),
        Command::Libraries(args) => start(libraries::run, args, given),
        Command::Fmt(args) => start(fmt::run, args, given),
        Command::Explain(args) => explain::run(args),
        Command::Lsp(args) => start(lsp::run, args, given),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => completions::run(args),
    }
}

/// clap quotes an argument as it is, so it is asked again, with none that could forge a line.
fn refuse(error: clap::Error) -> ! {
    let harmless = std::env::args_os().map(|argument| printable(&argument.to_string_lossy()));
    Cli::command().try_get_matches_from(harmless).err().unwrap_or(error).exit()
}

/// The whole of the `cec` program.
pub fn run_command_line() -> ExitCode {
    solver::clean_up_on_interrupt();
    let outcome = match std::thread::Builder::new().stack_size(STACK_SIZE).spawn(dispatch) {
        Ok(thread) => thread
            .join()
            .unwrap_or_else(|_| Err(Stop::Solver("cec has a bug, and reached no verdict".into()))),
        Err(_) => dispatch(),
    };
    ExitCode::from(outcome.unwrap_or_else(Stop::report))
}
