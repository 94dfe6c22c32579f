//! `cec simulate`

use super::{Exit, Stop};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Exit {
    Err(Stop::Usage("`cec simulate` is not available yet".into()))
}
