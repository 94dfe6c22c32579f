//! Runs the built `cec` as a user would, with the real solvers. One program, so that it links once.

mod applications;
mod clarify;
mod draft;
mod editor;
mod interface;
mod libraries;
mod mine;
mod repair;
mod simulate;
mod support;
mod tooling;
