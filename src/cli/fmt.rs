//! `cec fmt`

use std::path::{Path, PathBuf};

use super::folders::{self, Wanted};
use super::{Exit, output};
use crate::language::syntax::format::format;
use crate::report::diff;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{self, Form, Sources};

#[derive(clap::Args)]
pub struct Args {
    /// Specs, libraries, or folders of them; `-` is standard input, laid out on standard output
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write nothing: show what would change, and exit with 1 if anything would
    #[arg(long)]
    check: bool,
}

struct Layout {
    before: String,
    after: String,
    form: Form,
}

pub fn run(args: Args) -> Exit {
    let mut code = 0;
    for path in folders::expand(&args.files, Wanted::SpecsAndLibraries)? {
        let mut sources = Sources::default();
        let layout = match lay_out(&path, &mut sources) {
            Ok(layout) => layout,
            Err(errors) => {
                output::complain_of(&errors, &sources);
                code = 2;
                continue;
            }
        };
        let changes = layout.before != layout.after;
        if args.check {
            output::print(&diff::render(
                &path.display().to_string(),
                &layout.before,
                &layout.after,
            ))?;
            code = code.max(u8::from(changes));
        } else if path == Path::new("-") {
            output::print(&layout.form.with_line_ends(&layout.after))?;
        } else if changes
            && let Err(error) = source::write_whole(&path, layout.form.encode(&layout.after))
        {
            output::remark(&format!("error: cannot write {}: {error}", path.display()));
            code = 2;
        }
    }
    Ok(code)
}

fn lay_out(path: &Path, sources: &mut Sources) -> Result<Layout, Vec<Diagnostic>> {
    let (before, bytes) = source::read_with_bytes(path).map_err(|error| vec![error])?;
    sources.add(path.display().to_string(), &before);
    let form = Form::of(&bytes).ok_or_else(|| {
        let message = format!("`{}` is not all in one encoding", path.display());
        vec![Diagnostic::error("format-failed", message).help("save it in UTF-8")]
    })?;
    Ok(Layout { after: format(&before)?, before, form })
}
