//! What a database engineer would do, cheapest first: lock the rows that a check reads, add a
//! constraint, take an advisory lock, or raise the level.
//!
//! Each stage adds all that it has for the calls that still go wrong. Then whatever is not needed is
//! taken out again, the dearest first.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::lookups::Lookups;
use super::needs::{Need, Needs};
use super::trial::Trial;
use super::{Advice, Wishes, all_choices, assign, names, prune, synthesis};
use crate::prover::engine::{Effort, Engine};
use crate::prover::solver::Fault;
use crate::spec::coordination::lock::LockModel;
use crate::spec::coordination::{Coordination, Fix, Waiver};
use crate::spec::transaction::Test;
use crate::spec::{Isolation, OperationId, Precondition};
use crate::verify::check::{self, Footprints, Kind, Pair, Subject, Verdict};
use crate::verify::stores::database::{Model, Prover, constraint, groups, ordered};

#[derive(Clone)]
struct Plan {
    fixes: Vec<Fix>,
    locks: LockModel,
}

struct Planner<'a> {
    engine: &'a Engine<'a>,
    waivers: &'a [Waiver],
}

pub fn advise(
    engine: &Engine,
    verdict: &Verdict,
    given: &Coordination,
    wishes: &Wishes,
) -> Result<Advice, Fault> {
    let (spec, planner) = (&*engine.spec, Planner { engine, waivers: &given.waivers });
    let pairs = super::needs::unsettled(verdict, &given.waivers);
    let involved = pairs.iter().flat_map(|&(a, b)| [a, b]).sorted().dedup().collect_vec();
    let mut plan = Plan { fixes: Vec::new(), locks: given.locks.clone() };
    let wrong = planner.going_wrong(&plan, &involved);

    plan.fixes.extend(planner.row_locks(&involved, &wrong));
    let mut left = planner.going_wrong(&plan, &wrong);
    plan.fixes.extend(planner.constraints(&left));
    left = planner.going_wrong(&plan, &left);
    let keyless = planner.add_advisory_locks(&mut plan, &left, wishes);
    left = planner.going_wrong(&plan, &left);
    let below = |level| move |id: &OperationId| spec.level_of(*id) < Some(level);
    let raised = left.iter().copied().filter(below(Isolation::RepeatableRead));
    plan.fixes.extend(raised.map(|id| Fix::Level(id, Isolation::RepeatableRead)));
    left = planner.going_wrong(&plan, &left);
    let groups = groups(spec).into_iter().filter(|group| group.iter().any(|id| left.contains(id)));
    let serial = groups.flatten().filter(below(Isolation::Serializable)).collect_vec();
    plan.fixes.retain(|fix| !matches!(fix, Fix::Level(id, _) if serial.contains(id)));
    planner.trim(&mut plan, &wrong, &serial);
    names::arrange(spec, &given.locks, &mut plan.locks);

    let options = check::Options { earlier: Some(verdict), ..Default::default() };
    let proof = check::run(&planner.under(&plan), &options)?;
    Ok(Advice {
        restrictions: plan.locks.restrictions(),
        keyless,
        fixes: plan.fixes.into_iter().sorted().collect(),
        ..Advice::bare(plan.locks, proof)
    })
}

impl<'a> Planner<'a> {
    fn under(&self, plan: &Plan) -> Engine<'a> {
        let coordination = Coordination { locks: plan.locks.clone(), ..Coordination::default() };
        self.engine.for_spec(coordination.applied_to(&self.engine.spec.with_fixes(&plan.fixes)))
    }

    fn rivals(&self, prover: &Prover) -> Vec<OperationId> {
        let is_open = |&other: &OperationId| {
            let (first, second) = ordered(prover.operation, other);
            Subject::new(Kind::Stability, &[first, second]).waiver(self.waivers).is_none()
        };
        prover.writers().into_iter().filter(is_open).collect()
    }

    /// Runs `work` for each of the operations that needs a proof under the plan.
    fn with_provers<T: Send>(
        &self,
        plan: &Plan,
        ids: &[OperationId],
        work: impl Fn(&Prover) -> T + Sync,
    ) -> Vec<T> {
        let engine = &self.under(plan);
        let Ok(model) = &Model::of(&engine.spec) else { return Vec::new() };
        let ids = ids.iter().copied().filter(|&id| !model.is_serial[id]).collect_vec();
        engine.map(&ids, |&operation| {
            work(&Prover { engine, model, effort: Effort::Moderate, operation })
        })
    }

    fn going_wrong(&self, plan: &Plan, ids: &[OperationId]) -> Vec<OperationId> {
        let wrong = self.with_provers(plan, ids, |it| {
            (!it.holds_among(&self.rivals(it))).then_some(it.operation)
        });
        wrong.into_iter().flatten().collect()
    }

    /// The other call of a pair may have to lock a row too, as both lock a parent. For a call that
    /// only reads, a snapshot costs nothing.
    fn row_locks(&self, involved: &[OperationId], wrong: &[OperationId]) -> Vec<Fix> {
        let spec = &*self.engine.spec;
        let fixes = involved.iter().flat_map(|&id| {
            let can_lock = move |clause: &Precondition| {
                let locked = Test::of(spec, id, Precondition { is_locked: true, ..clause.clone() });
                !clause.is_locked
                    && !clause.is_origin
                    && locked.is_ok_and(|it| !it.locked.is_empty())
            };
            match &spec.operations[id] {
                it if !it.modifies.is_empty() => it
                    .preconditions
                    .iter()
                    .positions(can_lock)
                    .map(|at| Fix::Locked(id, at))
                    .collect(),
                _ => Vec::from_iter(
                    wrong.contains(&id).then_some(Fix::Level(id, Isolation::RepeatableRead)),
                ),
            }
        });
        fixes.collect()
    }

    fn constraints(&self, wrong: &[OperationId]) -> Vec<Fix> {
        let spec = &*self.engine.spec;
        let written: BTreeSet<_> =
            wrong.iter().flat_map(|&id| spec.operations[id].modifies.iter().copied()).collect();
        let useful = spec.invariant_clauses.iter().positions(|clause| {
            let is_touched =
                clause.conjuncts.iter().any(|it| !it.variables().is_disjoint(&written));
            !clause.is_enforced && is_touched && constraint::of(spec, clause).is_some()
        });
        useful.map(Fix::Enforced).collect()
    }

    /// Gives the pairs that no key tells apart. Under a snapshot, such a lock comes too late.
    fn add_advisory_locks(
        &self,
        plan: &mut Plan,
        wrong: &[OperationId],
        wishes: &Wishes,
    ) -> Vec<Pair> {
        let engine = &self.under(plan);
        let mut wrong = wrong.to_vec();
        wrong.retain(|&id| engine.spec.level_of(id) == Some(Isolation::ReadCommitted));
        let pairs = self.with_provers(plan, &wrong, |prover| {
            let breakers =
                self.rivals(prover).into_iter().filter(|&other| !prover.holds_among(&[other]));
            breakers.map(|other| ordered(prover.operation, other)).collect_vec()
        });
        let (footprints, lookups) = (Footprints::of(&engine.spec), Lookups::new(engine));
        let needs =
            engine.map(&pairs.into_iter().flatten().sorted().dedup().collect_vec(), |&pair| {
                let mut trial = Trial::new(engine, &footprints, pair, &[Kind::Stability]);
                let alternatives =
                    synthesis::alternatives(engine, &mut trial, Default::default(), &|id, key| {
                        lookups.is_fixed(id, key)
                    });
                (pair, Need { trial, alternatives })
            });
        let mut needs: Needs = needs.into_iter().collect();
        let choices = all_choices(engine, &lookups, &plan.locks, &mut needs, wishes.grain);
        assign(&engine.spec, &choices, wishes, &mut plan.locks);
        prune::prune(engine, &mut plan.locks, &mut needs, &BTreeSet::new());
        needs.into_iter().filter(|(_, need)| need.is_serialised()).map(|(pair, _)| pair).collect()
    }

    /// Makes the `serial` operations serializable, and drops all else that the plan can do without.
    fn trim(&self, plan: &mut Plan, wrong: &[OperationId], serial: &[OperationId]) {
        let (spec, footprints) = (&*self.engine.spec, Footprints::of(&self.engine.spec));
        let optional = plan.fixes.iter().copied().sorted().rev().collect_vec();
        plan.fixes.extend(serial.iter().map(|&id| Fix::Level(id, Isolation::Serializable)));
        // The operation that the change is to comes first, since it is the likeliest to go wrong.
        let holds = |plan: &Plan, own: &[OperationId], affects: &dyn Fn(OperationId) -> bool| {
            let others =
                wrong.iter().copied().filter(|id| !own.contains(id) && affects(*id)).collect_vec();
            self.going_wrong(plan, own).is_empty() && self.going_wrong(plan, &others).is_empty()
        };
        let (levels, cheaper): (Vec<Fix>, Vec<Fix>) =
            optional.into_iter().partition(|it| matches!(it, Fix::Level(..)));
        let try_without = |plan: &mut Plan, fix: Fix| {
            let mut fewer = plan.clone();
            fewer.fixes.retain(|other| *other != fix);
            let is_needless = match fix {
                Fix::Level(id, _) => holds(&fewer, &[id], &|_| false),
                Fix::Locked(id, _) => {
                    holds(&fewer, &[id], &|other| footprints.interfere(id, other))
                }
                Fix::Enforced(at) => holds(&fewer, &[], &|id| {
                    let mut read =
                        spec.invariant_clauses[at].conjuncts.iter().flat_map(|it| it.variables());
                    read.any(|it| spec.operations[id].modifies.contains(&it))
                }),
            };
            if is_needless {
                *plan = fewer;
            }
        };
        levels.into_iter().for_each(|fix| try_without(plan, fix));
        for at in (0..plan.locks.holds.len()).rev() {
            let (hold, fewer) =
                (&plan.locks.holds[at], Plan { locks: plan.locks.with(at, None), ..plan.clone() });
            let pairs = plan.locks.pairs_of(hold);
            if hold.is_proposed()
                && holds(&fewer, &[hold.operation], &|id| {
                    pairs.contains(&ordered(id, hold.operation))
                })
            {
                *plan = fewer;
            }
        }
        cheaper.into_iter().for_each(|fix| try_without(plan, fix));
    }
}
