//! The repair benchmark.

fn main() {}
