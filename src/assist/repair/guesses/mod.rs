//! Every edit that may mend one operation, each with a weight. The prover judges them.

mod demands;
mod evidence;
mod guards;
mod updates;

use crate::assist::variants::{Edit, Variants};
use crate::spec::Expr;

pub use demands::demands;

/// `broken` holds the conjuncts, claims and expectations that the operation is seen to break.
pub fn edits(variants: &Variants, broken: &[Expr], demands: &[Expr]) -> Vec<Edit> {
    let mutations = variants.mutations();
    let renamings = variants.renamings(&mutations);
    [
        variants.omissions(),
        variants.reorderings(),
        guards::missing(variants, demands),
        updates::missing(variants, broken, demands),
        mutations,
        renamings,
    ]
    .concat()
}
