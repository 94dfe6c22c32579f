//! From the typed spec to terms, and from a solution back to values.
//!
//! Each expression is lowered once, to a template whose variables and parameters are placeholders.
//! A query then places templates in its states and calls.

mod background;
mod data;
mod expr;
mod outcome;
mod problem;
mod readout;
mod recursion;
mod relation;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use background::GroupId;
pub use outcome::HasOutcome;
pub use problem::Problem;
pub use readout::Readout;
pub use relation::RelationId;

use crate::prover::logic::{Store, Symbol, Term};
use crate::spec::{Expr, FunctionId, Local, Reduction, Spec, Type, Universe, World};

/// The work on an entry grows with the cube of the number of its keys.
const MAX_KEYS: usize = 64;

/// Why an expression has no term.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error("`{0}` is indexed at a type that is built from a quantified type")]
    Instance(Type),
    #[error("`{0}` is not bound")]
    Unbound(String),
    #[error("a sum ranges over the infinite type `{0}`")]
    InfiniteSum(Type),
    #[error("a map has {0} keys, its nested maps included, and at most {MAX_KEYS} are supported")]
    TooManyKeys(usize),
}

pub type Lowered<T> = Result<T, Unsupported>;

pub struct Lowerer {
    pub store: Store,
    spec: Arc<Spec>,
    /// Whether to turn effects into definitions and to leave out irrelevant assumptions.
    shortcuts: bool,
    /// If given, it fills in the constants, the open functions and the sizes of types.
    pub world: Option<World>,
    /// Where the spec's axioms come from, if they are not all.
    pub reduction: Option<Arc<Reduction>>,
    templates: FxHashMap<Expr, Term>,
    calls: FxHashMap<(FunctionId, Vec<Type>, Vec<Term>), Term>,
    /// The recursive functions met so far, each with the sum that it equals, if any.
    recursive: FxHashMap<Symbol, Option<Term>>,
    relations: FxHashMap<RelationId, Arc<relation::Relation>>,
    forced: FxHashMap<Term, Arc<[(Symbol, Term)]>>,
    groups: FxHashMap<background::GroupId, Arc<background::Group>>,
    /// The terms that have told a constructor so far.
    flags: FxHashSet<Term>,
    /// The free variables of the query at hand.
    query_locals: Vec<Local>,
}

impl Lowerer {
    pub fn new(
        spec: Arc<Spec>,
        universe: Arc<Universe>,
        shortcuts: bool,
        world: Option<World>,
    ) -> Lowerer {
        let (templates, calls, recursive, relations, forced, groups, query_locals) =
            Default::default();
        Lowerer {
            store: Store::new(universe),
            spec,
            shortcuts,
            world,
            reduction: None,
            templates,
            calls,
            recursive,
            relations,
            forced,
            groups,
            flags: FxHashSet::default(),
            query_locals,
        }
    }
}
