//! Logs of calls, as JSON Lines.
