//! The right answers about generated specs. Nothing here uses the evaluator, the lowering, the
//! obligations or `spec::Universe`.

mod all_types;
mod history;
mod interpreter;
mod restricted;
mod space;
mod tests;
mod truth;

pub use all_types::{AllTypes, Judgement};
pub use history::{Harm, harmful_history};
pub use restricted::{removes_conflict, under_restrictions};
pub use space::Space;
pub use truth::{Disequality, Flaw, NEED_A_WITNESS, Pair, Truth};
