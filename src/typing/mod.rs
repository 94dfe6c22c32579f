//! Syntax tree to typed spec.
