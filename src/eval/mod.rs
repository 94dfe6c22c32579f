//! The evaluator of the typed spec.
