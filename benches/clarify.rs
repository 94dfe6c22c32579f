//! The clarify benchmark.

fn main() {}
