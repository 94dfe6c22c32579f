//! Learns invariants and call rules from runs and logs. Samples propose, and the prover disposes.

mod concurrency;
mod constraints;
mod contracts;
mod evidence;
mod houdini;
mod keys;
mod likely;
mod logs;
mod mentioned;
mod order;
mod part;
mod pool;
mod rows;
mod shapes;
mod swarm;
mod tables;
mod terms;
mod units;
mod vocabulary;

use std::io::{self, BufRead};

use itertools::Itertools;
use typed_index_collections::TiVec;

pub use concurrency::UnderConcurrency;
pub use order::{Rule, Slot, deviations};

use contracts::Contract;
use evidence::{Evidence, LogPosition};
use houdini::Houdini;
use logs::LogMiners;
use part::Part;
use pool::Clause;
use rows::Sample;
use vocabulary::Vocabulary;

use crate::assist::interpreter::{Interpreter, RunnableSpec};
use crate::assist::prove;
use crate::assist::random_runs::{self, RunEvent, RunOptions};
use crate::assist::replay::{Audit, LogReplay};
use crate::assist::start_state::StartState;
use crate::assist::trace::Log;
use crate::prover::engine::Engine;
use crate::spec::{Expr, OperationId, Spec};

/// The large world refutes what is true only of short chains and shallow trees.
pub const WORLD_SIZES: &[usize] = &[2, 3, 5];

#[derive(Default)]
pub struct MinedFacts {
    /// What the spec states comes first, and is never left out.
    pub invariants: Vec<Invariant>,
    /// How many states were sampled.
    pub states: u64,
    /// By operation: how many calls were seen, and what they had in common.
    pub contracts: TiVec<OperationId, (u64, Vec<contracts::ContractClause>)>,
    pub rules: Vec<Rule>,
    /// Present if there were logs.
    pub audit: Option<Audit>,
    /// Whether some templates were left out for their number.
    pub is_cut: bool,
}

pub struct Invariant {
    pub expr: Expr,
    pub status: CandidateStatus,
    pub is_stated: bool,
    /// Whether the stated conjuncts that are proved need it to be inductive.
    pub strengthens: bool,
    /// The first logged call after which it is false.
    pub broken_at: Option<LogPosition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CandidateStatus {
    /// It holds at the start, and every call keeps all the proved ones together.
    Proved(UnderConcurrency),
    /// No sample refutes it, and that is all. Its values were known in so many states.
    Likely(u64),
    /// A stated conjunct that a sample refutes.
    Refuted,
    /// A stated conjunct of which the samples say nothing.
    Untested,
}

/// Proved invariants come from the spec alone, with `simulation` to weed the candidates. All else
/// comes from the logs, or from the simulation if there are none. `None` if no state can be found.
pub fn run(
    engine: &Engine,
    simulation: RunOptions,
    logs: Vec<Log<impl BufRead>>,
) -> Option<MinedFacts> {
    let spec = &*engine.spec;
    let (parts, findings) = if logs.is_empty() {
        let parts = Part::all(spec);
        let no_logs = Vec::<Log<io::Empty>>::new;
        let findings = engine.map(&parts, |part| mine(engine, part, simulation, no_logs()));
        (parts, findings)
    } else {
        let whole = Part::whole(spec);
        let findings = mine(engine, &whole, simulation, logs);
        (vec![whole], vec![findings])
    };
    let is_late = engine.cancel.is_cancelled() && findings.iter().any(Option::is_some);
    (is_late || findings.iter().all(Option::is_some)).then_some(())?;
    let mut all = MinedFacts::default();
    all.contracts.resize_with(spec.operations.len(), Default::default);
    for (part, found) in parts.iter().zip(findings) {
        let Some(found) = found else {
            all.invariants.extend(part.spec.invariant.iter().map(Invariant::untested));
            continue;
        };
        for (&id, contract) in part.operations.iter().zip(found.contracts) {
            all.contracts[id] = contract;
        }
        all.invariants.extend(found.invariants);
        all.states += found.states;
        all.is_cut |= found.is_cut;
        (all.rules, all.audit) = (found.rules, found.audit);
    }
    // A conjunct that reads no variable is in every part.
    let mut seen = Vec::new();
    all.invariants.retain(|it| {
        let is_repeated = seen.iter().any(|known| it.expr.same_as(known));
        seen.extend(it.expr.variables().is_empty().then(|| it.expr.clone()));
        !is_repeated
    });
    all.invariants.sort_by_key(|it| (!it.is_proved(), !it.is_stated));
    let proved = all.invariants.iter().filter(|it| it.is_proved());
    let fates = concurrency::fates(engine, &proved.map(|it| it.expr.clone()).collect_vec());
    for (invariant, fate) in all.invariants.iter_mut().zip(fates) {
        invariant.status = CandidateStatus::Proved(fate);
    }
    Some(all)
}

impl Invariant {
    fn is_proved(&self) -> bool {
        matches!(self.status, CandidateStatus::Proved(_))
    }

    fn untested(stated: &Expr) -> Invariant {
        let (expr, status) = (stated.clone(), CandidateStatus::Untested);
        Invariant { expr, status, is_stated: true, strengthens: false, broken_at: None }
    }
}

/// All but what becomes of the invariants under concurrency.
fn mine(
    engine: &Engine,
    part: &Part,
    simulation: RunOptions,
    logs: Vec<Log<impl BufRead>>,
) -> Option<MinedFacts> {
    let spec = &part.spec;
    let has_start = spec.start.is_some();
    // Without `@start`, the invariant is all that says where a run may begin.
    let invariant = if has_start { Vec::new() } else { spec.invariant.clone() };
    let bare = engine.for_spec(Spec { invariant, ..spec.clone() });
    let runnable = RunnableSpec::new(&bare);
    let start_state = StartState::least(&bare, 3, 1)?;
    let mut words = runnable.in_world(&start_state.world, |it| Vocabulary::of(it, &part.variables));
    let stated = spec
        .invariant
        .iter()
        .map(|part| Clause::unit(words.add_law(spec, part.clone())))
        .collect_vec();

    let (mut evidence, mut contracts) =
        sample_runs(&runnable, Evidence::new(words, stated.clone()), simulation);
    let houdini = Houdini { runnable: &runnable, words: &evidence.words };
    let proved = if has_start { houdini.run(evidence.pool.clone(), &stated) } else { Vec::new() };
    let facts = houdini.formulas(&proved);
    let stated_count = proved.iter().filter(|clause| stated.contains(clause)).count();
    let needed = strengthening(&bare, &facts, stated_count);

    let (mut order_rules, mut audit) = (Vec::new(), None);
    let simulated = std::mem::take(&mut evidence.watched);
    if !logs.is_empty() {
        let watched = proved.iter().chain(&stated).copied();
        let mut miners = LogMiners::new(&bare.spec, Evidence::new(evidence.words, watched));
        let mut replay = LogReplay::new(&runnable, &start_state);
        for log in logs {
            replay.follow(log, &mut |moment, event| miners.observe(moment, event));
        }
        miners.evidence.finish(&runnable);
        (evidence, contracts) = (miners.evidence, miners.contracts);
        (order_rules, audit) = (miners.orders.rules(), Some(replay.audit));
    }

    let broken_at = |clause: &Clause| evidence.watched.get(clause).copied().flatten();
    let support = |clause: &Clause| evidence.confirmations(&bare, &clause.formula(&evidence.words));
    let undecided = CandidateStatus::Proved(UnderConcurrency::Undecided);
    let mut statuses = proved.iter().map(|&clause| (clause, undecided.clone())).collect_vec();
    for &clause in stated.iter().filter(|clause| !proved.contains(clause)) {
        let status = match simulated[&clause].or(broken_at(&clause)) {
            Some(_) => CandidateStatus::Refuted,
            None => support(&clause).map_or(CandidateStatus::Untested, CandidateStatus::Likely),
        };
        statuses.push((clause, status));
    }
    let standing = statuses.iter().filter(|(_, status)| {
        matches!(status, CandidateStatus::Proved(_) | CandidateStatus::Likely(_))
    });
    let standing = standing.map(|(clause, _)| *clause).collect_vec();
    let mut likely = likely::candidates(&runnable, &evidence, &standing, audit.is_none());
    if audit.is_none() {
        likely::challenge(runnable, &evidence, simulation, &mut likely);
    }
    statuses.extend(
        likely
            .into_iter()
            .filter(|clause| !stated.contains(clause))
            .filter_map(|clause| Some((clause, CandidateStatus::Likely(support(&clause)?)))),
    );
    let invariants = statuses.into_iter().enumerate().map(|(at, (clause, status))| Invariant {
        expr: clause.formula(&evidence.words),
        status,
        is_stated: stated.contains(&clause),
        strengthens: needed.contains(&at),
        broken_at: broken_at(&clause),
    });
    Some(MinedFacts {
        invariants: invariants.collect(),
        states: evidence.states,
        contracts: bare
            .map(&contracts.raw, |contract| (contract.calls, contract.clauses(&bare, &facts)))
            .into(),
        rules: order_rules,
        audit,
        is_cut: evidence.words.is_cut,
    })
}

fn sample_runs(
    runnable: &RunnableSpec,
    mut evidence: Evidence,
    options: RunOptions,
) -> (Evidence, TiVec<OperationId, Contract>) {
    let spec = &runnable.engine.spec;
    let mut contracts = spec
        .operations
        .keys()
        .map(|id| Contract::new(spec, &evidence.words, id))
        .collect::<TiVec<_, _>>();
    let observe = &mut |interpreter: Interpreter, step: RunEvent| match step {
        RunEvent::Start(state) => {
            evidence.add(Sample::whole(interpreter, state), &[], LogPosition::default())
        }
        RunEvent::Call { call, before, after } => {
            evidence.add(
                Sample::whole(interpreter, after),
                &call.arguments,
                LogPosition::default(),
            );
            let contract = &mut contracts[call.operation];
            let [before, after] = [before, after]
                .map(|state| contract.read(&Sample::whole(interpreter, state), &call.arguments));
            contract.add(&before, &after);
        }
    };
    // Steering reaches the operations that chance does not, and a swarm the crowded states.
    let steered = options.steps.div_ceil(3);
    random_runs::run_steered(runnable, RunOptions { steps: steered, ..options }, None, observe);
    swarm::run(runnable, RunOptions { steps: options.steps - steered, ..options }, observe);
    evidence.finish(runnable);
    (evidence, contracts)
}

/// The indices of a minimal set of the later `facts` with which the first `stated` are inductive.
fn strengthening(engine: &Engine, facts: &[Expr], stated: usize) -> Vec<usize> {
    let suffices = |extra: &[usize]| {
        let chosen = (0..stated).chain(extra.iter().copied()).map(|at| facts[at].clone());
        prove::not_kept(engine, &chosen.collect_vec()).is_empty()
    };
    if suffices(&[]) {
        return Vec::new();
    }
    // Facts that rest on each other cannot be dropped one by one, so a single one is tried first.
    let single = (stated..facts.len()).find(|&at| suffices(&[at]));
    let mut needed = single.map_or_else(|| (stated..facts.len()).collect_vec(), |at| vec![at]);
    // Dropping one may free another that only it rested on.
    while let Some(fewer) = (0..needed.len())
        .rev()
        .map(|at| [&needed[..at], &needed[at + 1..]].concat())
        .find(|fewer| suffices(fewer))
    {
        needed = fewer;
    }
    // A proof that was cut short does not show that anything is needed.
    if engine.cancel.is_cancelled() { Vec::new() } else { needed }
}
