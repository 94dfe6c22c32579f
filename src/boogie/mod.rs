//! The Boogie back end.
