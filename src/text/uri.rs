//! Paths as parts of URIs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

/// All that some reader of a URI's path could take for more than a letter.
pub const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// An absolute path becomes a `file` URI, and a relative one stays relative.
pub fn of_path(path: &[u8]) -> String {
    let scheme = if path.starts_with(b"/") { "file://" } else { "" };
    format!("{scheme}{}", percent_encode(path, RESERVED))
}
