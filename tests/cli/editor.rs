//! `cec lsp`, through the protocol and in a real editor.

mod checks;
mod client;
mod features;
mod helix;
mod neovim;
mod robustness;
mod settings;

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

/// The lock file under which `SEATS` is safe.
const LOCKS: &str = r#"{"format": 1, "operations": {"book": [{"lock": "show", "key": ["show"]}]}}"#;

/// The fences in one language of the manual's page on editors.
fn from_manual(language: &str) -> Vec<String> {
    let manual = crate::support::project_file("docs/editors.md");
    let opening = format!("```{language}\n");
    manual.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}
