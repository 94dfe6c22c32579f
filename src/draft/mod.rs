//! Drafts a spec from prose, with a language model.
