//! Tests of clarify.
