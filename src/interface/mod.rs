//! The order in which a client may call, as an automaton.
