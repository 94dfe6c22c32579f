//! Finds the minimal restrictions that remove one pair's conflict.
//!
//! A restriction must contain, for each counterexample, an atom that is false in it. So the search
//! only ever extends a candidate by an atom that rules out a counterexample which it still allows.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::keys;
use super::trial::Trial;
use crate::prover::engine::{Effort, Engine};
use crate::spec::coordination::Pair;
use crate::spec::coordination::lock::Key;
use crate::spec::coordination::restriction::{mirrored, reads_state};
use crate::spec::{BinaryOp, Expr, ExprKind, Operation, OperationId, Role, Side, Spec};

const MAX_ATOMS: usize = 3;
const MAX_CANDIDATES: usize = 20_000;
/// A counterexample that more atoms than this rule out is exchanged for one that fewer do.
const MAX_BRANCHES: usize = 16;
/// An operation with more parameters than this has those left out that the state knows nothing of.
const MANY_PARAMETERS: usize = 8;
/// Candidates that the solver could not decide, before the search gives up.
const MAX_UNKNOWNS: usize = 2;

/// That a key of the first call differs from one of the second, or equals it.
#[derive(Clone, Debug)]
pub struct Atom {
    pub keys: [Key; 2],
    pub is_equality: bool,
    /// Whether both keys pick out state, and are not plain values.
    pub identifies: bool,
}

/// A minimal conjunction that removes the conflict and can hold.
#[derive(Clone, Debug)]
pub struct Alternative {
    pub atoms: Vec<Atom>,
}

/// How far to look.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Breadth {
    /// Other atoms than the parameters' disequalities only where those give no good lock.
    #[default]
    ForLocks,
    /// Every restriction over the parameters.
    All,
}

impl Atom {
    pub fn expr(&self) -> Expr {
        let [first, second] = &self.keys;
        if self.is_equality {
            return Expr::binary(BinaryOp::Eq, first.parts[0].clone(), mirrored(&second.parts[0]));
        }
        first.differs_from(second)
    }

    pub fn is_over_parameters(&self) -> bool {
        self.keys.iter().all(is_parameter)
    }
}

fn is_parameter(key: &Key) -> bool {
    key.each.is_none() && matches!(key.parts[0].kind, ExprKind::Param(..))
}

impl Alternative {
    /// For an operation with itself, each atom comes with its mirror image.
    pub fn conjuncts(&self, with_itself: bool) -> Vec<Expr> {
        let mirror = |atom: &Atom| {
            let [first, second] = atom.keys.clone();
            (with_itself && !first.same_as(&second))
                .then(|| Atom { keys: [second, first], ..atom.clone() }.expr())
        };
        self.atoms
            .iter()
            .flat_map(|atom| std::iter::once(atom.expr()).chain(mirror(atom)))
            .collect()
    }

    /// Whether locks can enforce it.
    pub fn is_lockable(&self) -> bool {
        self.atoms.iter().all(|atom| !atom.is_equality)
    }

    pub fn identifies(&self) -> bool {
        self.atoms.iter().all(|atom| atom.identifies)
    }

    pub fn is_looked_up(&self) -> bool {
        self.atoms.iter().flat_map(|atom| &atom.keys).any(Key::is_looked_up)
    }

    /// Whether some key is looked up, and not known to stay as it is.
    pub fn may_move(&self, pair: Pair, is_fixed: impl Fn(OperationId, &Key) -> bool) -> bool {
        self.atoms.iter().any(|it| !is_fixed(pair.0, &it.keys[0]) || !is_fixed(pair.1, &it.keys[1]))
    }

    fn rank(&self) -> impl Ord + use<> {
        let computed = self.atoms.iter().filter(|atom| !atom.is_over_parameters()).count();
        (!self.is_lockable(), !self.identifies(), self.is_looked_up(), self.atoms.len(), computed)
    }
}

/// The alternatives, best first. `may_look_up` says which looked-up keys may be used.
pub fn alternatives(
    engine: &Engine,
    trial: &mut Trial,
    breadth: Breadth,
    may_look_up: &dyn Fn(OperationId, &Key) -> bool,
) -> Vec<Alternative> {
    let (spec, (first, second)) = (&*engine.spec, trial.pair);
    let usable = |id: OperationId, mut keys: Vec<Key>| {
        keys.retain(|key| !key.is_looked_up() || may_look_up(id, key));
        keys
    };
    let identifying = [first, second].map(|id| usable(id, keys::identifying(spec, id)));
    let parameters = [first, second].map(|id| parameter_keys(spec, id));
    let atoms = |keys: &[Vec<Key>; 2], is_equality: bool| {
        let identifies =
            |side: usize, key: &Key| identifying[side].iter().any(|it| it.same_as(key));
        let atoms = matching((first, second), keys).into_iter().map(|keys| Atom {
            identifies: identifies(0, &keys[0]) && identifies(1, &keys[1]),
            keys,
            is_equality,
        });
        atoms.collect_vec()
    };
    let mut found =
        ConditionSearch::run(engine, trial, atoms(&parameters, false), &|_| true, false);
    let has_terms = !identifying.iter().flatten().all(is_parameter);
    if has_terms && !found.iter().any(Alternative::identifies) {
        let is_new = |atom: &Atom| !atom.is_over_parameters();
        found.extend(ConditionSearch::run(
            engine,
            trial,
            atoms(&identifying, false),
            &is_new,
            true,
        ));
    }
    if !found.iter().any(Alternative::identifies) {
        let further = [0, 1].map(|side| {
            let id = [first, second][side];
            let further = usable(id, keys::further(spec, id, &identifying[side]));
            [identifying[side].clone(), further].concat()
        });
        let mut atoms = atoms(&further, false);
        let known = atoms.iter().filter(|it| it.identifies).map(Atom::expr).collect_vec();
        atoms.retain(|atom| !atom.keys.iter().all(keys::is_constant));
        atoms.iter_mut().for_each(|atom| atom.identifies = true);
        let is_new = |atom: &Atom| !known.iter().any(|it| it.same_as(&atom.expr()));
        found.extend(ConditionSearch::run(engine, trial, atoms, &is_new, true));
    }
    if breadth == Breadth::All || found.is_empty() {
        let both = [false, true]
            .into_iter()
            .flat_map(|is_equality| atoms(&parameters, is_equality))
            .collect();
        // No lock can enforce these, so they are not worth a time-out.
        let effort = trial.effort;
        trial.effort = effort.min(Effort::Moderate);
        found.extend(ConditionSearch::run(
            engine,
            trial,
            both,
            &|atom| atom.is_equality,
            breadth == Breadth::ForLocks,
        ));
        trial.effort = effort;
    }
    found.sort_by_key(Alternative::rank);
    found
}

/// Each key of the first call with each of the same types of the second, up to symmetry.
pub fn matching((first, second): Pair, keys: &[Vec<Key>; 2]) -> Vec<[Key; 2]> {
    let pairs = keys[0].iter().enumerate().cartesian_product(keys[1].iter().enumerate());
    let alike = pairs.filter(|((a, one), (b, other))| {
        one.types() == other.types() && (first != second || a <= b)
    });
    alike.map(|((_, one), (_, other))| [one.clone(), other.clone()]).collect()
}

fn parameter_keys(spec: &Spec, id: OperationId) -> Vec<Key> {
    let operation = &spec.operations[id];
    let declared = operation.params.iter().positions(|param| !matches!(param.role, Role::Read(_)));
    let mut declared = declared.collect_vec();
    if declared.len() > MANY_PARAMETERS {
        let tied = tied_to_state(operation);
        declared.retain(|index| tied.contains(index));
    }
    declared.into_iter().map(|index| Key::of(operation.param(Side::First, index))).collect()
}

/// The parameters that share a clause with the state, or with another such parameter.
fn tied_to_state(operation: &Operation) -> BTreeSet<usize> {
    let clauses =
        operation.requires.iter().chain(&operation.origin_requires).chain(&operation.ensures);
    let mut tied = BTreeSet::new();
    loop {
        let known = tied.len();
        for clause in clauses.clone() {
            let mut mentioned = BTreeSet::new();
            clause.walk(&mut |part| {
                if let ExprKind::Param(_, index) = part.kind {
                    mentioned.insert(index);
                }
            });
            if reads_state(clause) || !mentioned.is_disjoint(&tied) {
                tied.append(&mut mentioned);
            }
        }
        if tied.len() == known {
            return tied;
        }
    }
}

struct ConditionSearch<'a> {
    engine: &'a Engine<'a>,
    trial: &'a mut Trial,
    exprs: Vec<Expr>,
    /// For each counterexample, the atoms that rule it out.
    ruled_out_by: Vec<Vec<usize>>,
    /// The minimal sets that remove the conflict, whether or not they can hold.
    sufficient: Vec<BTreeSet<usize>>,
    seen: BTreeSet<BTreeSet<usize>>,
    unknowns: usize,
    /// Otherwise half the atoms rule out any counterexample.
    are_all_disequalities: bool,
}

impl ConditionSearch<'_> {
    /// The minimal sets of `atoms` with at least one that `is_new`; only the smallest, if asked.
    fn run(
        engine: &Engine,
        trial: &mut Trial,
        atoms: Vec<Atom>,
        is_new: &dyn Fn(&Atom) -> bool,
        smallest_only: bool,
    ) -> Vec<Alternative> {
        let exprs = atoms.iter().map(Atom::expr).collect();
        let are_all_disequalities = atoms.iter().all(|atom| !atom.is_equality);
        let (ruled_out_by, sufficient, seen) = Default::default();
        let mut search = ConditionSearch {
            engine,
            trial,
            exprs,
            ruled_out_by,
            sufficient,
            seen,
            unknowns: 0,
            are_all_disequalities,
        };
        let mut found = Vec::new();
        for size in (1..=MAX_ATOMS).filter(|_| atoms.iter().any(is_new)) {
            search.seen.clear();
            search.extend(&BTreeSet::new(), size);
            for set in search.sufficient.iter().filter(|set| set.len() == size).sorted() {
                let alternative =
                    Alternative { atoms: set.iter().map(|&at| atoms[at].clone()).collect() };
                if alternative.atoms.iter().any(is_new)
                    && search.trial.can_hold(engine, &alternative.conjuncts(false))
                {
                    found.push(alternative);
                }
            }
            if smallest_only && !found.is_empty() {
                break;
            }
        }
        found
    }

    /// The atoms that rule out the counterexample which `set` allows and which fewest atoms do.
    fn obstacle(&mut self, set: &BTreeSet<usize>) -> Option<Vec<usize>> {
        for model in &self.trial.counterexamples[self.ruled_out_by.len()..] {
            let rules_out =
                |expr: &Expr| !self.trial.allows(self.engine, std::slice::from_ref(expr), model);
            self.ruled_out_by.push(self.exprs.iter().positions(rules_out).collect());
        }
        self.ruled_out_by
            .iter()
            .filter(|atoms| !atoms.iter().any(|atom| set.contains(atom)))
            .min_by_key(|atoms| atoms.len())
            .cloned()
    }

    /// Looks for a counterexample that meets `met` and as many of `atoms` as it can, by halves.
    fn widen(&mut self, met: &mut Vec<Expr>, atoms: &[usize]) {
        let known = met.len();
        met.extend(atoms.iter().map(|&at| self.exprs[at].clone()));
        if !self.trial.is_refuted(self.engine, met) {
            met.truncate(known);
            if atoms.len() > 1 {
                let (some, others) = atoms.split_at(atoms.len() / 2);
                self.widen(met, some);
                self.widen(met, others);
            }
        }
    }

    fn extend(&mut self, set: &BTreeSet<usize>, size: usize) {
        let is_spent = self.seen.len() >= MAX_CANDIDATES || self.unknowns >= MAX_UNKNOWNS;
        if is_spent
            || self.sufficient.iter().any(|smaller| smaller.is_subset(set))
            || !self.seen.insert(set.clone())
        {
            return;
        }
        let mut obstacle = self.obstacle(set);
        if obstacle.is_none() {
            let restriction = set.iter().map(|&at| self.exprs[at].clone()).collect_vec();
            // One more way to remove the conflict is not worth a time-out.
            let most = if self.sufficient.is_empty() { Effort::Full } else { Effort::Moderate };
            if self.trial.judge(self.engine, &restriction, most) == Some(true) {
                return self.sufficient.push(set.clone());
            }
            obstacle = self.obstacle(set);
            self.unknowns += usize::from(obstacle.is_none());
        }
        let has_many = |atoms: &&Vec<usize>| atoms.len() > MAX_BRANCHES && set.len() < size;
        if let Some(atoms) =
            obstacle.as_ref().filter(has_many).filter(|_| self.are_all_disequalities)
        {
            let met = (0..self.exprs.len()).filter(|at| !atoms.contains(at));
            let mut met = met.map(|at| self.exprs[at].clone()).collect();
            self.widen(&mut met, atoms);
            obstacle = self.obstacle(set);
        }
        for atom in obstacle.into_iter().flatten().filter(|_| set.len() < size) {
            self.extend(&set.iter().copied().chain([atom]).collect(), size);
        }
    }
}
