//! The mine benchmark.

fn main() {}
