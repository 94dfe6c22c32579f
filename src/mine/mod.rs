//! Learns invariants and rules from runs and logs.
