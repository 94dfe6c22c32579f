//! Seeds faults into the operations of a spec. It works on words, and shares no code with `cec`.

use std::ops::Range;

/// The families of mutation that `cec repair` takes from SpecGen.
pub const FAMILIES: [&str; 4] = ["comparative", "logical", "arithmetic", "quantifier"];
pub const OTHERS: [&str; 8] = [
    "missing old",
    "missing precondition",
    "missing modifies",
    "missing ensures",
    "missing negation",
    "wrong name",
    "wrong truth value",
    "wrong number",
];
const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slip {
    pub kind: &'static str,
    /// Which procedure it is in.
    pub operation: usize,
    pub range: Range<usize>,
    pub text: String,
}

/// The slips must not overlap.
pub fn seed(text: &str, slips: &[&Slip]) -> String {
    let (mut text, mut slips) = (text.to_owned(), slips.to_vec());
    slips.sort_by_key(|slip| std::cmp::Reverse(slip.range.start));
    slips.iter().for_each(|slip| text.replace_range(slip.range.clone(), &slip.text));
    text
}

/// The words and symbols of `@operations`.
fn words(text: &str) -> Vec<Range<usize>> {
    let mut at = text.find("@operations").expect("a spec has operations");
    let (end, mut words) = (text.find("@examples").unwrap_or(text.len()), Vec::new());
    while let Some(first) = text[at..end].chars().next() {
        let rest = &text[at..end];
        let mut symbols = ["<==>", "==>", "<==", "&&", "||", "::", ":="].iter().chain(&COMPARISONS);
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if first.is_alphanumeric() {
            rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len())
        } else {
            symbols.find(|it| rest.starts_with(**it)).map_or(first.len_utf8(), |it| it.len())
        };
        if !first.is_whitespace() && !rest.starts_with("//") {
            words.push(at..at + length);
        }
        at += length;
    }
    words
}

/// Every slip, whether or not it leaves the spec valid or makes it faulty.
pub fn slips(text: &str) -> Vec<Slip> {
    let ranges = words(text);
    let words: Vec<&str> = ranges.iter().map(|range| &text[range.clone()]).collect();
    let (mut slips, mut params) = (Vec::new(), Vec::<&str>::new());
    let (mut operation, mut clause, mut depth) = (0, "", 0);
    for (at, &word) in words.iter().enumerate() {
        match word {
            "procedure" => (operation, clause, params) = (operation + 1, word, Vec::new()),
            "modifies" | "requires" | "ensures" | "let" => clause = word,
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            ":" if clause == "procedure" && words[at - 1] != "{" => params.push(words[at - 1]),
            _ => {}
        }
        let mut add = |kind, first: usize, last: usize, new: &str| {
            let range = ranges[first].start..ranges[last].end;
            if text[range.clone()] != *new {
                slips.push(Slip { kind, operation, range, text: new.to_owned() });
            }
        };
        let until = |ends: &[&str]| (at + 1..words.len()).find(|&it| ends.contains(&words[it]));
        let clause_end = until(&[";"]).unwrap_or(at);
        match (clause, word) {
            ("" | "procedure", _) => {}
            (_, "modifies") if words[at + 2] == ";" => add("missing modifies", at, at + 2, ""),
            (_, "modifies") => add("missing modifies", at + 1, at + 2, ""),
            ("modifies", ",") => add("missing modifies", at, at + 1, ""),
            ("modifies", _) => {}
            (_, "ensures") => add("missing ensures", at, clause_end, ""),
            (_, "requires") => match until(&["&&", ";"]) {
                Some(and) if words[and] == "&&" => add("missing precondition", at + 1, and, ""),
                _ => add("missing precondition", at, clause_end, ""),
            },
            (_, "&&") => {
                add("logical", at, at, "||");
                if clause == "requires" && depth == 0 {
                    add("missing precondition", at, until(&["&&", ";"]).unwrap_or(at) - 1, "");
                }
            }
            (_, "||") => add("logical", at, at, "&&"),
            (_, "==>" | "<==" | "<==>") => {
                ["==>", "<==", "<==>"].iter().for_each(|new| add("logical", at, at, new))
            }
            (_, "+") => add("arithmetic", at, at, "-"),
            (_, "-") => add("arithmetic", at, at, "+"),
            (_, "forall") => add("quantifier", at, at, "exists"),
            (_, "exists") => add("quantifier", at, at, "forall"),
            (_, "old") if words[at + 3] == ")" => add("missing old", at, at + 3, words[at + 2]),
            (_, "old") => add("missing old", at, at, ""),
            (_, "!") => add("missing negation", at, at, ""),
            (_, "true") => add("wrong truth value", at, at, "false"),
            (_, "false") => add("wrong truth value", at, at, "true"),
            _ if COMPARISONS.contains(&word) => {
                COMPARISONS.iter().for_each(|new| add("comparative", at, at, new))
            }
            _ if params.contains(&word) => {
                params.iter().for_each(|it| add("wrong name", at, at, it))
            }
            _ => {
                for near in word.parse::<i64>().iter().flat_map(|it| [it - 1, it + 1]) {
                    add("wrong number", at, at, &near.to_string());
                }
            }
        }
    }
    slips
}
