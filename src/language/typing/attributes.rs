//! Sees to it that no attribute which could matter is ignored in silence.

use super::nearest;
use crate::language::syntax::tree::{Attribute, AttributeSite, Name};
use crate::text::diagnostic::Diagnostic;

/// They steer Boogie's search or word its messages, and leave the meaning alone.
const HINTS: &str = "inline define never_pattern nopats weight qid skolemid pool subsumption \
    msg errorMessage successMessage id checksum priority timeLimit rlimit resource_limit \
    random_seed vcs_max_cost vcs_max_splits vcs_max_keep_going_splits vcs_split_on_every_assert";

/// The attributes of `cec`, each with its site and the words for that.
const OWN: [(&str, AttributeSite, &str); 6] = [
    ("fresh", AttributeSite::Parameter, "before a parameter"),
    ("replica", AttributeSite::Parameter, "before a parameter"),
    ("origin", AttributeSite::Requires, "after `requires` or `let`"),
    ("locked", AttributeSite::Requires, "after `requires` or `let`"),
    ("ascending", AttributeSite::Acquires, "after `acquires`"),
    ("enforced", AttributeSite::Invariant, "before a clause of the invariant"),
];

pub(super) fn find<'a>(attributes: &'a [Attribute], text: &str) -> Option<&'a Name> {
    attributes.iter().map(|attribute| &attribute.name).find(|name| name.text == text)
}

/// What is to be said of an attribute, unless it is understood where it stands or is only a hint.
pub(super) fn objection(name: &Name, site: AttributeSite) -> Option<Diagnostic> {
    let Name { text, span } = name;
    let unsupported = |help: &str| {
        let message = format!("`{{:{text}}}` changes the meaning in Boogie, and is not supported");
        Diagnostic::error("unsupported-attribute", message).at(*span, "not supported").help(help)
    };
    Some(match (text.as_str(), site) {
        _ if OWN.iter().any(|&(own, home, _)| own == text && home == site) => return None,
        ("builtin" | "bvbuiltin", AttributeSite::Function) => return None,
        _ if HINTS.split_whitespace().any(|hint| hint == text) => return None,
        ("fresh" | "replica", AttributeSite::Binding) => {
            let message = format!("`{{:{text}}}` is for an operation's parameter");
            Diagnostic::error("misplaced-attribute", message)
                .at(*span, "not on a parameter")
                .help("it says how the arguments of two concurrent calls differ")
        }
        ("datatype" | "constructor" | "selector" | "membership", _) => unsupported(
            "declare it as Boogie 3 does: `datatype Shape { Dot, Circle(radius: int) }`",
        ),
        ("builtin" | "bvbuiltin", _) => unsupported("only a function can be built in, as a sum"),
        ("ignore", _) => unsupported("remove the declaration, or put it in a comment"),
        ("linear" | "linear_in" | "linear_out", _) => {
            unsupported("`{:fresh}` and `{:replica}` say that concurrent calls' arguments differ")
        }
        _ => ignored(name, site),
    })
}

fn ignored(Name { text, span }: &Name, site: AttributeSite) -> Diagnostic {
    let place = match site {
        AttributeSite::Parameter => "on a parameter",
        AttributeSite::Requires => "on `requires` or `let`",
        _ => "here",
    };
    let message = format!("`{{:{text}}}` means nothing {place}");
    let warning = Diagnostic::warning("unknown-attribute", message).at(*span, "ignored");
    let meant = nearest(text, OWN.map(|(own, ..)| own));
    match OWN.into_iter().find(|(own, ..)| Some(*own) == meant) {
        None => warning.help("if it has a meaning in Boogie, state that in the spec itself"),
        Some((meant, home, _)) if home == site => warning
            .help(format!("did you mean `{{:{meant}}}`?"))
            .fix(format!("Change to `{meant}`"), *span, meant),
        Some((meant, _, place)) => warning.help(format!("`{{:{meant}}}` goes {place}")),
    }
}
