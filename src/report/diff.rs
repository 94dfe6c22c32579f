//! What `cec fmt --check` would change.

use std::time::Duration;

use similar::TextDiff;

use crate::text::diagnostic::{printable, printable_lines};

/// After this long the difference is shown more coarsely.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// A unified diff; nothing if the texts are the same.
pub fn render(file: &str, before: &str, after: &str) -> String {
    let lines = TextDiff::configure().timeout(TIME_LIMIT).diff_lines(before, after);
    let file = printable(file);
    printable_lines(&lines.unified_diff().header(&file, &file).to_string())
}
