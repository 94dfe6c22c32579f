//! Counterexamples and questions as entries of `@examples`.
