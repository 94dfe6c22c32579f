//! Reads texts as people save them.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::text::diagnostic::Diagnostic;

pub const MAX_FILE_SIZE: usize = 16 << 20;

/// Reads and decodes a file. `-` is standard input.
pub fn read(path: &Path) -> Result<String, Diagnostic> {
    read_with_bytes(path).map(|(text, _)| text)
}

/// Like [`read`], with the bytes that the text came from.
pub fn read_with_bytes(path: &Path) -> Result<(String, Vec<u8>), Diagnostic> {
    let mut bytes = Vec::new();
    let mut fill =
        |from: &mut dyn Read| from.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes);
    let (name, outcome) = if path == Path::new("-") {
        ("standard input".to_owned(), fill(&mut io::stdin()))
    } else {
        (format!("`{}`", path.display()), File::open(path).and_then(|mut file| fill(&mut file)))
    };
    if let Err(error) = outcome {
        let reason = match error.kind() {
            ErrorKind::NotFound => "there is no such file".to_owned(),
            ErrorKind::IsADirectory => "it is a folder".to_owned(),
            ErrorKind::PermissionDenied => "permission denied".to_owned(),
            _ => error.to_string(),
        };
        return Err(Diagnostic::error("unreadable-file", format!("cannot read {name}: {reason}")));
    }
    let text = decode(&bytes).map_err(|error| {
        let message = format!("cannot read {name}: {}", error.message);
        Diagnostic { message, ..error }
    })?;
    Ok((text, bytes))
}

/// Decodes UTF-8, UTF-16 or Windows-1252, and ends every line with `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, Diagnostic> {
    if bytes.len() > MAX_FILE_SIZE {
        let message = format!("the file is larger than {} MiB", MAX_FILE_SIZE >> 20);
        return Err(Diagnostic::error("file-too-large", message));
    }
    let (encoding, mark) = encoding_of(bytes);
    let text = if encoding == UTF_8 {
        utf8_or_windows_1252(&bytes[mark..])
    } else {
        encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned()
    };
    if text.contains('\0') {
        return Err(Diagnostic::error("not-text", "the file is not text")
            .help("save it as plain text, in UTF-8"));
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// UTF-8 or UTF-16, and the length of the byte order mark.
pub(super) fn encoding_of(bytes: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(bytes).unwrap_or_else(|| (guess_encoding(bytes), 0))
}

/// In UTF-16, every ASCII character has a zero byte, always on the same side.
fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let zeros = |side| bytes.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    let dominates = |many: usize, few: usize| many > bytes.len() / 16 && many > 4 * few;
    match (dominates(even, odd), dominates(odd, even)) {
        (true, _) => UTF_16BE,
        (_, true) => UTF_16LE,
        _ => UTF_8,
    }
}

/// Byte by byte, since a file that two editors have saved can hold both.
fn utf8_or_windows_1252(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_one_text() {
        let text = "// café – €\nvar n: int;\n";
        let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(order).collect()
        };
        let marked = format!("\u{feff}{text}");
        for bytes in [
            marked.clone().into_bytes(),
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(text, u16::to_le_bytes),
            utf16(text, u16::to_be_bytes),
            b"// caf\xe9 \x96 \x80\nvar n: int;\n".to_vec(),
            b"// caf\xe9 \xe2\x80\x93 \x80\nvar n: int;\n".to_vec(),
        ] {
            assert_eq!(decode(&bytes).unwrap(), text);
        }
    }

    #[test]
    fn what_is_no_spec_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let message = |path: &Path| read(path).unwrap_err().message;
        assert!(message(folder.path()).ends_with("it is a folder"));
        assert!(message(&folder.path().join("absent")).ends_with("there is no such file"));
        let large = folder.path().join("large");
        File::create(&large).unwrap().set_len(MAX_FILE_SIZE as u64 + 1).unwrap();
        assert_eq!(read(&large).unwrap_err().code, "file-too-large");
        assert_eq!(decode(&Vec::from_iter(0..=255)).unwrap_err().code, "not-text");
    }
}
