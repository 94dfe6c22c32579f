//! Runs the built `cec` as a user would, with the real solvers. One program, so that it links once.

mod applications;
mod backends;
mod check;
mod clarify;
mod coordination;
mod decided;
mod docs;
mod draft;
mod editor;
mod faults;
mod files;
mod flags;
mod inputs;
mod interface;
mod language;
mod libraries;
mod locks;
mod mine;
mod plans;
mod postgres;
mod repair;
mod scale;
mod simulate;
mod soundness;
mod support;
mod tooling;
