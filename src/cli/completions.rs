//! `cec completions`

use std::io;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, Exit, Stop, output};

#[derive(Clone, Copy, clap::ValueEnum)]
enum CompletionTarget {
    Bash,
    Zsh,
    Fish,
    Elvish,
    Powershell,
    /// The man page, with every command
    Man,
}

#[derive(clap::Args)]
pub struct Args {
    /// A shell, or `man`
    #[arg(value_enum, value_name = "SHELL")]
    target: CompletionTarget,
}

pub fn run(args: Args) -> Exit {
    let text = match args.target {
        CompletionTarget::Bash => script(Shell::Bash),
        CompletionTarget::Zsh => script(Shell::Zsh),
        CompletionTarget::Fish => script(Shell::Fish),
        CompletionTarget::Elvish => script(Shell::Elvish),
        CompletionTarget::Powershell => script(Shell::PowerShell),
        CompletionTarget::Man => {
            man_page().map_err(|error| Stop::Usage(format!("cannot make the man page: {error}")))?
        }
    };
    output::print(&text)?;
    Ok(0)
}

fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cec", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page, where clap's own way is a page for each command.
fn man_page() -> io::Result<String> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let (man, mut page) = (Man::new(cli.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    let mut notes = Vec::new();
    man.render_extra_section(&mut notes)?;
    let notes = String::from_utf8_lossy(&notes).replace(".SH EXTRA", ".SH NOTES");
    let commands: io::Result<String> = cli.get_subcommands().map(man_section).collect();
    Ok(format!("{}{notes}{}", String::from_utf8_lossy(&page), commands?))
}

fn man_section(command: &Command) -> io::Result<String> {
    let (man, mut body) = (Man::new(command.clone()), Vec::new());
    man.render_description_section(&mut body)?;
    man.render_synopsis_section(&mut body)?;
    man.render_options_section(&mut body)?;
    let body = String::from_utf8_lossy(&body).replace(".SH DESCRIPTION\n", "");
    Ok(format!(
        ".SH \"CEC {}\"\n{}",
        command.get_name().to_uppercase(),
        body.replace("\n.SH ", "\n.SS ")
    ))
}
