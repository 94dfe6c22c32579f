//! How a text was saved, so that a changed text can be saved the same way.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::file::encoding_of;

#[derive(Clone, Copy, Debug)]
pub struct Form {
    encoding: &'static Encoding,
    has_mark: bool,
    /// That of the first line.
    line_end: &'static str,
}

impl Form {
    /// None if no one encoding fits all of the bytes: writing the text again would change some.
    pub fn of(bytes: &[u8]) -> Option<Form> {
        let (encoding, mark) = encoding_of(bytes);
        let is_one_byte = encoding == UTF_8
            && mark == 0
            && !bytes.is_ascii()
            && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
        let encoding = if is_one_byte { WINDOWS_1252 } else { encoding };
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])?;
        let rest = text.trim_start_matches(|character| !matches!(character, '\r' | '\n'));
        let line_end = ["\r\n", "\r"].into_iter().find(|end| rest.starts_with(end));
        Some(Form { encoding, has_mark: mark > 0, line_end: line_end.unwrap_or("\n") })
    }

    pub fn with_line_ends(self, text: &str) -> String {
        text.replace('\n', self.line_end)
    }

    /// `text` may hold only such characters as the saved text did, and ASCII.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let mark = if self.has_mark { "\u{feff}" } else { "" };
        let text = format!("{mark}{}", self.with_line_ends(text));
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            self.encoding.encode(&text).0.into_owned()
        }
    }
}
