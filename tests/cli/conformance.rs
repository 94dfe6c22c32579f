//! `cec test`

mod driver;
mod faults;
mod logs;
