//! Finds what the author of a spec may not have decided.
