//! A witness for the prover: random small specs, each decided by an oracle that shares only the
//! parser and the type checker with it.
//!
//! `CEC_SPECS` says how many specs the comparisons of verdicts take together, and the other tests
//! grow in proportion. `CEC_SEED` says which comes first. `--nocapture` shows what was counted.

mod agreement;
mod bodies;
mod database;
mod derived_locks;
mod draft;
mod generate;
mod invariance;
mod oracle;
mod proof_rule;
mod sample;
mod verdicts;
