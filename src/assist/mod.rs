//! The commands that help to write a spec, and to hold a service to it.

pub mod clarify;
pub mod conformance;
pub mod dependencies;
pub mod draft;
pub mod interface;
pub mod interpreter;
pub mod mine;
pub mod parts;
pub mod prove;
pub mod random_runs;
pub mod redesign;
pub mod repair;
pub mod replay;
pub mod routes;
pub mod sampler;
pub mod simulate;
pub mod start_state;
pub mod trace;
pub mod variants;
