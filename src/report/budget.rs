//! How an answer says that it is partial.

use std::fmt;
use std::time::Duration;

/// The `--budget` that ran out. It prints as a sentence; JSON has `"out_of_time": true`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfTime(pub Duration);

impl fmt::Display for OutOfTime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let seconds = self.0.as_secs_f64();
        write!(
            out,
            "The time ran out after {seconds} s, so this answer is partial; raise `--budget`."
        )
    }
}
