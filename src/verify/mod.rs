//! The verdict on a spec, the stories of its failures, and the locks that make it safe.

pub mod analysis;
pub mod check;
pub mod examples;
pub mod locks;
mod memo;
pub mod reach;
pub mod stores;
pub mod story;
