//! `cec new`

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::options::PlainFormat;
use super::{Exit, Stop, output};
use crate::report::new as report;

const STARTER: &str = include_str!("starter.spec");

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; `.spec` is added unless it ends so
    name: PathBuf,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

pub fn run(args: Args) -> Exit {
    let path = spec_path(args.name)?;
    let file = path.display().to_string();
    create(&path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Stop::Usage(format!("{file} exists; choose another name")),
        _ => Stop::Usage(format!("cannot write {file}: {error}")),
    })?;
    output::print(&match args.format {
        PlainFormat::Json => report::json(&file),
        PlainFormat::Text => report::text(&file),
    })?;
    Ok(0)
}

fn spec_path(name: PathBuf) -> Result<PathBuf, Stop> {
    // A path's file name leaves out a last `/` or `/.`.
    let ends_in = |file: &std::ffi::OsStr| {
        name.as_os_str().as_encoded_bytes().ends_with(file.as_encoded_bytes())
    };
    if !name.file_name().is_some_and(ends_in) {
        let shown = name.display();
        return Err(Stop::Usage(format!("`{shown}` names no file; try `cec new shop`")));
    }
    if name.extension().is_some_and(|extension| extension == "spec") {
        return Ok(name);
    }
    let mut path = name.into_os_string();
    path.push(".spec");
    Ok(path.into())
}

/// Never replaces a file, and leaves no half-written one.
fn create(path: &Path) -> io::Result<()> {
    File::create_new(path)?.write_all(STARTER.as_bytes()).inspect_err(|_| {
        let _ = fs::remove_file(path);
    })
}
