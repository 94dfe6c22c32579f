//! The conflict graph, for Graphviz and for Mermaid.

use itertools::Itertools;

use super::matrix::{self, Mark};
use super::wording;
use crate::text::diagnostic::printable_lines;
use crate::verify::analysis::Checked;
use crate::verify::check::Pair;

/// A quoted DOT string that is only ever text.
pub fn dot_string(text: &str) -> String {
    let escaped = printable_lines(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace('\n', "\\n");
    format!("\"{escaped}\"")
}

/// A quoted Mermaid label that is only ever text.
pub fn mermaid_string(text: &str) -> String {
    let escape = |character: char| match character {
        '\n' => "<br>".into(),
        _ if character.is_alphanumeric() || " .,=!()/-?".contains(character) => {
            character.to_string()
        }
        _ => format!("#{};", character as u32),
    };
    format!("\"{}\"", printable_lines(text).chars().map(escape).join(""))
}

/// Each pair that needs coordination, with when its calls may run concurrently.
pub fn edges(checked: &Checked) -> Vec<(Pair, String)> {
    let label = |pair: Pair, mark: Mark| {
        let Some(alternatives) =
            checked.advice.as_ref().and_then(|advice| advice.alternatives.get(&pair))
        else {
            return if mark == Mark::Both {
                "neither stable nor commuting".into()
            } else {
                mark.meaning().to_owned()
            };
        };
        let best = alternatives.first().map(|best| {
            wording::restriction(&checked.spec, pair, &best.conjuncts(pair.0 == pair.1))
        });
        best.map_or("always".into(), |best| format!("unless {best}"))
    };
    matrix::marks(checked).into_iter().map(|(pair, mark)| (pair, label(pair, mark))).collect()
}

pub fn dot(checked: &Checked) -> String {
    let nodes = checked
        .spec
        .operations
        .iter_enumerated()
        .map(|(id, op)| format!("  op{id} [label={}];\n", dot_string(&op.name)));
    let edges = edges(checked)
        .into_iter()
        .map(|((a, b), label)| format!("  op{a} -- op{b} [label={}];\n", dot_string(&label)));
    format!(
        "graph conflicts {{\n  node [shape=box, style=rounded];\n{}}}\n",
        nodes.chain(edges).join("")
    )
}

pub fn mermaid(checked: &Checked) -> String {
    let nodes = checked
        .spec
        .operations
        .iter_enumerated()
        .map(|(id, op)| format!("  op{id}({})\n", mermaid_string(&op.name)));
    let edges = edges(checked)
        .into_iter()
        .map(|((a, b), label)| format!("  op{a} ---|{}| op{b}\n", mermaid_string(&label)));
    format!("flowchart LR\n{}", nodes.chain(edges).join(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(dot_string("a\"]; b\\N &lt;"), r#""a\"]; b\\N &amp;lt;""#);
        assert_eq!(mermaid_string("a\"|<b>`#"), r#""a#34;#124;#60;b#62;#96;#35;""#);
    }
}
