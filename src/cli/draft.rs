//! `cec draft`

use super::{Exit, Stop};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Exit {
    Err(Stop::Usage("`cec draft` is not available yet".into()))
}
