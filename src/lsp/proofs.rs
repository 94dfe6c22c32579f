//! The proofs that outlive an edit.
//!
//! A check of one or two operations depends on their text, on the text outside `@operations`, on
//! the libraries, and on the [`Universe`], which any operation can widen. While those stand, so
//! does its proof. Nothing else is kept: a refutation holds positions in the old text, and
//! `unknown` may be bad luck.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::document::OWN;
use crate::language::load::Loaded;
use crate::language::syntax::tree::Section;
use crate::language::typing::DeclarationKind;
use crate::spec::{OperationId, Spec, Universe};
use crate::text::source::FileId;
use crate::verify::check::{Check, Kind, Status, Subject, Verdict};

/// What the checks of a spec depend on.
#[derive(Default)]
pub struct Basis {
    /// The other sections, and the libraries.
    setting: Vec<String>,
    universe: Universe,
    operations: Vec<String>,
}

#[derive(Default)]
pub struct Proofs {
    basis: Basis,
    proved: BTreeSet<Subject>,
}

impl Basis {
    pub fn of(loaded: &Loaded, spec: &Spec) -> Basis {
        let Loaded { sources, syntax, index, .. } = loaded;
        let text = &sources.file(OWN).text;
        let starts = syntax.sections.iter().map(|(_, heading)| heading.start as usize);
        let sections = (syntax.sections.iter().zip(starts.skip(1).chain([text.len()])))
            .filter(|((section, _), _)| *section != Section::Operations)
            .map(|((_, heading), end)| text[heading.start as usize..end].to_owned());
        let whole = |file: FileId| sources.file(file).text.clone();
        let libraries = (index.declarations.iter())
            .filter(|declaration| declaration.kind == DeclarationKind::Library)
            .map(|library| whole(library.span.file));
        Basis {
            setting: sections.chain(libraries).collect(),
            universe: Universe::of(spec),
            operations: syntax.operations.iter().map(|it| sources.text(it.span).into()).collect(),
        }
    }
}

impl Proofs {
    pub fn new(basis: Basis, verdict: &Verdict) -> Proofs {
        // `equals` ranges over all operations, and an example calls more than its subject names.
        let is_kept = |check: &&Check| {
            check.status == Status::Proved
                && !matches!(check.subject.kind, Kind::Equals | Kind::Example)
        };
        let proved = verdict.checks.iter().filter(is_kept).map(|check| check.subject.clone());
        Proofs { basis, proved: proved.collect() }
    }

    /// Gives the checks that are proved already of the spec with the basis `now`.
    pub fn known(&self, now: &Basis) -> impl Fn(&Subject) -> Option<Check> + Sync + use<'_> {
        let still_stands = self.basis.setting == now.setting && self.basis.universe == now.universe;
        let ids: BTreeMap<&String, OperationId> = self.basis.operations.iter().zip(0..).collect();
        let earlier_ids: Vec<_> =
            now.operations.iter().map(|text| ids.get(text).copied()).collect();
        move |subject| {
            let operations = subject.operations.iter().map(|&id| earlier_ids[id]);
            let earlier = Subject { operations: operations.collect::<Option<_>>()?, ..*subject };
            (still_stands && self.proved.contains(&earlier)).then(|| Check {
                subject: subject.clone(),
                status: Status::Proved,
                failure: None,
                doubt: None,
                time: Duration::ZERO,
                queries: 0,
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::load::{self, Libraries};
    use crate::prover::engine::{Engine, Prover};
    use crate::verify::check::{self, Options};

    const TAGS: &str = "@variables var n: int; var tags: <a>[a]bool;
        @equals <a>[a]bool @as @this == @other;
        @invariant n >= 0;
        @operations
        procedure up() modifies n; ensures n == old(n) + 1;
        procedure down() modifies n; requires n > 0; ensures n == old(n) - 1;";

    /// The titles of the checks of `edited` that a run on `TAGS` has settled.
    fn reused(edited: &str) -> Vec<String> {
        let [(before, basis), (after, now)] = [TAGS, edited].map(|text| {
            let loaded = load::load_text("spec", text, &Libraries::default());
            let spec = loaded.spec.clone().unwrap();
            let basis = Basis::of(&loaded, &spec);
            (spec, basis)
        });
        let prover = Prover::for_tests();
        let verdict = check::run(&Engine::new(&prover, before), &Options::default()).unwrap();
        let proofs = Proofs::new(basis, &verdict);
        let known = proofs.known(&now);
        let settled = check::subjects(&after).filter(|subject| known(subject).is_some());
        settled.map(|subject| subject.title(&after)).collect()
    }

    #[test]
    fn an_edit_keeps_the_proofs_of_the_other_operations() {
        let expected = [
            "axioms",
            "safety up",
            "absurdity up",
            "completeness up",
            "totality up",
            "stability up up",
            "commutativity up up",
        ];
        assert_eq!(reused(&TAGS.replace("n > 0", "n > 1")), expected);
    }

    #[test]
    fn proofs_follow_an_operation_that_moves_and_failures_are_asked_again() {
        let titles = reused(&TAGS.replace("@operations", "@operations procedure idle()"));
        let has = |title: &str| titles.iter().any(|found| found == title);
        assert!(has("stability up down") && has("commutativity down down"), "{titles:?}");
        assert!(!has("stability down down") && !has("equals") && !has("safety idle"), "{titles:?}");
    }

    #[test]
    fn no_proof_outlives_a_change_of_the_setting_or_the_universe() {
        assert_eq!(reused(&TAGS.replace("n >= 0", "n >= 1")), [""; 0]);
        assert_eq!(reused(&TAGS.replace("n > 0", "n > 0 && tags[1.5]")), [""; 0]);
    }
}
