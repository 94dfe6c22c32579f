//! Tests of mine.
