//! Properties of random specs. A failure prints its text, and the seeds are fixed.

use fastrand::Rng;
use itertools::Itertools;

use super::{FILE, shape, told};
use crate::language::syntax::format::format;
use crate::language::syntax::parse_spec;
use crate::text::diagnostic::Diagnostic;

const CASES: u64 = 60;

/// A small grammar. A word in capitals is replaced by one of its choices: the first, once deep.
#[rustfmt::skip]
const CHOICES: &[(&str, &[&str])] = &[
    ("SPEC", &["@import NAME , NAME ; @init DECL DECL DECL @variables var BINDINGS ; \
                @equals TYPE @as EXPR ; @invariant EXPR ; EXPR ; @start EXPR ; \
                @operations PROC PROC @examples EXAMPLE"]),
    ("NAME", &["a", "x'", "let", "call", "счёт", "reservationsByCustomer", "remaining_capacity"]),
    ("MARK", &["", "", "{ : fresh }", "{ : note \"text\" , 1 }"]),
    ("TYPE", &["int", "bool", "NAME", "[ TYPE ] TYPE", "< NAME > [ TYPE , TYPE ] TYPE",
               "NAME ( TYPE ) NAME", "NAME [ TYPE ] TYPE"]),
    ("BINDINGS", &["NAME : TYPE", "NAME , NAME : TYPE", "NAME : TYPE , MARK BINDINGS"]),
    ("DECL", &["type NAME NAME , NAME = TYPE ;", "const unique BINDINGS ;", "axiom MARK EXPR ;",
               "var NAME : TYPE where EXPR ;", "function NAME ( TYPE , TYPE ) : TYPE ;",
               "function MARK NAME < NAME > ( NAME : TYPE ) returns ( TYPE ) { EXPR }"]),
    ("PROC", &["procedure NAME ( ) ; CLAUSE", "procedure NAME ( MARK BINDINGS ) CLAUSE CLAUSE"]),
    ("CLAUSE", &["modifies NAME , NAME ;", "requires MARK EXPR ;", "ensures EXPR ;",
                 "let NAME = EXPR ;"]),
    ("EXAMPLE", &["example call NAME ( ) ; refused ;", "example call NAME ( SUM ) ; expect ? ;",
                  "example ( BINDINGS ) given EXPR ; call NAME ( ) ; expect EXPR ;"]),
    ("EXPR", &["TEST", "TEST && TEST && TEST", "TEST || TEST ==> TEST", "TEST <== TEST <==> TEST",
               "forall BINDINGS :: EXPR", "exists < NAME > BINDINGS :: { ATOM } EXPR",
               "if EXPR then EXPR else EXPR"]),
    ("TEST", &["ATOM", "SUM == SUM", "SUM < SUM", "SUM ≥ SUM", "! ATOM"]),
    ("SUM", &["ATOM", "ATOM + ATOM * ATOM", "ATOM - - ATOM", "ATOM div ATOM / ATOM"]),
    ("ATOM", &["NAME", "7", "true", "@this", "( EXPR )", "( EXPR )", "NAME ( SUM , EXPR )",
               "old ( NAME ) [ SUM ]", "NAME [ SUM := SUM ]", "( NAME : TYPE )", "real ( SUM )"]),
];

fn expand(word: &'static str, depth: usize, random: &mut Rng, words: &mut Vec<&'static str>) {
    let Some((_, choices)) = CHOICES.iter().find(|(name, _)| *name == word) else {
        return words.push(word);
    };
    let is_deep = depth > 6 && word != "NAME";
    let choice = choices[if is_deep { 0 } else { random.usize(..choices.len()) }];
    let step = if word == "TYPE" { 3 } else { 1 };
    choice.split_whitespace().for_each(|word| expand(word, depth + step, random, words));
}

fn words(seed: u64) -> Vec<&'static str> {
    let mut words = Vec::new();
    expand("SPEC", 0, &mut Rng::with_seed(seed), &mut words);
    words
}

fn tree(text: &str) -> String {
    let (spec, diagnostics) = parse_spec(text, FILE);
    assert!(diagnostics.is_empty(), "{}", told(text, &diagnostics));
    shape::spec(&spec)
}

#[test]
fn a_printed_tree_parses_to_itself() {
    for seed in 0..CASES {
        let printed = tree(&words(seed).join(" "));
        assert_eq!(tree(&printed), printed);
    }
}

#[test]
fn formatting_fits_the_width() {
    for seed in 0..CASES {
        let formatted = format(&words(seed).join(" ")).unwrap();
        let too_long = formatted.lines().find(|line| line.chars().count() > 100);
        assert_eq!(too_long, None, "{formatted}");
    }
}

#[test]
fn formatting_keeps_the_tree_and_the_comments_and_is_idempotent() {
    let spaces = ["\n", "\n\n\n", " // § \n", "\n  // §\n", " /* § */ ", "\n/* §\n */", " /*§*/\n"];
    for seed in 0..CASES {
        let mut random = Rng::with_seed(seed);
        let (mut text, mut marks) = (String::new(), Vec::new());
        let rarity = random.u32(2..40);
        for word in words(seed).into_iter().chain([""]) {
            while random.u32(..rarity) == 0 {
                let (space, mark) = (spaces[random.usize(..spaces.len())], text.len());
                marks.extend(space.contains('§').then(|| mark.to_string()));
                text += &space.replace('§', &format!("§{mark}§"));
            }
            text.extend([" ", word]);
        }
        let formatted = format(&text).unwrap_or_else(|errors| panic!("{}", told(&text, &errors)));
        assert_eq!(tree(&formatted), tree(&text));
        assert_eq!(formatted.split('§').skip(1).step_by(2).collect_vec(), marks);
        let again = format(&formatted).unwrap();
        let changes = similar::TextDiff::from_lines(&formatted, &again).unified_diff().to_string();
        assert!(changes.is_empty(), "seed {seed}\n{changes}");
    }
}

/// Recovery must never drop text in silence.
#[test]
fn a_spec_with_a_foreign_word_anywhere_is_refused() {
    for seed in 0..CASES {
        let (mut words, mut random) = (words(seed), Rng::with_seed(seed));
        let foreign = random.choice(["%", ")", "then", "@content", "::", "returns"]).unwrap();
        words.insert(random.usize(..=words.len()), foreign);
        let text = words.join(" ");
        assert!(parse_spec(&text, FILE).1.iter().any(Diagnostic::is_error), "{text}");
    }
}
