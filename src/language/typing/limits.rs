//! Refuses a spec that would be too large to check, without ever expanding it.

use rustc_hash::FxHashMap;
use typed_index_collections::{TiVec, ti_vec};

use super::recorder::Recorder;
use super::types::variables_of;
use crate::spec::{Expr, ExprKind, FunctionId, Local, Spec, Type};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

pub(super) const OPERATIONS: usize = 2_000;
/// The names and brackets in one type, once its synonyms are expanded.
pub(super) const TYPE_SIZE: usize = 1_000;
/// The constructors and fields of one datatype, unless it is an enum.
pub(super) const DATATYPE_SIZE: usize = 200;
/// The terms and the depth of one value, with earlier statements or `var`s written into it.
const SUBSTITUTED_TERMS: usize = 100_000;
const SUBSTITUTED_DEPTH: usize = 1_000;
/// The terms that inlining may add to one function, or to all clauses together.
const INLINED_TERMS: u64 = 1_000_000;
const INLINED_DEPTH: u64 = 2_000;

pub(super) fn too_many_operations(count: usize, span: Span) -> Diagnostic {
    let message = format!("this spec has {count} operations, and the limit is {OPERATIONS}");
    Diagnostic::error("too-many-operations", message)
        .at(span, "the first one past the limit")
        .help("split the spec into parts that share no state")
}

pub(super) fn type_too_large(span: Span) -> Diagnostic {
    let message = format!("a type here has more than {TYPE_SIZE} parts once it is written out");
    Diagnostic::error("type-too-large", message)
        .at(span, "too large")
        .help("replace an inner type by an opaque one, as in `type Part;`")
}

pub(super) fn datatype_too_large(span: Span) -> Diagnostic {
    let message = format!("this datatype has more than {DATATYPE_SIZE} constructors and fields");
    Diagnostic::error("type-too-large", message)
        .at(span, "too large")
        .help("keep only the fields that the invariant or an operation reads")
}

pub(super) fn substitution_fits(value: &Expr) -> bool {
    let mut unseen = vec![(value, 0)];
    for _ in 0..SUBSTITUTED_TERMS {
        match unseen.pop() {
            None => return true,
            Some((_, SUBSTITUTED_DEPTH)) => break,
            Some((next, depth)) => {
                unseen.extend(next.children().into_iter().map(|it| (it, depth + 1)))
            }
        }
    }
    false
}

pub(super) fn substitution_too_large(span: Span) -> Diagnostic {
    let message = "this is too large once the values that it builds on are written into it";
    Diagnostic::error("expansion-too-large", message)
        .at(span, "the limit is passed here")
        .help("assign a variable once, with its whole new value; `old(…)` reads it as it was")
}

/// Each doubles the number of orders.
pub(super) const MAX_RACES: usize = 4;

pub(super) fn too_many_races(span: Span) -> Diagnostic {
    let message = format!("an example may have `alongside` at most {MAX_RACES} times");
    Diagnostic::error("expansion-too-large", message)
        .at(span, "the limit is passed here")
        .help("split the example")
}

pub(super) fn too_many_instances(span: Span) -> Diagnostic {
    Diagnostic::error("too-many-instances", "cec cannot write this out for each type that it is used at")
        .at(span, "has too many instances, or is one of its own")
        .help("a polymorphic map may not hold its own type: give the inner set or record a type of its own; a datatype may hold neither a polymorphic map nor a quantified type")
}

pub(super) fn equals_too_large(span: Span) -> Diagnostic {
    let message = "with a copy of its `@equals` for each variable, the spec is too large";
    Diagnostic::error("expansion-too-large", message)
        .at(span, "the limit is passed here")
        .help("shorten the clause; `@this == @other` compares every entry")
}

pub(super) fn type_fits(ty: &Type) -> bool {
    fn spend(ty: &Type, left: usize) -> Option<usize> {
        ty.parts().try_fold(left.checked_sub(1)?, |left, part| spend(part, left))
    }
    spend(ty, TYPE_SIZE).is_some()
}

/// What an expression becomes once every call in it is inlined. The sums saturate.
#[derive(Clone, Debug, Default)]
struct Cost {
    written: u64,
    terms: u64,
    depth: u64,
    /// How many times over a type argument can be repeated within one type.
    type_copies: u64,
    params: Vec<Use>,
}

/// How often a part is copied, and how deep its deepest copy lies.
#[derive(Clone, Copy, Debug, Default)]
struct Use {
    copies: u64,
    depth: u64,
}

/// The cost of each function's body; `None` where a call stays a call.
#[derive(Clone, Debug, Default)]
pub(super) struct Costs {
    functions: TiVec<FunctionId, Option<Cost>>,
    exceeded: bool,
}

impl Costs {
    /// `order` has each function after those that it calls, but for cycles.
    pub fn of(spec: &Spec, order: &[FunctionId], recorder: &mut Recorder) -> Costs {
        let mut costs = Costs { functions: ti_vec![None; spec.functions.len()], exceeded: false };
        for &id in order {
            let function = &spec.functions[id];
            let (Some(body), None) = (function.body(), function.member) else { continue };
            let cost = costs.measure(body, &function.params);
            if let Some(excess) = cost.excess() {
                // Its callers would only repeat the complaint.
                if !std::mem::replace(&mut costs.exceeded, true) {
                    let subject = format!("`{}`", function.name);
                    recorder.report(too_large(&subject, &excess, function.span));
                }
            } else {
                costs.functions[id] = Some(cost);
            }
        }
        costs
    }

    /// Whether the functions, and these clauses together, are within the limits.
    pub fn admit<'a>(
        &self,
        clauses: impl IntoIterator<Item = &'a Expr>,
        recorder: &mut Recorder,
    ) -> bool {
        if self.exceeded {
            return false;
        }
        let mut total = Cost::default();
        for clause in clauses {
            self.add(clause, Use { copies: 1, depth: 1 }, &FxHashMap::default(), &mut total);
            if let Some(excess) = total.excess() {
                recorder.report(too_large("the spec", &excess, clause.span));
                return false;
            }
        }
        true
    }

    fn measure(&self, body: &Expr, params: &[Local]) -> Cost {
        let mut cost = Cost { params: vec![Use::default(); params.len()], ..Cost::default() };
        let places = params.iter().zip(0..).collect();
        self.add(body, Use { copies: 1, depth: 1 }, &places, &mut cost);
        cost
    }

    fn add(&self, expr: &Expr, at: Use, params: &FxHashMap<&Local, usize>, cost: &mut Cost) {
        cost.written += 1;
        cost.terms = cost.terms.saturating_add(at.copies);
        cost.depth = cost.depth.max(at.depth);
        if let ExprKind::Local(local) = &expr.kind
            && let Some(&place) = params.get(local)
        {
            let used = &mut cost.params[place];
            used.copies = used.copies.saturating_add(at.copies);
            used.depth = used.depth.max(at.depth);
        }
        if let ExprKind::Call { function, type_args, args } = &expr.kind
            && let Some(Some(callee)) = self.functions.get(*function)
        {
            cost.terms = cost.terms.saturating_add(at.copies.saturating_mul(callee.terms));
            cost.depth = cost.depth.max(at.depth + callee.depth);
            for arg in type_args {
                let copies = variables_of(arg).len() as u64 * callee.type_copies.max(1);
                cost.type_copies = cost.type_copies.max(copies);
            }
            for (arg, used) in args.iter().zip(&callee.params) {
                let copies = at.copies.saturating_mul(used.copies.max(1));
                self.add(arg, Use { copies, depth: at.depth + used.depth.max(1) }, params, cost);
            }
            return;
        }
        for child in expr.children() {
            self.add(child, Use { depth: at.depth + 1, ..at }, params, cost);
        }
    }
}

impl Cost {
    fn excess(&self) -> Option<String> {
        if self.terms.saturating_sub(self.written) > INLINED_TERMS {
            Some(format!("grows by more than {INLINED_TERMS} terms"))
        } else if self.depth > INLINED_DEPTH {
            Some(format!("is nested more than {INLINED_DEPTH} deep"))
        } else if self.type_copies > TYPE_SIZE as u64 {
            Some(format!("has a type of more than {TYPE_SIZE} parts"))
        } else {
            None
        }
    }
}

fn too_large(subject: &str, excess: &str, span: Span) -> Diagnostic {
    let message = format!("{subject} {excess} once its function calls are written out");
    Diagnostic::error("expansion-too-large", message).at(span, "the limit is passed here").help(
        "each call is replaced by the function's body; \
         drop the body of an inner function, and state what matters of it in an axiom",
    )
}
