//! Plurals, lists and sentences, for every message and report.

use std::fmt::Display;

use itertools::Itertools;

/// `1 key`, `2 keys`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The regular plural of a noun in lower case.
pub fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|end| noun.ends_with(end)) => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}

/// `a`, `a or b`, `a, b or c`: the `conjunction` stands before the last item.
pub fn list(items: impl IntoIterator<Item: Display>, conjunction: &str) -> String {
    match items.into_iter().collect_vec().split_last() {
        None => String::new(),
        Some((only, [])) => only.to_string(),
        Some((last, most)) => format!("{} {conjunction} {last}", most.iter().join(", ")),
    }
}

/// Each item in backquotes, with the `separator` between them.
pub fn quoted(items: impl IntoIterator<Item: Display>, separator: &str) -> String {
    items.into_iter().map(|item| format!("`{item}`")).join(separator)
}

/// On one line. A mere tag, such as "A warning.", is passed over.
pub fn first_sentence(prose: &str) -> String {
    let paragraph = prose.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    let mut sentences = paragraph.split_inclusive(". ");
    sentences.find(|it| it.split_whitespace().count() > 2).unwrap_or_default().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_is_singular() {
        assert_eq!([0, 1, 2].map(|number| count(number, "key")), ["0 keys", "1 key", "2 keys"]);
    }

    #[test]
    fn the_conjunction_comes_last() {
        let lists = [0, 1, 2, 3].map(|length| list(&["a", "b", "c"][..length], "and"));
        assert_eq!(lists, ["", "a", "a and b", "a, b and c"]);
    }
}
