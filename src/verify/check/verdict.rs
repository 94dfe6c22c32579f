//! The checks, and what they add up to.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;
use typed_index_collections::ti_vec;

use super::reuse::Basis;
use super::{Obligation, Pair, subjects};
use crate::prover::engine::{Doubt, Found, Reason, UndecidedAxiom};
use crate::spec::coordination::Waiver;
use crate::spec::{Expr, ExprKind, OperationId, Spec};

/// What a check is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The axioms and the invariant can hold together.
    Axioms,
    /// States that `@equals` calls equal behave alike.
    Equals,
    /// The states of `@start` exist and meet the invariant.
    Start,
    /// An operation keeps the invariant.
    Safety,
    /// An operation can run at all.
    Absurdity,
    /// An effect has at most one outcome.
    Completeness,
    /// An effect has at least one outcome.
    Totality,
    /// Two operations can be enabled in one state.
    Opposition,
    /// Each of two concurrent calls keeps the other's precondition.
    Stability,
    /// Two concurrent effects end in equal states in either order.
    Commutativity,
    /// An entry of `@examples` holds.
    Example,
}

/// How one check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It holds.
    Proved,
    /// It does not hold.
    Refuted,
    /// Neither could be shown.
    Unknown,
}

/// How a whole spec came out. Of several, the least decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Conclusion {
    /// The text has errors.
    Invalid,
    /// The spec is wrong even on one replica.
    Faulty,
    /// Some calls may not run concurrently.
    Conflicts,
    /// Some check could not be decided.
    Unknown,
    /// The only conflicts are those accepted on purpose.
    Waived,
    /// The invariant always holds, and replicas converge.
    Safe,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub kind: Kind,
    /// None, one, or a pair in the order of declaration.
    pub operations: Vec<OperationId>,
    /// For [`Kind::Example`], which one.
    pub example: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub subject: Subject,
    pub(super) decision: Decision,
    pub time: Duration,
    pub queries: u64,
}

#[derive(Clone, Debug)]
pub(super) enum Decision {
    Proved(Proof),
    Refuted(Box<Failure>),
    Unknown(Box<(Doubt, Obligation)>),
}

/// What a proof rests on, besides the [`Basis`] of its run.
#[derive(Clone, Debug)]
pub(super) struct Proof {
    /// For `equals`, the operations whose effects it covers, in order.
    effects: Vec<OperationId>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub obligation: Obligation,
    /// Some replayed counterexample; none if the obligation demanded a witness.
    pub found: Option<Found>,
}

/// The checks of one run, which may have left pairs out. Only a [`Verdict`] has a conclusion.
#[derive(Clone, Debug)]
pub struct Results {
    /// The whole spec's, then each operation's, each pair's and each example's. Those of pairs
    /// that the footprints settle are not among them.
    pub checks: Vec<Check>,
    pub(super) basis: Basis,
}

/// The results of all the checks that bear on whether a spec is safe.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub(super) results: Results,
    pub(super) is_thorough: bool,
}

impl Deref for Verdict {
    type Target = Results;
    fn deref(&self) -> &Results {
        &self.results
    }
}

macro_rules! display_in_lower_case {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}
display_in_lower_case!(Kind, Status, Conclusion);

impl Conclusion {
    /// What `cec check` exits with.
    pub fn exit_code(self) -> u8 {
        match self {
            Conclusion::Safe | Conclusion::Waived => 0,
            Conclusion::Faulty | Conclusion::Conflicts => 1,
            Conclusion::Invalid => 2,
            Conclusion::Unknown => 3,
        }
    }
}

impl Subject {
    pub fn new(kind: Kind, operations: &[OperationId]) -> Subject {
        Subject { kind, operations: operations.to_vec(), example: None }
    }

    /// Such as `stability withdraw withdraw`.
    pub fn title(&self, spec: &Spec) -> String {
        let names = self.operations.iter().map(|&id| spec.operations[id].name.clone());
        std::iter::once(self.kind.to_string())
            .chain(self.example.map(|index| (index + 1).to_string()))
            .chain(names)
            .join(" ")
    }

    /// The pair, if a refutation would be a conflict.
    pub fn conflict(&self) -> Option<Pair> {
        match (self.kind, &self.operations[..]) {
            (Kind::Stability | Kind::Commutativity, &[first, second]) => Some((first, second)),
            _ => None,
        }
    }

    /// The last of the waivers that accepts a failure of this check.
    pub fn waiver<'w>(&self, waivers: &'w [Waiver]) -> Option<&'w Waiver> {
        let pair = self.conflict()?;
        waivers.iter().rfind(|waiver| {
            let is_stability = self.kind == Kind::Stability;
            waiver.pair == pair
                && if is_stability { waiver.accepts_instability } else { waiver.accepts_divergence }
        })
    }
}

impl Proof {
    /// `complete` has the operations that were known to be complete.
    pub(super) fn new(subject: &Subject, complete: &[OperationId]) -> Proof {
        Proof { effects: if subject.kind == Kind::Equals { complete.to_vec() } else { Vec::new() } }
    }

    pub(super) fn covers(&self, operations: &[OperationId]) -> bool {
        operations.iter().all(|operation| self.effects.binary_search(operation).is_ok())
    }
}

impl Check {
    fn settled(subject: Subject) -> Check {
        let decision = Decision::Proved(Proof::new(&subject, &[]));
        Check { subject, decision, time: Duration::ZERO, queries: 0 }
    }

    pub fn status(&self) -> Status {
        match self.decision {
            Decision::Proved(_) => Status::Proved,
            Decision::Refuted(_) => Status::Refuted,
            Decision::Unknown(_) => Status::Unknown,
        }
    }

    pub(super) fn proof(&self) -> Option<&Proof> {
        if let Decision::Proved(proof) = &self.decision { Some(proof) } else { None }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Decision::Refuted(failure) = &self.decision { Some(failure) } else { None }
    }

    pub fn doubt(&self) -> Option<&Doubt> {
        if let Decision::Unknown(open) = &self.decision { Some(&open.0) } else { None }
    }

    /// The obligation that the doubt is about.
    pub fn open_obligation(&self) -> Option<&Obligation> {
        if let Decision::Unknown(open) = &self.decision { Some(&open.1) } else { None }
    }

    /// The axioms that models leave out, if it is unknown only whether those can hold.
    pub fn undecided_axioms(&self) -> &[UndecidedAxiom] {
        match self.doubt() {
            Some(Doubt { reason: Reason::Axioms(axioms) }) => axioms,
            _ => &[],
        }
    }

    /// Whether it makes the spec faulty.
    pub fn is_fault(&self) -> bool {
        self.status() == Status::Refuted && self.subject.operations.len() < 2
    }

    /// Whether it is unknown, and the spec cannot be called safe without it.
    pub fn leaves_verdict_open(&self, spec: &Spec) -> bool {
        let is_slip = self.doubt().is_some_and(|doubt| doubt.reason == Reason::Contradiction);
        self.status() == Status::Unknown
            && match self.subject.kind {
                Kind::Axioms if !self.undecided_axioms().is_empty() => {
                    self.undecided_axioms().iter().any(|axiom| axiom.endangers_proofs)
                }
                Kind::Axioms => {
                    is_slip || spec.axioms.iter().any(|axiom| is_over_maps(spec, axiom))
                }
                Kind::Absurdity | Kind::Opposition => is_slip,
                _ => true,
            }
    }
}

fn is_over_maps(spec: &Spec, expr: &Expr) -> bool {
    let (mut open, mut entered, mut found) =
        (vec![expr], ti_vec![false; spec.functions.len()], false);
    while let Some(next) = open.pop() {
        next.walk(&mut |part| match &part.kind {
            ExprKind::Bind { locals, .. } => {
                found |= locals.iter().any(|local| local.ty.as_map().is_some())
            }
            ExprKind::Call { function, .. }
                if !std::mem::replace(&mut entered[*function], true) =>
            {
                open.extend(spec.functions[*function].body());
            }
            _ => {}
        });
    }
    found
}

impl Results {
    /// The checks of one pair that are listed.
    pub fn of_pair(&self, pair: Pair) -> &[Check] {
        let place = |check: &Check| match (check.subject.kind, &check.subject.operations[..]) {
            (Kind::Example, _) => Ordering::Greater,
            (_, &[first, second]) => (first, second).cmp(&pair),
            _ => Ordering::Less,
        };
        let start = self.checks.partition_point(|check| place(check).is_lt());
        &self.checks[start..self.checks.partition_point(|check| place(check).is_le())]
    }

    pub fn get(&self, subject: &Subject) -> Option<&Check> {
        let among = match subject.operations[..] {
            [first, second] => self.of_pair((first, second)),
            _ => &self.checks,
        };
        among.iter().find(|check| check.subject == *subject)
    }

    fn pairs(&self, status: Status) -> Vec<Pair> {
        let checks = self.checks.iter().filter(|check| check.status() == status);
        checks.filter_map(|check| check.subject.conflict()).dedup().collect()
    }

    /// The pairs whose stability or commutativity is refuted, in order.
    pub fn conflicts(&self) -> Vec<Pair> {
        self.pairs(Status::Refuted)
    }

    /// The checks of a pair that are refuted or unknown, and could make a conflict.
    pub fn unproved(&self, pair: Pair) -> impl Iterator<Item = &Check> + Clone {
        let checks = self.of_pair(pair).iter();
        checks.filter(|it| it.status() != Status::Proved && it.subject.conflict().is_some())
    }

    /// Whether the waivers accept each check that makes this pair a conflict.
    pub fn is_waived(&self, pair: Pair, waivers: &[Waiver]) -> bool {
        let mut refuted = self.unproved(pair).filter(|check| check.status() == Status::Refuted);
        refuted.all(|check| check.subject.waiver(waivers).is_some())
    }

    /// The pairs that are neither proved nor in conflict, in order.
    pub fn undecided(&self) -> Vec<Pair> {
        let conflicts = self.conflicts();
        self.pairs(Status::Unknown)
            .into_iter()
            .filter(|pair| conflicts.binary_search(pair).is_err())
            .collect()
    }

    /// Whether Boogie proved something of which Z3 has a model.
    pub fn has_contradiction(&self) -> bool {
        self.checks
            .iter()
            .filter_map(|check| check.doubt())
            .any(|doubt| doubt.reason == Reason::Contradiction)
    }
}

impl Verdict {
    /// The checks in their order. If the run was thorough, those that the footprints settle are
    /// made on the fly: a large spec has millions.
    pub fn every_check(&self) -> impl Iterator<Item = Cow<'_, Check>> {
        let mut listed = self.checks.iter().peekable();
        subjects(&self.basis.spec).filter_map(move |subject| {
            let asked = listed.next_if(|check| check.subject == subject);
            let settled = || Cow::Owned(Check::settled(subject));
            asked.map(Cow::Borrowed).or_else(|| self.is_thorough.then(settled))
        })
    }

    /// What the checks add up to, if the conflicts that the waivers name are accepted.
    pub fn conclusion(&self, waivers: &[Waiver]) -> Conclusion {
        let (spec, conflicts) = (&self.basis.spec, self.conflicts());
        let is_given_up = |Check { subject, .. }: &Check| {
            subject.conflict().is_some_and(|pair| conflicts.binary_search(&pair).is_ok())
                && subject.waiver(waivers).is_some()
        };
        if self.has_contradiction() {
            Conclusion::Unknown
        } else if self.checks.iter().any(Check::is_fault) {
            Conclusion::Faulty
        } else if !conflicts.iter().all(|&pair| self.is_waived(pair, waivers)) {
            Conclusion::Conflicts
        } else if self
            .checks
            .iter()
            .any(|check| check.leaves_verdict_open(spec) && !is_given_up(check))
        {
            Conclusion::Unknown
        } else if conflicts.is_empty() {
            Conclusion::Safe
        } else {
            Conclusion::Waived
        }
    }
}
