//! Puts a changed text into the bytes of a file, and keeps every byte that it can.

use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::file::{decode, encoding_of};

/// After this long, more lines count as changed than need to.
const DIFF_LIMIT: Duration = Duration::from_secs(2);

/// A line as it was saved.
struct SavedLine<'a> {
    content: &'a [u8],
    /// Empty in a last line that has none.
    end: &'a [u8],
}

/// Bytes that decode to `after`. A line that stays keeps its bytes. A changed line keeps its
/// encoding and its line end, and a new one ends like the line before it.
///
/// Any one-byte encoding is kept, since Windows-1252 gives each byte a character of its own.
/// None if the changed lines are not in one encoding, or it lacks a character of `after`.
pub fn with_text(bytes: &[u8], after: &str) -> Option<Vec<u8>> {
    let (encoding, mark) = encoding_of(bytes);
    let (before, saved) = (decode(bytes).ok()?, saved_lines(&bytes[mark..], encoding));
    let [old, new] = [&*before, after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let deadline = Some(Instant::now() + DIFF_LIMIT);
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);

    let changes = || steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    let fits_changed_lines = |encoding: &&'static Encoding| {
        let mut changed = changes().flat_map(|step| step.old_range());
        changed.all(|at| encode(old[at].trim_end_matches('\n'), encoding) == saved[at].content)
    };
    let candidates = match str::from_utf8(bytes) {
        Err(_) if encoding == UTF_8 => vec![WINDOWS_1252, UTF_8],
        _ => vec![encoding],
    };
    let encoding = candidates.into_iter().find(fits_changed_lines)?;

    let (mut written, line_feed) = (bytes[..mark].to_vec(), encode("\n", encoding));
    let end_of = |at: usize| saved.get(at).map(|line| line.end).filter(|end| !end.is_empty());
    let mut end = end_of(0).unwrap_or(&line_feed);
    for step in &steps {
        let mut replaced = step.old_range();
        for line in &new[step.new_range()] {
            let at = replaced.next();
            end = at.and_then(end_of).unwrap_or(end);
            match at.filter(|_| step.tag() == DiffTag::Equal) {
                Some(at) => written.extend(saved[at].content),
                None => written.extend(encode(line.trim_end_matches('\n'), encoding)),
            }
            if line.ends_with('\n') {
                written.extend(end);
            }
        }
    }
    decode(&written).is_ok_and(|text| text == after).then_some(written)
}

fn saved_lines<'a>(mut bytes: &'a [u8], encoding: &'static Encoding) -> Vec<SavedLine<'a>> {
    let ends = ["\r\n", "\r", "\n"].map(|end| encode(end, encoding));
    let (unit, mut lines) = (encode("\n", encoding).len(), Vec::new());
    while !bytes.is_empty() {
        let end_at = |at: usize| ends.iter().find(|end| bytes[at..].starts_with(end));
        let found = (0..bytes.len()).step_by(unit).find_map(|at| Some((at, end_at(at)?.len())));
        let (length, end_length) = found.unwrap_or((bytes.len(), 0));
        let (line, rest) = bytes.split_at(length + end_length);
        lines.push(SavedLine { content: &line[..length], end: &line[length..] });
        bytes = rest;
    }
    lines
}

/// encoding_rs writes no UTF-16.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        encoding.encode(text).0.into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(bytes: &[u8], from: &str, to: &str) -> Option<Vec<u8>> {
        with_text(bytes, &decode(bytes).unwrap().replace(from, to))
    }

    #[test]
    fn every_byte_beyond_ascii_stays_in_a_changed_line() {
        let comment: Vec<u8> = (0x80..=0xff).flat_map(|byte| [byte, b' ']).collect();
        let line = |start: &[u8]| [start, b" // ", &comment, b"\r"].concat();
        assert_eq!(replaced(&line(b"a > b"), ">", ">="), Some(line(b"a >= b")));
    }

    #[test]
    fn each_line_keeps_its_end_and_a_new_one_follows_its_neighbour() {
        let bytes = b"a\r\nb\rc\nd";
        assert_eq!(replaced(bytes, "b", "x\ny").unwrap(), b"a\r\nx\ry\rc\nd");
        assert_eq!(replaced(bytes, "d", "d\ne\n").unwrap(), b"a\r\nb\rc\nd\ne\n");
        assert_eq!(replaced(bytes, "b\n", "").unwrap(), b"a\r\nc\nd");
    }

    #[test]
    fn utf16_stays_utf16_even_where_it_is_broken() {
        // U+0A0D has the bytes of two line ends, and 0xD800 is half a pair.
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let saved = |last: u8| -> Vec<u8> {
                let units = [0xfeff, 0x0a0d, 0xd800, 13, 10, 0x0416, last.into()];
                units.into_iter().flat_map(order).collect()
            };
            assert_eq!(replaced(&saved(b'a'), "a", "b"), Some(saved(b'b')));
        }
    }

    #[test]
    fn lines_in_different_encodings_each_keep_their_own() {
        let bytes = b"a \xe9\nb \xc3\xa9\n";
        assert_eq!(replaced(bytes, "a", "x").unwrap(), b"x \xe9\nb \xc3\xa9\n");
        assert_eq!(replaced(bytes, "b", "x").unwrap(), b"a \xe9\nx \xc3\xa9\n");
    }

    #[test]
    fn a_change_that_would_alter_other_bytes_is_refused() {
        assert_eq!(replaced(b"a \xe9 \xc3\xa9\n", "a", "x"), None);
        assert_eq!(replaced(b"a \xe9\n", "a", "Ж"), None);
    }
}
