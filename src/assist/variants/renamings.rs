//! The edits that change a name in several places at once, as when a line was copied.

use std::ops::Range;

use itertools::Itertools;

use super::edit::{Edit, Splice, weight};
use super::operation::Variants;
use crate::language::syntax::tree::ClauseKind;

impl Variants<'_> {
    /// Joins those of `mutations` that make the same change of name, or opposite ones: in one
    /// clause or statement, in the effect, and in the whole operation.
    pub fn renamings(&self, mutations: &[Edit]) -> Vec<Edit> {
        let (text, procedure) = (self.source.text(), self.procedure);
        let renames =
            mutations.iter().filter(|it| it.weight <= weight::TARGET && it.weight >= weight::NAME);
        let splices = renames.filter_map(|it| it.splices.iter().exactly_one().ok());
        let is_name = |word: &str| word.starts_with(char::is_alphabetic);
        let splices = splices.filter(|(range, new)| is_name(&text[range.clone()]) && is_name(new));
        let splices = splices.collect_vec();

        let statements = procedure.body.iter().flatten().map(|it| it.span.range());
        let clauses = procedure.clauses.iter().map(|it| it.span.range());
        let parts = clauses.chain(statements.clone());
        let ensures =
            procedure.clauses.iter().filter(|it| matches!(it.kind, ClauseKind::Ensures(_)));
        let effect = statements.chain(ensures.map(|it| it.span.range())).next();
        let whole = procedure.span.range();
        let mut scopes =
            parts.map(|it| (format!("in `{}`", self.quote(it.clone())), it)).collect_vec();
        scopes.extend(effect.map(|first| ("in the effect".into(), first.start..whole.end)));
        scopes.push(("throughout".into(), whole));
        scopes.iter().flat_map(|(name, range)| self.renamings_in(name, range, &splices)).collect()
    }

    fn renamings_in(&self, scope: &str, range: &Range<usize>, splices: &[&Splice]) -> Vec<Edit> {
        let text = self.source.text();
        let inside = splices.iter().filter(|(at, _)| range.contains(&at.start));
        let groups = inside.map(|&it| ((&text[it.0.clone()], &*it.1), it.clone())).into_group_map();
        let mut edits = Vec::new();
        for (&(old, new), group) in groups.iter().sorted_by_key(|(names, _)| **names) {
            if group.len() > 1 {
                let summary = format!("change `{old}` to `{new}` {scope}");
                let splices = [group.clone(), self.relisting(old, new, range)].concat();
                edits.push(Edit::new(weight::TARGET, summary, splices));
            }
            if let Some(back) = groups.get(&(new, old)).filter(|_| old < new) {
                let summary = format!("swap `{old}` and `{new}` {scope}");
                edits.push(Edit::new(weight::TARGET, summary, [&group[..], back].concat()));
            }
        }
        edits
    }

    /// What becomes of `modifies` if the variable `new` replaces `old` in `range`.
    fn relisting(&self, old: &str, new: &str, range: &Range<usize>) -> Vec<Splice> {
        let lists = self.procedure.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Modifies(names) => Some(names),
            _ => None,
        });
        let listed = lists.flatten().collect_vec();
        let writes =
            self.vocabulary.updates.iter().any(|it| range.contains(&it.target.span.range().start))
                || self.operation.ensures.iter().any(|it| range.contains(&it.span.range().start));
        if !writes || listed.iter().any(|name| name.text == new) {
            return Vec::new();
        }
        listed.iter().filter(|it| it.text == old).map(|it| (it.span.range(), new.into())).collect()
    }
}
