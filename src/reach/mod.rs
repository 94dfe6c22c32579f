//! Histories that lead from `@start` to a failure.
