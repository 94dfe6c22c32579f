//! Lays out what has changed, and gives all else back as it was written.

use itertools::Itertools;

use super::version::Version;
use crate::language::syntax::format::format;
use crate::language::syntax::splice::removal;
use crate::language::syntax::tree::ClauseKind;

pub fn tidied<'a>(
    [original, spelt_out]: [&Version; 2],
    new: &Version<'a>,
    needs_no_lock: bool,
) -> Option<Version<'a>> {
    let laid_out = new.with_text(&format(new.text()).ok()?)?;
    let procedures = new.spec.operations.keys().map(|id| {
        let span = new.procedure(id).span;
        let before = spelt_out.syntax.operations.get(id.index());
        let source = if before.is_some_and(|it| spelt_out.at(it.span) == new.at(span)) {
            original
        } else {
            &laid_out
        };
        (span.range(), source.at(source.procedure(id).span).to_owned())
    });
    let examples = new
        .syntax
        .examples
        .iter()
        .zip(&laid_out.syntax.examples)
        .skip(original.syntax.examples.len());
    let examples =
        examples.map(|(raw, tidy)| (raw.span.range(), laid_out.at(tidy.span).to_owned()));
    let mut version = new.edited(&procedures.chain(examples).collect_vec())?;
    if needs_no_lock {
        let clauses = version.syntax.operations.iter().flat_map(|it| &it.clauses);
        let locks = clauses.filter(|it| matches!(it.kind, ClauseKind::Acquires(..)));
        version = version
            .edited(&locks.map(|it| removal(version.text(), it.span.range())).collect_vec())?;
    }
    match format(original.text()).is_ok_and(|it| it == original.text()) {
        true => version.with_text(&format(version.text()).ok()?),
        false => Some(version),
    }
}
