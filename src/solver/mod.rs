//! Solvers as child processes.
