//! `cec doctor`

use super::{Exit, Stop};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Exit {
    Err(Stop::Usage("`cec doctor` is not available yet".into()))
}
