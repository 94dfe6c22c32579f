//! What `cec explain` says about each code, read from the Markdown files in catalogue/.
//!
//! An entry is a `## code` heading and prose. Its examples, if a spec can show the problem, are
//! fenced blocks marked `cec wrong` and `cec right`.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

static PAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/text/diagnostic/catalogue");

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct CataloguePage {
    pub code: &'static str,
    /// Markdown.
    pub explanation: String,
    pub wrong: Option<String>,
    pub right: Option<String>,
}

/// Every entry, in the order of their codes.
pub fn all() -> &'static [CataloguePage] {
    static ENTRIES: LazyLock<Vec<CataloguePage>> = LazyLock::new(|| {
        let pages = PAGES.files().filter_map(|page| page.contents_utf8());
        let mut entries: Vec<_> = pages.flat_map(entries).collect();
        entries.sort_by_key(|entry| entry.code);
        entries
    });
    &ENTRIES
}

pub fn lookup(code: &str) -> Option<&'static CataloguePage> {
    all().iter().find(|entry| entry.code == code)
}

fn entries(page: &'static str) -> Vec<CataloguePage> {
    let mut entries: Vec<CataloguePage> = Vec::new();
    let mut lines = page.lines();
    while let Some(line) = lines.next() {
        if let Some(code) = line.strip_prefix("## ") {
            entries.push(CataloguePage { code: code.trim(), ..CataloguePage::default() });
            continue;
        }
        let block = line.strip_prefix("```").map(|info| {
            let inside = lines.by_ref().take_while(|line| line.trim_end() != "```");
            (info.trim(), inside.flat_map(|line| [line, "\n"]).collect::<String>())
        });
        let Some(entry) = entries.last_mut() else { continue };
        match block {
            Some(("cec wrong", spec)) => entry.wrong = Some(spec),
            Some(("cec right", spec)) => entry.right = Some(spec),
            Some((_, text)) => entry.explanation.extend([line, "\n", &text, "```\n"]),
            None => entry.explanation.extend([line, "\n"]),
        }
    }
    for entry in &mut entries {
        entry.explanation = entry.explanation.trim().to_owned();
    }
    entries
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn examples_are_taken_out_of_the_prose() {
        let page = "# Title\n## a\nOne.\n```json\n## b\n```\n\n```cec wrong\nw\n```\n\
                    ```cec right\nr\n```\n## c\nTwo.\n";
        let first = CataloguePage {
            code: "a",
            explanation: "One.\n```json\n## b\n```".into(),
            wrong: Some("w\n".into()),
            right: Some("r\n".into()),
        };
        let second =
            CataloguePage { code: "c", explanation: "Two.".into(), ..CataloguePage::default() };
        assert_eq!(entries(page), [first, second]);
    }

    #[test]
    fn each_code_is_explained_once() {
        let repeated: Vec<_> = all().iter().map(|entry| entry.code).duplicates().collect();
        assert_eq!(repeated, [""; 0]);
        for entry in all() {
            assert!(!entry.explanation.is_empty(), "{}", entry.code);
            assert_eq!(entry.wrong.is_some(), entry.right.is_some(), "{}", entry.code);
        }
    }
}
