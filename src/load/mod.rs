//! From a file to a typed spec: reading, parsing, imports and type checking.
