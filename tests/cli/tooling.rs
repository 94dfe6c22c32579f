//! Tests of the commands and formats around the checks.

mod api;
mod browser;
mod explain;
mod fmt;
mod formats;
mod html;
mod install;
mod setup;
mod watch;

const SAFE: &str = "@variables var n: int;
@invariant n >= 0;
@operations
procedure up() modifies n; ensures n == old(n) + 1;
";

const CONFLICTING: &str = "@variables var n: int;
@invariant n >= 0;
@operations
procedure down() modifies n; requires n > 0; ensures n == old(n) - 1;
";

const INVALID: &str = "@variables var n: int;
@operations
procedure up() modifies n; ensures n == old(m) + 1;
";

const SERIALISED: &str =
    r#"[{"operation1": "down", "operation2": "down", "restrictions": ["false"]}]"#;
const WAIVED: &str = r#"[{"operation1": "down", "operation2": "down", "waive": "we apologise"}]"#;

const LIBRARY: &str = "@type unit\n@name Step\n@content\nfunction step(): int { 1 }\n";
const USES_LIBRARY: &str = "@import Step;
@variables var n: int;
@invariant n >= 0;
@operations
procedure up() modifies n; ensures n == old(n) + step();
";
