//! Tests of the commands and formats around the checks.

mod explain;
mod fmt;
