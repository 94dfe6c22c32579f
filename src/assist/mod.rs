//! The commands that help to write a spec, and to hold a service to it.

pub mod clarify;
pub mod draft;
pub mod interface;
pub mod mine;
pub mod repair;
pub mod simulate;
pub mod trace;
