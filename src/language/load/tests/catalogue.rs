//! The examples in the catalogue of diagnostics and in the language reference.

use itertools::Itertools;

use super::{clean, codes, load, snapshot};

const CATALOGUE: &str = include_str!("../../../text/diagnostic/catalogue/typing.md");

fn fenced<'a>(markdown: &'a str, info: &str) -> Vec<&'a str> {
    let blocks = markdown.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(info)?.strip_prefix('\n')).collect()
}

/// The code, the wrong spec and the right one, of each entry that a short spec can show.
fn examples() -> Vec<(&'static str, &'static str, &'static str)> {
    let entries = CATALOGUE.split("## ").filter_map(|entry| {
        let code = entry.lines().next()?;
        Some((code, *fenced(entry, "cec wrong").first()?, fenced(entry, "cec right")[0]))
    });
    let examples: Vec<_> = entries.collect();
    assert_eq!(examples.len(), CATALOGUE.matches("```cec wrong").count());
    examples
}

#[test]
fn each_wrong_example_gives_just_its_code_and_each_right_one_is_clean() {
    for (code, wrong, right) in examples() {
        assert_eq!(codes(wrong).into_iter().dedup().collect_vec(), [code], "{wrong}");
        clean(right);
        snapshot(code, wrong);
    }
}

#[test]
fn each_fix_mends_its_example() {
    let mut mended = Vec::new();
    for (code, wrong, _) in examples() {
        if let Some(fix) = &load(wrong).diagnostics[0].fix {
            let mut text = wrong.to_owned();
            text.replace_range(fix.span.range(), &fix.replacement);
            clean(&text);
            mended.push(code);
        }
    }
    assert_eq!(
        mended.join(" "),
        "library-case missing-equals missing-import missing-modifies unknown-attribute \
         unknown-field unknown-library unknown-name unknown-store"
    );
}

#[test]
fn the_specs_in_the_language_reference_are_clean() {
    let specs = fenced(include_str!("../../../../docs/language.md"), "cec");
    assert!(!specs.is_empty());
    for spec in specs {
        clean(spec);
    }
}
