//! The URIs of files, as editors write them.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, percent_decode_str, percent_encode};
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::text::uri;

const RESERVED_AFTER_SCHEME: &AsciiSet = &uri::RESERVED.remove(b':');

pub fn of_file(path: &Path) -> Option<Uri> {
    uri::of_path(std::path::absolute(path).ok()?.as_os_str().as_bytes()).parse().ok()
}

/// `None` for a document that is no file, such as one that has not been saved yet.
pub fn file_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let path = match rest.strip_prefix("//") {
        Some(host_and_path) => &host_and_path[host_and_path.find('/')?..],
        None => rest,
    };
    Some(OsString::from_vec(percent_decode_str(path).collect()).into())
}

/// Editors leave characters unescaped that no URI may hold, as Helix does with `[`, `|` and `^`.
/// The server works with valid URIs, and the editor gets its own spelling back.
#[derive(Default)]
pub struct Spellings(FxHashMap<String, String>);

impl Spellings {
    pub fn make_valid(&mut self, incoming: &mut Value) {
        respell(incoming, &mut |written| {
            if written.parse::<Uri>().is_ok() {
                return None;
            }
            let bytes = percent_decode_str(written).collect_vec();
            let valid = percent_encode(&bytes, RESERVED_AFTER_SCHEME).to_string();
            self.0.insert(valid.clone(), written.into());
            Some(valid)
        });
    }

    pub fn restore(&self, outgoing: &mut Value) {
        respell(outgoing, &mut |valid| self.0.get(valid).cloned());
    }
}

/// Replaces each URI in a message for which `other` has another spelling.
fn respell(message: &mut Value, other: &mut impl FnMut(&str) -> Option<String>) {
    match message {
        Value::Array(items) => items.iter_mut().for_each(|item| respell(item, other)),
        Value::Object(fields) => {
            let mut respelt = |uri: String| other(&uri).unwrap_or(uri);
            if let Some(Value::String(uri)) = fields.get_mut("uri") {
                *uri = respelt(std::mem::take(uri));
            }
            // In a workspace edit, URIs are keys.
            if let Some(Value::Object(changes)) = fields.get_mut("changes") {
                let entries = std::mem::take(changes).into_iter();
                *changes = entries.map(|(uri, edits)| (respelt(uri), edits)).collect();
            }
            fields.values_mut().for_each(|field| respell(field, other));
        }
        _ => {}
    }
}
