//! Random runs on several replicas.
