//! A witness for the prover: random finite specs, each decided by trying all its states and calls.
//!
//! `CEC_SPECS` says how many specs each comparison takes, and `CEC_SEED` which comes first.

mod agreement;
mod coordination;
mod draft;
mod generate;
mod oracle;
mod oracle_tests;
mod space;
