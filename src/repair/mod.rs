//! Mends a faulty spec.
