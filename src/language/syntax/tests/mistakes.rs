//! What a user is told about text that does not parse.

use itertools::Itertools;

use super::{FILE, codes, shape, snapshot, told};
use crate::language::syntax::{parse_expression, parse_library, parse_spec};
use crate::text::diagnostic::catalogue;

const RULE: &str = "\n════════\n";

#[test]
fn the_catalogue_shows_each_mistake_and_its_cure() {
    let page = include_str!("../../../text/diagnostic/catalogue/syntax.md");
    for code in page.lines().filter_map(|line| line.strip_prefix("## ")) {
        let entry = catalogue::lookup(code).unwrap();
        let (Some(wrong), Some(right)) = (&entry.wrong, &entry.right) else { continue };
        assert_eq!(codes(wrong), [code]);
        assert_eq!(codes(right), [""; 0], "{code}");
        snapshot(code, &told(wrong, &parse_spec(wrong, FILE).1));
    }
}

/// Each text has one mistake, which must give one error with this code.
fn near_misses(name: &str, cases: &[(&str, &str)]) {
    let mut stories = cases.iter().map(|(code, text)| {
        let diagnostics = parse_spec(text, FILE).1;
        let story = told(text, &diagnostics);
        assert_eq!(codes(text), [*code], "{story}");
        story
    });
    snapshot(name, &stories.join(RULE));
}

#[test]
fn near_misses_in_expressions() {
    near_misses(
        "near_misses_in_expressions",
        &[
            ("wrong-operator", "@invariant n % 2 == 0;"),
            ("wrong-operator", "@invariant a and b;"),
            ("wrong-operator", "@invariant not a;"),
            ("wrong-operator", "@invariant a => b;"),
            ("wrong-operator", "@invariant n += 1;"),
            ("wrong-operator", "@invariant a ? b : c;"),
            ("mixed-operators", "@invariant a ==> b <== c;"),
            ("syntax", "@invariant if a then b;"),
            ("syntax", "@invariant forall x :: p(x);"),
            ("syntax", "@invariant forall x: T, p(x);"),
            ("syntax", "@invariant f(a, );"),
            ("syntax", "@invariant f(a b);"),
            ("syntax", "@invariant old n > 0;"),
            ("syntax", "@invariant a &&"),
            ("unbalanced-bracket", "@invariant m[f(a] > 0;"),
            ("unbalanced-bracket", "@invariant f(a)) > 0;"),
            ("unexpected-character", "@invariant 2n > 0;"),
            ("unexpected-character", "@invariant x ∈ s;"),
            ("unexpected-character", "@invariant a \u{202e}&& b\u{1b};"),
        ],
    );
}

#[test]
fn near_misses_in_declarations() {
    near_misses(
        "near_misses_in_declarations",
        &[
            ("no-operations", ""),
            ("no-operations", "@operations // none yet"),
            ("text-before-sections", "type Room;\n@operations procedure idle()"),
            ("unknown-section", "@state var n: int;"),
            ("unknown-section", "@init type Room; @rules n > 0;"),
            ("syntax", "@import Set Gset;"),
            ("missing-semicolon", "@import Set\n@init"),
            ("missing-semicolon", "@variables\nvar a: Room\nvar b: int;"),
            ("syntax", "@variables\nseats: int;"),
            ("syntax", "@variables\nvar seats;"),
            ("syntax", "@variables\nvar seats: int = 0;"),
            ("syntax", "@variables\nvar seats: [Room];"),
            ("syntax", "@init function f(x: int) { x }"),
            ("syntax", "@init function f(x: int): int { x; }"),
            ("syntax", "@equals Room @this == @other;"),
            ("syntax", "@operations procedure f(a: Room b: int)"),
            ("syntax", "@operations procedure f() require a; ensures b;"),
            ("wrong-section", "@invariant a;\nprocedure f() requires a; ensures b;"),
            ("wrong-section", "@operations requires a; ensures b;"),
            ("syntax", "@operations procedure f() @examples example given a; expect b;"),
        ],
    );
}

#[test]
fn near_misses_in_bodies_and_datatypes() {
    near_misses(
        "near_misses_in_bodies_and_datatypes",
        &[
            ("unsupported", "@init enum Tide { Ebb, Flood }"),
            ("unsupported", "@init struct Berth { depth: int; free: bool }"),
            ("wrong-section", "@variables datatype Tide { Ebb, Flood }"),
            ("syntax", "@variables var pilot: Option<int>;"),
            ("syntax", "@variables var pilot: Table Ship (Option<Pilot>);"),
            ("wrong-operator", "@invariant berths[b].depth > 0;"),
            ("wrong-operator", "@invariant a > 0 -> b > 0;"),
            ("wrong-operator", "@invariant a -> !b;"),
            ("unknown-section", "@variables var n: int; @merge procedure merge(m: int)"),
            ("wrong-operator", "@operations procedure f() { n = 1; }"),
            ("wrong-operator", "@operations procedure f() { m[k] += 1; }"),
            ("unsupported", "@operations procedure f() { n := 1; while (n > 0) { n := 0; } }"),
            ("unsupported", "@operations procedure f() { call g(1); }"),
            ("unsupported", "@operations procedure f() { assert n > 0; }"),
            ("unsupported", "@operations procedure f() { if (*) { n := 1; } }"),
            ("unsupported", "@operations procedure f() { var t := 1; }"),
            ("argument-count", "@operations procedure f() { a, b := 1; }"),
            ("missing-semicolon", "@operations procedure f() {\n  a := 1\n  b := 2;\n}"),
            ("wrong-section", "@operations procedure f() { a := 1; } requires a > 0;"),
        ],
    );
}

#[test]
fn what_boogie_has_and_cec_lacks() {
    let cases = [
        "@variables var n: bv32;",
        "@invariant n == 5bv8;",
        "@invariant n[8:0] == m;",
        "@invariant a ++ b == c;",
        "@invariant n ** 2 > 0;",
        "@invariant a <: b;",
        "@init const unique a: T extends b;",
        "@operations procedure f<a>(x: a)",
        "@operations procedure f() free requires a;",
        "@init const unique a: T extends unique b;",
        "@invariant s == \"text\";",
        "@invariant x == 0x1.8e0f24e8;",
        "@operations procedure f(); implementation f() { n := 1; }",
    ];
    near_misses("what_cec_lacks", &cases.map(|text| ("unsupported", text)));
}

#[test]
fn one_run_finds_every_error_and_keeps_the_rest() {
    let text = "@init\ntype Room\nconst hall: Room;\nfunction size(r: Room: int;\n\
                @invariant\na = b;\nc;\n@operations\n\
                procedure first()\n  requires 1 < n < 3;\n  ensures one;\n\
                procedure second(n)\n  ensures two;\n  ensures (;\n\
                procedure third()\n  ensures three\n  let x = 1;";
    let (spec, diagnostics) = parse_spec(text, FILE);
    let (kept, skipped) = (shape::spec(&spec), spec.skipped_names.join(" "));
    snapshot("recovery", &format!("{}\n{kept}\n\nskipped: {skipped}", told(text, &diagnostics)));
}

#[test]
fn a_fix_mends_its_error() {
    for text in [
        "A title\n@operations procedure f()",
        "@Operations procedure f()",
        "@operation procedure f()",
        "@operations procedure f() ensures a // why\n ensures b;",
        "@operations procedure f() ensures a = b;",
        "@operations procedure f() Ensures a;",
        "@operations procedure f(a: int,)",
        "@operations procedure f() { m[k].size := 1; }",
        "@operations procedure f() { n = 1; }",
    ] {
        let fix = parse_spec(text, FILE).1.remove(0).fix.expect(text);
        let mut mended = text.to_owned();
        mended.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(codes(&mended), [""; 0], "{mended}");
    }
}

#[test]
fn mistakes_in_libraries() {
    let cases = [
        ("library-header", "@type module @name Rooms @content"),
        ("library-header", "@type unit @name Rooms type Room;"),
        ("library-equals", "@type datatype @name Rooms @content type Rooms;"),
        ("library-equals", "@type unit @name Rooms @content @equals true;"),
        ("library-equals", "@type datatype @name Rooms @content @equals true; type Rooms;"),
        ("wrong-section", "@type unit @name Rooms @content @import Set; type Room;"),
        ("missing-semicolon", "@type datatype @name Rooms @content @equals true"),
    ];
    let mut stories = cases.iter().map(|(code, text)| {
        let diagnostics = parse_library(text, FILE).1;
        assert_eq!(diagnostics.iter().map(|it| it.code).collect_vec(), [*code], "{text}");
        told(text, &diagnostics)
    });
    snapshot("mistakes_in_libraries", &stories.join(RULE));
}

#[test]
fn mistakes_in_restrictions() {
    let story = |text| told(text, &parse_expression(text, FILE).unwrap_err());
    snapshot(
        "mistakes_in_restrictions",
        &["", "@1 = @3", "@1 @3", "@x != @3"].map(story).join(RULE),
    );
}
