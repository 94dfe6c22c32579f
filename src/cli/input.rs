//! Reads what a command cannot do without.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::options::{LibraryArgs, PlainFormat};
use super::{Stop, output};
use crate::assist::variants::EditableSpec;
use crate::language::coordination::{self, Files};
use crate::language::load::{self, Libraries, Loaded};
use crate::report;
use crate::spec::Spec;
use crate::spec::coordination::Coordination;
use crate::verify::analysis::Analysis;

pub struct ValidSpec {
    /// As it is written, without the coordination.
    pub spec: Spec,
    pub coordination: Coordination,
    pub loaded: Loaded,
    libraries: Libraries,
}

impl ValidSpec {
    /// Warnings go to standard error. So do errors, unless the format is JSON, which gets the
    /// document of an invalid spec.
    pub fn load(
        path: &Path,
        libraries: &LibraryArgs,
        format: PlainFormat,
    ) -> Result<ValidSpec, Stop> {
        ValidSpec::load_with(path, libraries, &Files::default(), format)
    }

    pub fn load_with(
        path: &Path,
        libraries: &LibraryArgs,
        coordination: &Files,
        format: PlainFormat,
    ) -> Result<ValidSpec, Stop> {
        let libraries = libraries.libraries()?;
        let mut loaded = load::load_file(path, &libraries);
        let coordination = coordination::read(&mut loaded, coordination);
        if loaded.spec.is_none() && format == PlainFormat::Json {
            output::print_with(|out| report::json::analysis(out, &Analysis::invalid(loaded)))?;
            return Err(Stop::Invalid);
        }
        output::complain_of(&loaded.diagnostics, &loaded.sources);
        let spec = loaded.spec.clone().ok_or(Stop::Invalid)?;
        Ok(ValidSpec { spec, coordination, loaded, libraries })
    }

    pub fn coordinated(&self) -> Spec {
        self.coordination.applied_to(&self.spec)
    }

    pub fn source(&self) -> EditableSpec<'_> {
        EditableSpec { spec: &self.spec, syntax: &self.loaded.syntax, libraries: &self.libraries }
    }
}

/// `-` is standard input.
pub fn open_log(path: &Path) -> Result<Box<dyn BufRead>, Stop> {
    if path == Path::new("-") {
        return Ok(Box::new(BufReader::new(io::stdin())));
    }
    let file = File::open(path)
        .map_err(|error| Stop::Usage(format!("cannot read {}: {error}", path.display())))?;
    Ok(Box::new(BufReader::new(file)))
}
