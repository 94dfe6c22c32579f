//! Typed expressions and values, written as a user would write them.
