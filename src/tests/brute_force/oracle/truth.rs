//! Every check, restriction and dependency of a finite spec, by trying all the cases.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};

use super::interpreter::Value;
use super::space::{Call, Point, Space};
use crate::spec::{OperationId, Parameter, Role, Spec, VariableId};

pub type Pair = (OperationId, OperationId);

/// A check's kind and its operations.
pub type Subject = (&'static str, Vec<OperationId>);

/// `@i != @j`, counted from 1 over the declared parameters of both calls.
pub type Disequality = (usize, usize);

/// A mistake that the oracle makes on purpose, to show that the comparison would notice.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    OneWayStability,
    NoFrame,
}

/// The checks that are proved by an example. An example refutes the others.
pub const NEED_A_WITNESS: [&str; 3] = ["axioms", "absurdity", "opposition"];

#[derive(Default)]
pub struct Truth {
    /// Whether each check has an example, in any world.
    examples: BTreeMap<Subject, bool>,
    /// The arguments with which two calls can be concurrent, and whether they can then conflict.
    concurrent: BTreeMap<Pair, BTreeMap<[Vec<Value>; 2], bool>>,
    /// The first depends on the second.
    pub dependencies: BTreeSet<Pair>,
}

impl Truth {
    pub fn of(spec: &Spec, flaw: Option<Flaw>) -> Truth {
        let mut spaces = Space::all(spec);
        spaces.iter_mut().for_each(|space| space.drops_frame = flaw == Some(Flaw::NoFrame));
        let mut truth = Truth::default();
        let operations = spec.operations.keys();

        truth.note("axioms", &[], spaces.iter().any(|space| !space.valid.is_empty()));
        for operation in operations.clone() {
            truth.operation(&spaces, operation);
        }
        let complete =
            operations.clone().filter(|&op| !truth.examples[&("completeness", vec![op])]);
        let complete = complete.collect_vec();
        truth.note("equals", &[], spaces.iter().any(|space| !equality_is_sound(space, &complete)));
        for (first, second) in iproduct!(operations.clone(), operations) {
            if first <= second {
                truth.pair(&spaces, (first, second), flaw);
            }
            if spaces.iter().any(|space| enables(space, second, first)) {
                truth.dependencies.insert((first, second));
            }
        }
        truth
    }

    /// Whether each check is proved.
    pub fn verdicts(&self) -> BTreeMap<Subject, bool> {
        let proved = |kind, example: bool| example == NEED_A_WITNESS.contains(&kind);
        self.examples
            .iter()
            .map(|(subject, &example)| (subject.clone(), proved(subject.0, example)))
            .collect()
    }

    fn note(&mut self, kind: &'static str, operations: &[OperationId], example: bool) {
        *self.examples.entry((kind, operations.to_vec())).or_default() |= example;
    }

    fn operation(&mut self, spaces: &[Space], operation: OperationId) {
        let (mut unsafe_, mut runs, mut ambiguous, mut stuck) = (false, false, false, false);
        for space in spaces {
            let modified = &space.spec.operations[operation].modifies;
            for (call, state) in space.enabled(operation) {
                let outcomes = space.outcomes(call, state);
                unsafe_ |= outcomes.iter().any(|&after| !space.is_valid(after));
                runs |= !outcomes.is_empty();
                ambiguous |= !all_equal(space, &outcomes, &outcomes, modified);
                stuck |= outcomes.is_empty();
            }
        }
        self.note("safety", &[operation], unsafe_);
        self.note("absurdity", &[operation], runs);
        self.note("completeness", &[operation], ambiguous);
        self.note("totality", &[operation], stuck);
    }

    fn pair(&mut self, spaces: &[Space], pair: Pair, flaw: Option<Flaw>) {
        let (mut unstable, mut diverges) = (false, false);
        let mut concurrent = BTreeMap::new();
        for space in spaces {
            for race in races(space, pair) {
                let disabled =
                    race.disables[0] || race.disables[1] && flaw != Some(Flaw::OneWayStability);
                let arguments = race.calls.map(|call| space.arguments(call).to_vec());
                *concurrent.entry(arguments).or_default() |= disabled || race.diverges;
                unstable |= disabled;
                diverges |= race.diverges;
            }
        }
        self.note("opposition", &[pair.0, pair.1], !concurrent.is_empty());
        self.note("stability", &[pair.0, pair.1], unstable);
        self.note("commutativity", &[pair.0, pair.1], diverges);
        self.concurrent.insert(pair, concurrent);
    }

    /// For each conflicting pair, the minimal sets of up to three disequalities (mirror images
    /// aside) that remove the conflict and can hold with both preconditions.
    pub fn restrictions(&self, spec: &Spec) -> BTreeMap<Pair, BTreeSet<BTreeSet<Disequality>>> {
        let conflicting =
            self.concurrent.iter().filter(|(_, cases)| cases.values().any(|&bad| bad));
        let alternatives = conflicting.map(|(&pair, cases)| {
            let offset = spec.operations[pair.0].declared_params().len();
            let mut minimal: Vec<BTreeSet<(usize, usize)>> = Vec::new();
            for chosen in atoms(spec, pair).into_iter().powerset().take_while(|set| set.len() <= 3)
            {
                let mirrors = chosen.iter().filter(|_| pair.0 == pair.1).map(|&(i, j)| (j, i));
                let set: BTreeSet<_> = chosen.iter().copied().chain(mirrors).collect();
                let allowed =
                    cases.iter().filter(|([a, b], _)| set.iter().all(|&(i, j)| a[i] != b[j]));
                let conflicts = allowed.map(|(_, &bad)| bad).collect_vec();
                let works = !conflicts.is_empty() && !conflicts.contains(&true);
                if works && !minimal.iter().any(|smaller| smaller.is_subset(&set)) {
                    minimal.push(set);
                }
            }
            let numbered =
                |set: BTreeSet<_>| set.into_iter().map(|(i, j)| (i + 1, offset + j + 1)).collect();
            (pair, minimal.into_iter().map(numbered).collect())
        });
        alternatives.collect()
    }
}

/// Two calls that may run concurrently from one state.
pub struct Race {
    pub calls: [Call; 2],
    pub state: Point,
    /// Whether each call's effect can break the other's precondition.
    pub disables: [bool; 2],
    pub diverges: bool,
}

pub fn races(space: &Space, pair: Pair) -> Vec<Race> {
    let operations = [pair.0, pair.1].map(|id| &space.spec.operations[id]);
    let modified = operations.iter().flat_map(|op| op.modifies.clone()).unique().collect_vec();
    let [firsts, seconds] = [pair.0, pair.1].map(|operation| space.enabled(operation));
    let meetings = iproduct!(firsts, seconds)
        .filter(|&((one, here), (two, there))| here == there && may_be_concurrent(space, one, two));
    let race = |((one, state), (two, _))| {
        let disables = |(first, second)| {
            space.outcomes(first, state).iter().any(|&after| !space.meets_requires(second, after))
        };
        let orders = [(one, two), (two, one)];
        let [this, that] = orders.map(|(first, second)| in_turn(space, first, second, state));
        let diverges = !all_equal(space, &this, &that, &modified);
        Race { calls: [one, two], state, disables: orders.map(disables), diverges }
    };
    meetings.map(race).collect()
}

/// The positions in the first and the second call that a restriction may compare.
fn atoms(spec: &Spec, (first, second): Pair) -> Vec<(usize, usize)> {
    let plain = |operation: OperationId| {
        let params = spec.operations[operation].params.iter().enumerate();
        params.filter(|(_, p)| matches!(p.role, Role::Plain) && p.ty.as_map().is_none())
    };
    let pairs = iproduct!(plain(first), plain(second)).filter(|((_, p), (_, q))| p.ty == q.ty);
    pairs.map(|((i, _), (j, _))| (i, j)).filter(|(i, j)| first != second || i <= j).collect()
}

fn all_equal(space: &Space, these: &[Point], those: &[Point], variables: &[VariableId]) -> bool {
    iproduct!(these, those).all(|(&this, &that)| space.equal(this, that, variables))
}

fn in_turn(space: &Space, first: Call, second: Call, state: Point) -> Vec<Point> {
    let between = space.outcomes(first, state);
    between.iter().flat_map(|&between| space.outcomes(second, between).to_vec()).collect()
}

/// Whether the arguments are as `{:fresh}` and `{:replica}` promise.
pub fn may_be_concurrent(space: &Space, one: Call, two: Call) -> bool {
    let passed = |call: Call| {
        space.spec.operations[call.0].declared_params().iter().zip(space.arguments(call))
    };
    let must_differ = |p: &Parameter, q: &Parameter| {
        matches!(
            (&p.role, &q.role),
            (Role::Fresh, _) | (_, Role::Fresh) | (Role::Replica, Role::Replica)
        )
    };
    iproduct!(passed(one), passed(two)).all(|((p, a), (q, b))| !must_differ(p, q) || a != b)
}

fn enables(space: &Space, earlier: OperationId, later: OperationId) -> bool {
    let declared =
        |call| &space.arguments(call)[..space.spec.operations[later].declared_params().len()];
    // Whatever its `let`s read.
    let is_refused = |call, state| {
        !space
            .calls(later)
            .any(|other| declared(other) == declared(call) && space.can_be_made(other, state))
    };
    iproduct!(space.calls(earlier), &space.valid).any(|(call, &before)| {
        space.can_be_made(call, before)
            && iproduct!(space.outcomes(call, before).iter(), space.calls(later).collect_vec())
                .any(|(&after, next)| space.can_be_made(next, after) && is_refused(next, before))
    })
}

fn equality_is_sound(space: &Space, complete: &[OperationId]) -> bool {
    let variables = space.variables();
    let equals = |state: Point| {
        variables.iter().fold(vec![state], |points, &id| {
            let variants = points.into_iter().flat_map(|point| space.variants(point, id));
            variants.filter(|&other| space.equal(state, other, &[id])).collect()
        })
    };
    let is_equivalence = |state: Point| {
        space.equal(state, state, &variables)
            && equals(state).into_iter().all(|other| {
                space.is_valid(other)
                    && space.equal(other, state, &variables)
                    && equals(other).into_iter().all(|third| space.equal(state, third, &variables))
            })
    };
    if !space.valid.iter().all(|&state| is_equivalence(state)) {
        return false;
    }
    // By now both states are valid and either may come first, so one direction is enough.
    let classes: BTreeMap<_, _> = space.valid.iter().map(|&state| (state, equals(state))).collect();
    let mut situations = space.spec.operations.keys().flat_map(|op| space.enabled(op));
    situations.all(|(call, state)| {
        let modified = &space.spec.operations[call.0].modifies;
        let outcomes = |state| space.outcomes(call, state);
        classes[&state].iter().all(|&other| {
            space.meets_requires(call, other)
                && space.can_be_made(call, state) == space.can_be_made(call, other)
                && (!complete.contains(&call.0)
                    || all_equal(space, &outcomes(state), &outcomes(other), modified))
        })
    })
}
