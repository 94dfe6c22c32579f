//! The situations that an operation's author may not have thought of. What the spec says in so many
//! words, such as a bound or the normal case, is not among them.

mod arguments;
mod effects;
mod stages;
mod wording;

use crate::assist::variants::updates::{Column, Update, keys_of};
use crate::assist::variants::vocabulary::{Vocabulary, guards_of, is_param, mentions};
use crate::assist::variants::{Edit, Variants, weight};
use crate::spec::rewrite::inline;
use crate::spec::{Expr, Operation, Role, Spec};

/// How much it is worth to ask.
pub mod worth {
    /// What is seldom meant, such as a negative amount; and what somebody did write.
    pub const LIKELY: u32 = 16;
    /// A choice of design, about which the spec is silent.
    pub const DESIGN: u32 = 8;
    /// Asked only if there is little else to ask.
    pub const REMOTE: u32 = 2;
}

pub struct Doubt {
    /// The deciding fact, of the arguments and the state before the call.
    pub situation: Expr,
    /// Each makes the operation do something else there.
    pub edits: Vec<Edit>,
    pub worth: u32,
    /// One question on a topic is enough for an operation.
    pub topic: String,
}

/// The likeliest of each topic comes first.
pub fn doubts(variants: &Variants) -> Vec<Doubt> {
    let doubter =
        Doubter { variants, vocabulary: &variants.vocabulary, spec: variants.vocabulary.spec };
    let all = [
        doubter.about_signs(),
        doubter.about_same_keys(),
        doubter.about_callers(),
        Vec::from_iter(doubter.about_repeats()),
        doubter.about_flags(),
        doubter.about_stages(),
        doubter.about_leftovers(),
        doubter.about_overwriting(),
        doubter.about_undoing(),
        doubter.about_clamps(),
        doubter.about_wording(),
    ];
    all.into_iter().flatten().collect()
}

struct Doubter<'a> {
    variants: &'a Variants<'a>,
    vocabulary: &'a Vocabulary<'a>,
    spec: &'a Spec,
}

impl Doubter<'_> {
    /// That the call may be meant to be refused in `situation`.
    fn refusal(&self, situation: Expr, worth: u32, about: &Expr) -> Doubt {
        let guard = match &self.vocabulary.stage_tests(about)[..] {
            [one, other] | [other, one] if one.same_as(&situation) => other.clone(),
            _ => situation.opposite(),
        };
        let edits = vec![self.variants.requiring(&guard, weight::PRECONDITION)];
        Doubt { situation, edits, worth, topic: self.topic(about) }
    }

    fn topic(&self, about: &Expr) -> String {
        Column::of(self.spec, about).map_or_else(|| self.variants.show(about), |column| column.name)
    }

    /// The conjuncts of an operation's preconditions, with functions spelled out.
    fn checks_of(&self, operation: &Operation) -> Vec<Expr> {
        guards_of(operation).flat_map(|it| inline(self.spec, it, &|_| true).conjuncts()).collect()
    }

    /// Whether a precondition or an `if` looks at it.
    fn is_checked(&self, term: &Expr) -> bool {
        let branches = self.vocabulary.updates.iter().flat_map(|it| it.conditions.clone());
        let mut checks = self.checks_of(self.vocabulary.operation).into_iter().chain(branches);
        checks.any(|check| mentions(&check, term))
    }

    /// What an operation writes, field by field.
    fn writes_of(&self, operation: &Operation) -> Vec<Update> {
        Update::all_of(self.spec, operation)
            .iter()
            .flat_map(|it| it.with_fields(self.spec))
            .collect()
    }

    /// What the state holds about the arguments.
    fn records(&self) -> impl Iterator<Item = (&Expr, Column)> {
        let places =
            self.vocabulary.terms.iter().filter_map(|it| Some((it, Column::of(self.spec, it)?)));
        // An amount is no key, though it has the type of one.
        let is_key = |key: &Expr| {
            let mut targets =
                self.vocabulary.updates.iter().flat_map(|it| keys_of(self.spec, &it.target));
            is_param(key) && (!key.ty.is_number() || targets.any(|it| it.same_as(key)))
        };
        places.filter(move |(place, _)| keys_of(self.spec, place).into_iter().all(is_key))
    }

    /// Whether an operation seems to fill a new row.
    fn creates(&self, operation: &Operation) -> bool {
        let writes = self.writes_of(operation);
        let marks = |it: &Update| it.value.as_bool() == Some(true);
        operation.params.iter().any(|param| matches!(param.role, Role::Fresh))
            || writes.iter().any(marks)
                && writes.iter().any(|it| it.value.contains(&is_param) && it.step().is_none())
    }

    fn have_one_key(&self, one: &Expr, other: &Expr) -> bool {
        let [one, other] = [one, other].map(|place| keys_of(self.spec, place));
        one.len() == other.len() && one.iter().zip(other).all(|(a, b)| a.same_as(b))
    }
}
