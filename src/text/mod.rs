//! Texts, places in them, and messages about those places.

pub mod diagnostic;
pub mod english;
pub mod source;
pub mod uri;
