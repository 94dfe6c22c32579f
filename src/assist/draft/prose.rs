//! A description's sentences, and a rough comparison of their words with the names in a spec.

use itertools::Itertools;
use rustc_hash::FxHashSet;

/// English words that no spec needs a name for.
const FILLERS: &str = "all also always and any app application are been but can cannot each \
    every for from has have into its least less may more most must never not once one only other \
    our same should some system than that the their them then there these they this until was \
    when which while who will with";
/// So many letters of two words must agree, as in `booking` and `booked`.
const STEM_LENGTH: usize = 4;

/// An item of a list counts as one, and a heading as none.
pub fn sentences(description: &str) -> Vec<String> {
    let mut paragraphs = String::new();
    for line in description.lines().map(str::trim) {
        let item = line.trim_start_matches(|it: char| it.is_ascii_digit());
        let item = ["- ", "* ", ". ", ") "].iter().find_map(|mark| item.strip_prefix(mark));
        match item {
            Some(item) => paragraphs.extend(["\n", item]),
            None if line.is_empty() || line.starts_with('#') => paragraphs.push('\n'),
            None => paragraphs.extend([" ", line]),
        }
    }
    let sentences = paragraphs.lines().flat_map(|paragraph| paragraph.split_inclusive(". "));
    let sentences = sentences.map(str::trim).filter(|it| !it.is_empty()).map(String::from);
    let sentences = sentences.collect_vec();
    if sentences.is_empty() { vec![description.trim().into()] } else { sentences }
}

/// Whether it reads like an invariant.
pub fn states_a_law(sentence: &str) -> bool {
    words(sentence).any(|word| word == "never" || word == "always")
}

/// The stems of the words in a spec.
pub struct Vocabulary(FxHashSet<String>);

impl Vocabulary {
    pub fn of(code: &str) -> Vocabulary {
        Vocabulary(words(code).map(|word| stem(&word)).collect())
    }

    /// Whether the spec has more than a third of the words that carry the sentence's meaning.
    pub fn echoes(&self, sentence: &str) -> bool {
        let is_filler = |word: &String| word.len() < 3 || FILLERS.split(' ').contains(&**word);
        let stems = words(sentence).filter(|it| !is_filler(it)).map(|it| stem(&it)).unique();
        let (known, unknown): (Vec<_>, Vec<_>) = stems.partition(|stem| self.0.contains(stem));
        unknown.is_empty() || unknown.len() < 2 * known.len()
    }
}

/// In lower case. `onCall` and `on_call` are two each.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|it: char| !it.is_alphanumeric()).flat_map(|name| {
        let letters = name.chars().collect_vec();
        let humps = letters.chunk_by(|last, next| !(last.is_lowercase() && next.is_uppercase()));
        humps.map(|hump| String::from_iter(hump).to_lowercase()).collect_vec()
    })
}

fn stem(word: &str) -> String {
    let bare = ["ing", "ed", "es", "s", "e"].iter().find_map(|ending| word.strip_suffix(ending));
    bare.filter(|bare| bare.len() >= 3).unwrap_or(word).chars().take(STEM_LENGTH).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_lines_are_joined_and_items_are_not() {
        let description = "# Shop\nIt sells\nat 0.5 each. Rules:\n- no debt\n2. no\n  theft\n\nEnd";
        let expected = ["It sells at 0.5 each.", "Rules:", "no debt", "no theft", "End"];
        assert_eq!(sentences(description), expected);
    }

    #[test]
    fn words_are_found_inside_names_and_in_other_forms() {
        let vocabulary = Vocabulary::of("procedure bookRoom(guest_id: int); procedure pay();");
        assert!(vocabulary.echoes("Rooms are booked by the guests, who are paying."));
        assert!(!vocabulary.echoes("A guest may cancel for a refund."));
    }
}
