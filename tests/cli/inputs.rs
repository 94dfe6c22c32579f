//! Files as people save and paste them, the limits, and text that tries to be more than text.

use std::fs::File;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::check::{find, titles};
use crate::support::{Folder, Run};

const SPEC: &str = "\
// Crêpes à volonté
@import Réserve;
@init
type Café;
@variables
var pâte: [Café]int;
@equals [Café]int @as @this == @other;
@invariant
    forall c: Café :: pâte[c] >= 0;
@operations
procedure cuire(où: Café, n': int)
    modifies pâte;
    requires n' >= 1 && assez(pâte[où], n');
    ensures pâte == old(pâte)[où := old(pâte)[où] - n'];
procedure goûter(où: Café)
    requires pâte[où] >= 1;
";

const LIBRARY: &str = "\
@type unit
@name Réserve
@content
    function assez(déjà: int, n': int): bool { déjà - n' >= 0 }
";

const RESTRICTIONS: &str = r#"[
    {"operation1": "cuire", "operation2": "cuire", "restrictions": ["où != où'"]}
]
"#;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

type Saving = (&'static str, fn(&str) -> Vec<u8>);

/// None of these moves a character to another line or column.
const SAVINGS: [Saving; 12] = [
    ("UTF-8", |text| text.into()),
    ("byte order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16 LE", |text| {
        utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)
    }),
    ("UTF-16 BE", |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
    ("UTF-16 without a mark", |text| utf16(text, u16::to_le_bytes)),
    ("Latin-1", |text| text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("no last line end", |text| text.trim_end().into()),
    ("tabs", |text| text.replace(' ', "\t").into()),
    ("no-break spaces", |text| text.replace(' ', "\u{a0}").into()),
    ("curly primes and minus", |text| text.replace('\'', "’").replace(" - ", " − ").into()),
];

/// These keep only the lines.
const PASTES: [Saving; 4] = [
    ("zero-width spaces", |text| text.replace(' ', " \u{200b}").replace("où", "o\u{200b}ù").into()),
    ("symbols", |text| {
        text.replace(">=", "≥").replace("!=", "≠").replace("&&", "∧").replace("forall", "∀").into()
    }),
    ("decomposed accents", |text| text.replace('é', "e\u{301}").replace('ù', "u\u{300}").into()),
    ("curly quotes", |text| {
        text.split('"')
            .tuples()
            .fold(text.to_owned(), |text, (_, inside)| {
                text.replacen(&format!("\"{inside}\""), &format!("“{inside}”"), 1)
            })
            .into()
    }),
];

const NAMES: [&str; 3] = ["mes crêpes/à faire.spec", "mes bibliothèques/une.spec", "règles 1.json"];

fn check_saved(texts: [&str; 3], save: fn(&str) -> Vec<u8>) -> Value {
    let folder = Folder::with(&[]);
    NAMES.iter().zip(texts).for_each(|(name, text)| folder.write(name, save(text)));
    let files = ["--library", "mes bibliothèques", "--restrictions", NAMES[2]];
    folder.cec(&[&["check", NAMES[0], "--format=json"], &files[..]].concat()).json()
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    for (at, (how, save)) in SAVINGS.into_iter().chain(PASTES).enumerate() {
        let report = check_saved([SPEC, LIBRARY, RESTRICTIONS], save);
        assert_eq!(report["diagnostics"], json!([]), "{how}");
        assert_eq!(titles(&report, "refuted"), ["stability cuire goûter"], "{how}");
        let violated = &find(&report, "stability cuire goûter")["counterexample"]["violated"];
        assert_eq!(violated["line"], 16, "{how}");
        assert!(at >= SAVINGS.len() || violated["column"] == 14, "{how}: {violated}");
    }
}

#[test]
fn every_way_of_saving_keeps_the_place_of_an_error() {
    let spec = SPEC.replace("pâte[où] >= 1", "pâte[où] >= un");
    let library = LIBRARY.replace(">= 0", ">= rien");
    let restrictions = RESTRICTIONS.replace("où != où'", "où != ici");
    for (how, save) in SAVINGS {
        for (texts, place) in [
            ([&*spec, LIBRARY, RESTRICTIONS], json!([NAMES[0], 16, 26])),
            ([SPEC, &*library, RESTRICTIONS], json!([NAMES[1], 4, 61])),
            ([SPEC, LIBRARY, &*restrictions], json!([NAMES[2], 2, 76])),
        ] {
            let error = &check_saved(texts, save)["diagnostics"][0];
            assert_eq!(error["code"], "unknown-name", "{how}: {error}");
            assert_eq!(json!([error["file"], error["line"], error["column"]]), place, "{how}");
        }
    }
}

#[test]
fn another_letter_case_gets_a_warning_and_the_same_verdict() {
    let spec = SPEC.replace("@variables", "@Variables").replace("Réserve", "RÉSERVE");
    let report = check_saved([&spec, LIBRARY, RESTRICTIONS], |text| text.into());
    assert_eq!(titles(&report, "refuted"), ["stability cuire goûter"]);
    let warnings = report["diagnostics"].as_array().unwrap().iter().map(|one| one["code"].as_str());
    assert_eq!(warnings.flatten().sorted().collect_vec(), ["library-case", "section-case"]);
}

#[test]
fn a_dash_is_standard_input() {
    let folder =
        Folder::with(&[("a.spec", SPEC), ("lib/a.spec", LIBRARY), ("a.json", RESTRICTIONS)]);
    for (spec, restrictions, input) in [("-", "a.json", "a.spec"), ("a.spec", "-", "a.json")] {
        let args =
            ["check", spec, "--restrictions", restrictions, "--library=lib", "--format=json"];
        let input = File::open(folder.path().join(input)).unwrap();
        let report = Run::of(folder.command(&args).stdin(input)).exits(1).json();
        assert_eq!(titles(&report, "refuted"), ["stability cuire goûter"]);
    }
}

fn check_text(text: impl AsRef<[u8]>) -> Value {
    let folder = Folder::with(&[]);
    folder.write("a.spec", text);
    folder.cec(&["check", "a.spec", "--format=json"]).json()
}

fn requiring(condition: &str) -> String {
    format!("@variables var n: int;\n@operations procedure go() requires {condition};\n")
}

fn nested(depth: usize) -> String {
    requiring(&format!("{}n > 0{}", "(".repeat(depth), ")".repeat(depth)))
}

#[test]
fn what_is_past_a_limit_or_no_spec_is_refused() {
    let operations = (0..2001).map(|n| format!("procedure p{n}();\n")).join("");
    let doubling = (1..40)
        .map(|n| format!("function f{n}(x: int): int {{ f{0}(x + 1) + f{0}(x + 2) }}\n", n - 1));
    let doubling = format!("@init function f0(x: int): int {{ x }}\n{}", doubling.format(""));
    for (text, code) in [
        (requiring("true") + &" ".repeat(16 << 20), "file-too-large"),
        (nested(501), "too-deep"),
        (nested(100_000), "too-deep"),
        (requiring(&format!("n > {}", "9".repeat(10_001))), "number-too-large"),
        (format!("@operations\n{operations}"), "too-many-operations"),
        (doubling + &requiring("f39(n) > 0"), "expansion-too-large"),
        ("PK\x03\x04\0\0\x08\0\0\0".into(), "not-text"),
        (String::new(), "no-operations"),
    ] {
        let report = check_text(text);
        assert_eq!([&report["result"], &report["diagnostics"][0]["code"]], ["invalid", code]);
    }
}

#[test]
fn what_is_within_the_limits_is_checked() {
    let chain = (0..2000).map(|n| format!("n != {n}")).join(" && ");
    let large = format!("n > {}", "9".repeat(1000));
    let stacked = [format!("{}(n > 0)", "!".repeat(999)), format!("{}n > 0", "- ".repeat(999))];
    let conditions = [chain, large].into_iter().chain(stacked).map(|it| requiring(&it));
    for text in conditions.chain([nested(499)]) {
        assert_eq!(check_text(text)["result"], "safe");
    }
}

#[test]
fn deep_json_is_refused() {
    let folder = Folder::with(&[("a.spec", &requiring("true")), ("a.json", &"[".repeat(100_000))]);
    let run = folder.cec(&["check", "a.spec", "--restrictions=a.json", "--format=json"]).exits(2);
    assert_eq!(run.json()["diagnostics"][0]["code"], "bad-json");
}

/// Its names hold every mark that a name may, and its comments what would end a solver's comment.
const HOSTILE: &str = "\
@variables var \\assert: int; // \x1b[2J \u{202e} \") (assert false) (echo \"
@invariant \\assert >= 0; /* \x07 \x1b]0;title\x07 */
@operations
/// \u{85} assume false; \u{2028} (assert false)
procedure end#`$'.^~?(\\call: int) modifies \\assert; /* \x1b[31m */ requires \\assert > 0;
    ensures \\assert == old(\\assert) - 1;
";

#[test]
fn control_characters_never_reach_the_terminal() {
    let name = "\x1b[2Ja.spec";
    let waiver = json!([{"operation1": "end#`$'.^~?", "operation2": "end#`$'.^~?", "waive": "\x1b[2J\rfine"}]);
    let folder = Folder::with(&[
        (name, HOSTILE),
        ("a.json", &waiver.to_string()),
        ("b.spec", "@operations \x1b[2J"),
    ]);
    for (args, code) in [
        (&["check", name][..], 1),
        (&["check", name, "--restrictions=a.json"], 0),
        (&["check", name, "--format=json"], 1),
        (&["check", name, "--only=\x1b[2J"], 2),
        (&["check", "b.spec"], 2),
        (&["check", "\x1b[2Jmissing.spec"], 2),
        (&["locks", name], 0),
        (&["emit", name], 0),
        (&["emit", name, "--to=smt"], 0),
    ] {
        let Run { stdout, stderr, .. } = folder.cec(args).exits(code);
        let is_control =
            |letter: char| (letter.is_control() && letter != '\n') || letter == '\u{202e}';
        assert!(!(stdout + &stderr).contains(is_control), "{args:?}");
    }
}

#[test]
fn names_stay_names_in_the_solvers_and_the_graphs() {
    let name = "-a; touch hacked $(touch hacked):1.txt";
    let folder = Folder::with(&[(name, HOSTILE)]);
    let report =
        folder.cec(&["check", "--backend=boogie", "--format=json", "--", name]).exits(1).json();
    assert_eq!(titles(&report, "refuted"), ["stability end#`$'.^~? end#`$'.^~?"]);
    assert_eq!((titles(&report, "unknown").len(), &report["file"]), (0, &json!(name)));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    let graph =
        |format: &str| folder.cec(&["locks", "--format", format, "--", name]).exits(0).stdout;
    assert!(graph("dot").contains("op0 [label=\"end#`$'.^~?\"];\n"));
    assert!(graph("mermaid").contains("op0(\"end#35;#96;#36;#39;.#94;#126;?\")\n"));
}

#[test]
fn sums_of_sums_are_not_written_out() {
    let level = |name: &str, entry: &str| {
        format!(
            "function {name}(m: [int]int, i: int, o: int): int {{ if i <= 0 then 0 else {entry} + {name}(m, i - 1, o) }}\n"
        )
    };
    let nested = [("b", "a"), ("c", "b"), ("d", "c")]
        .map(|(outer, inner)| level(outer, &format!("{inner}(m, 60, 60 * (i + o))")));
    let text = format!(
        "@init {}{}@variables var m: [int]int; @equals [int]int @as @this == @other;
        @invariant d(m, 60, 0) >= 0; @operations procedure idle()",
        level("a", "m[i + o]"),
        nested.concat()
    );
    let script =
        Folder::with(&[("a.spec", &text)]).cec(&["emit", "a.spec", "--to=smt"]).exits(0).stdout;
    // Written out, the invariant has thirteen million entries.
    assert!(script.len() < 2 << 20, "{} bytes", script.len());
}
