//! `cec lsp`, through the protocol and in a real editor.

mod checks;
mod client;
mod features;
mod neovim;
mod robustness;

const SEATS: &str = "\
@import Map1K;

@init
type Show;

@variables
var free: [Show]int;
var open: bool;

@equals [Show]int @as @this == @other;

@invariant forall s: Show :: free[s] >= 0;

@operations

/// Takes one seat.
procedure book(show: Show)
    modifies free;
    requires free[show] > 0;
    ensures map1KSet(show, old(free)[show] - 1, free, old(free));

procedure release(show: Show, seats: int)
    modifies free;
    requires seats > 0;
    ensures map1KSet(show, old(free)[show] + seats, free, old(free));
";
