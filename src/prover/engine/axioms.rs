//! Leaves out of a query's models the axioms that it does not need, if they have no small model.
//!
//! [`relevance`](crate::spec::relevance) has the argument, whose proviso is that those axioms can
//! hold. So each group of them is first looked at alone. If it has a small model it stays, and if it
//! is contradictory no query has a model. If neither can be shown, the engine says so.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::proof::Solved;
use super::search::Preference;
use super::worker::{Worker, decide_arithmetic};
use super::{Answer, Effort, Engine, Search};
use crate::prover::logic::lemmas::Depth;
use crate::spec::query::Query;
use crate::spec::relevance::{Need, Relevance};
use crate::spec::{Expr, Reduction, Spec};

/// What is known of some axioms alone.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    SmallModel,
    Consistent,
    Contradictory,
    Undecided,
}

/// An axiom that some models leave out, though it is not known that it can hold.
#[derive(Clone, Debug, PartialEq)]
pub struct UndecidedAxiom {
    pub expr: Expr,
    /// Whether it ranges over maps, and a proof may rest on it.
    pub endangers_proofs: bool,
}

/// The axioms of a spec in which some have no small model.
pub(super) struct HardAxioms {
    relevance: Relevance,
    /// Of the group of each axiom.
    standings: Vec<Standing>,
    undecided: Vec<UndecidedAxiom>,
    reductions: Mutex<FxHashMap<Vec<Need>, Arc<Reduction>>>,
}

impl HardAxioms {
    /// `None` if nothing is gained by leaving any axiom out.
    fn of(engine: &Engine) -> Option<HardAxioms> {
        let relevance = Relevance::of(engine.spec.clone(), engine.universe.clone());
        let axioms = &relevance.axioms;
        axioms.iter().find(|axiom| axiom.has_quantifier)?;
        let least = relevance.needs(Some(&Query::default()));
        let spare = (0..axioms.len()).filter(|&at| axioms[at].has_quantifier);
        let spare = spare.filter(|&at| least[at] != Need::Whole).collect_vec();
        let (mut standings, mut seen) = (vec![Standing::SmallModel; axioms.len()], BTreeSet::new());
        for &axiom in &spare {
            if !seen.contains(&axiom) {
                let group = relevance.group_of(axiom);
                let need = |at| if group.contains(&at) { Need::Whole } else { Need::NOTHING };
                let alone = relevance.reduce(&(0..axioms.len()).map(need).collect_vec());
                let standing = engine.with_reduction(&Arc::new(alone), |worker| worker.standing());
                group.iter().for_each(|&at| standings[at] = standing);
                seen.extend(group);
            }
        }
        standings.iter().find(|&&standing| standing != Standing::SmallModel)?;
        let in_use = relevance.in_use();
        let undecided = spare.into_iter().filter(|&at| standings[at] == Standing::Undecided);
        let undecided = undecided.map(|at| UndecidedAxiom {
            expr: axioms[at].expr.clone(),
            endangers_proofs: axioms[at].binds_maps && in_use.contains(&at),
        });
        let undecided = undecided.collect();
        Some(HardAxioms { relevance, standings, undecided, reductions: Mutex::default() })
    }

    fn reduction(&self, query: Option<&Query>) -> Option<Arc<Reduction>> {
        let needs = self.relevance.needs(query).into_iter().zip(&self.standings);
        let needs =
            needs.map(|(need, it)| if *it == Standing::SmallModel { Need::Whole } else { need });
        let needs = needs.collect_vec();
        needs.iter().find(|need| **need != Need::Whole)?;
        let mut known = self.reductions.lock().unwrap_or_else(PoisonError::into_inner);
        let reduce = |needs: &Vec<Need>| Arc::new(self.relevance.reduce(needs));
        Some(known.entry(needs).or_insert_with_key(reduce).clone())
    }
}

impl<'p> Engine<'p> {
    fn hard_axioms(&self) -> Option<&HardAxioms> {
        self.hard_axioms.get_or_init(|| HardAxioms::of(self)).as_ref()
    }

    /// An engine for the spec with other axioms, none of which it leaves out.
    pub fn with_axioms(&self, axioms: Vec<Expr>) -> Engine<'p> {
        let engine = self.for_spec(Spec { axioms, ..Spec::clone(&self.spec) });
        Engine { hard_axioms: None.into(), ..engine }
    }

    pub fn undecided_axioms(&self) -> &[UndecidedAxiom] {
        self.hard_axioms().map_or(&[], |hard| &hard.undecided)
    }

    /// The axioms that a model of the query has to meet.
    pub fn needed_axioms(&self, query: &Query) -> Vec<Expr> {
        let reduction = self.reduction(Some(query));
        reduction.as_ref().map_or(&self.spec.axioms, |it| &it.axioms).clone()
    }

    /// What the query needs; or, with none, what any query of the spec may. `None` for everything.
    pub(super) fn reduction(&self, query: Option<&Query>) -> Option<Arc<Reduction>> {
        let hard = self.hard_axioms()?;
        if hard.standings.contains(&Standing::Contradictory) { None } else { hard.reduction(query) }
    }

    /// `None` if the query is to be asked with all the axioms.
    pub(super) fn ask_reduced(&self, query: &Query, effort: Effort) -> Option<Answer> {
        if self.hard_axioms()?.standings.contains(&Standing::Contradictory) {
            return Some(Answer::Impossible);
        }
        let reduction = self.reduction(Some(query))?;
        let answer = self.with_reduction(&reduction, |worker| worker.decide(query, effort));
        // Instances that are left out may yet give a proof, and a proof has the last word.
        let again = match answer {
            Answer::Impossible => return Some(answer),
            Answer::Unknown(_) if effort == Effort::Full => Effort::Quick,
            _ => Effort::Minimal,
        };
        let is_proved = self.with_worker(None, |worker| worker.has_proof(query, again));
        Some(if is_proved { Answer::Impossible } else { answer })
    }
}

impl Worker<'_> {
    fn has_proof(&mut self, query: &Query, effort: Effort) -> bool {
        let Ok(problem) = self.problem(query) else { return false };
        let (whole, clock) = (problem.whole(), self.clock());
        let mut refutes = |depth| self.solve(&whole, depth, clock.short()) == Ok(Solved::Unsat);
        !query.needs_outcome
            && (refutes(Some(Depth::USUAL)) || (effort != Effort::Minimal && refutes(None)))
    }

    /// Of this worker's axioms.
    fn standing(&mut self) -> Standing {
        let query = Query::default();
        let Ok(problem) = self.problem(&query) else { return Standing::Undecided };
        let search = Search { levels: 2..=2, smallest: false, world: None };
        if self.find(&query, &search, Preference::thorough(false)).is_some() {
            return Standing::SmallModel;
        }
        let (axioms, clock) = (problem.whole(), self.clock());
        let lowerer = &mut self.caches.lowerer;
        let is_exact = lowerer.is_exact(&axioms);
        if is_exact
            && let Some(claim) = lowerer.can_be_met(&axioms)
            && decide_arithmetic(&mut self.line, &mut lowerer.store, claim, clock.short())
                == Some(true)
        {
            return Standing::Consistent;
        }
        let ground = self.solve(&axioms, Some(Depth::DEEP), clock.short());
        match ground.ok().filter(|&it| it == Solved::Unsat) {
            Some(_) => Standing::Contradictory,
            None => match self.solve(&axioms, None, clock.share(0.1)) {
                Ok(Solved::Unsat) => Standing::Contradictory,
                Ok(Solved::Sat) if is_exact => Standing::Consistent,
                _ => Standing::Undecided,
            },
        }
    }
}
