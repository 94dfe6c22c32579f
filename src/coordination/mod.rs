//! The coordination that a team states: restrictions, waivers and locks, and their files.

mod json;
pub mod lock;
pub mod lock_file;
pub mod restriction;
pub mod restriction_file;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::diagnostic::Diagnostic;
use crate::load::Loaded;
use crate::source::{self, Sources, Span};
use crate::spec::{Expr, OperationId, Spec};
use lock::LockModel;
pub use restriction::Restrictions;

type Pair = (OperationId, OperationId);

/// Where to find them.
#[derive(Clone, Debug, Default)]
pub struct Files {
    pub restrictions: Option<PathBuf>,
    pub locks: Option<PathBuf>,
}

/// One entry of a restrictions file.
#[derive(Clone, Debug)]
pub struct Stated {
    pub pair: Pair,
    pub conjuncts: Vec<Expr>,
    pub span: Span,
}

/// A conflict that is accepted on purpose.
#[derive(Clone, Debug)]
pub struct Waiver {
    pub reason: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Coordination {
    pub stated: Vec<Stated>,
    pub waivers: BTreeMap<Pair, Waiver>,
    pub locks: LockModel,
}

impl Coordination {
    /// Reads the files, adding their texts and their diagnostics to `loaded`. After an error
    /// `loaded` has no spec.
    pub fn read(loaded: &mut Loaded, files: &Files) -> Coordination {
        let mut coordination = Coordination::default();
        let Some(mut spec) = loaded.spec.take() else { return coordination };
        let mut errors = Vec::new();
        let mut open = |path: &Option<PathBuf>, sources: &mut Sources| {
            let path = path.as_ref()?;
            let text = source::read(path).map_err(|error| errors.push(error)).ok()?;
            Some(sources.add(path.display().to_string(), text))
        };
        let (restrictions, locks) =
            (open(&files.restrictions, &mut spec.sources), open(&files.locks, &mut spec.sources));
        let mut reader = json::Reader { spec: &spec, scope: &loaded.scope, diagnostics: errors };
        if let Some(file) = restrictions {
            restriction_file::read(&mut reader, file, &mut coordination);
        }
        if let Some(file) = locks {
            coordination.locks = lock_file::read(&mut reader, file);
        }
        // A tidied quote is one byte of the three that the file has.
        for label in reader.diagnostics.iter_mut().flat_map(|it| &mut it.labels) {
            label.span = spec.sources.to_whole_characters(label.span);
        }
        loaded.diagnostics.append(&mut reader.diagnostics);
        loaded.sources = spec.sources.clone();
        loaded.spec = (!loaded.diagnostics.iter().any(Diagnostic::is_error)).then_some(spec);
        coordination
    }

    /// All that it says of concurrent calls.
    pub fn restrictions(&self) -> Restrictions {
        let mut all = self.locks.restrictions();
        self.stated.iter().for_each(|stated| {
            all.entry(stated.pair).or_default().extend(stated.conjuncts.iter().cloned())
        });
        all
    }

    /// The spec under this coordination.
    pub fn applied_to(&self, spec: &Spec) -> Spec {
        // A key without a parameter makes the restriction `epoch != epoch`, which is stable even
        // where the key is not.
        let mut keyed = spec.clone();
        for hold in self.locks.holds.iter().filter(|hold| !self.locks.pairs_of(hold).is_empty()) {
            for key in hold.key.exprs() {
                restriction::require_stable(&mut keyed, hold.operation, key);
            }
        }
        restriction::apply(&keyed, &self.restrictions())
    }
}
