//! Tests of coordination.
