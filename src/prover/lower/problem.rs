//! A query as a list of assertions.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::background::{Group, GroupId};
use super::{Lowered, Lowerer, RelationId};
use crate::prover::logic::{Flags, Root, Store, Symbol, Symbols, Term};
use crate::spec::query::{CallId, Frame, Query, StateId, StateOrigin};
use crate::spec::{Expr, ExprKind, Side, Spec, Time, VariableId};

/// A query has a model exactly if `own` and all the background can hold together.
pub struct Problem<'a> {
    pub query: &'a Query,
    /// `assumed`, and that some of the `goals` fails if there are any.
    pub own: Vec<Term>,
    pub assumed: Vec<Term>,
    /// Those that are not plainly true.
    pub goals: Vec<Term>,
    /// The part of the background that shares symbols with `own`, however indirectly.
    pub relevant: Vec<Term>,
    /// The symbols of `own` and `relevant`.
    pub reach: Symbols,
    /// Names the background, which many problems share.
    pub group_ids: Vec<GroupId>,
    /// The variables of free states that the assumptions define.
    pub(super) defined: FxHashSet<(StateId, VariableId)>,
    groups: Vec<Arc<Group>>,
    leaves: FxHashMap<(StateId, VariableId, usize), Term>,
}

impl Problem<'_> {
    pub fn background(&self) -> Vec<Term> {
        self.groups.iter().flat_map(|group| group.terms.iter().copied()).collect()
    }

    pub fn is_sliced(&self) -> bool {
        self.relevant.len() < self.groups.iter().map(|group| group.terms.len()).sum()
    }

    pub fn sliced(&self) -> Vec<Term> {
        [&self.own[..], &self.relevant].concat()
    }

    /// `claim`, the assumptions without quantifiers, and the others that are about what it mentions.
    pub fn core(&self, store: &Store, claim: Term) -> Vec<Term> {
        let symbols = store.reachable_symbols(&[claim]);
        let is_table = |it: &Symbol| !store.symbol(*it).levels.is_empty() && symbols.contains(it);
        let matters = |&term: &Term| {
            !store.has(term, Flags::QUANTIFIER | Flags::HIGHER_ORDER)
                || store.symbols_in(&[term]).iter().any(is_table)
        };
        let background = self.groups.iter().flat_map(|group| group.within(&symbols));
        self.assumed.iter().copied().filter(matters).chain([claim]).chain(background).collect()
    }

    /// `assumed`, `claim`, and the background that mentions nothing but what those do. The invariant
    /// of a state that the claim is not about, such as the origin of a call, seldom helps.
    pub fn near(&self, store: &Store, claim: Term) -> Vec<Term> {
        let mut terms = [&self.assumed[..], &[claim]].concat();
        let symbols = store.reachable_symbols(&terms);
        let claimed = store.reachable_symbols(&[claim]);
        for (&id, group) in self.group_ids.iter().zip(&self.groups) {
            if id == GroupId::Axioms || claim == Term::TRUE || group.mentions_any(&claimed) {
                terms.extend(group.within(&symbols));
            }
        }
        terms
    }

    pub fn whole(&self) -> Vec<Term> {
        [&self.own[..], &self.background()].concat()
    }
}

impl RelationId {
    /// The relations that lead to a state, each with the frame in which it holds.
    pub fn leading_to(spec: &Spec, query: &Query, state: StateId) -> Vec<(RelationId, Frame)> {
        match query.states[state] {
            StateOrigin::Free => Vec::new(),
            StateOrigin::After { from, call } => {
                vec![(
                    RelationId::Effect(query.calls[call]),
                    Frame::between(from, state).with_call(call),
                )]
            }
            StateOrigin::EqualTo(other) => spec
                .variables
                .keys()
                .map(|variable| (RelationId::Equality(variable), Frame::between(other, state)))
                .collect(),
        }
    }
}

impl Lowerer {
    /// `goal` is one more goal, as a template.
    pub fn problem<'a>(
        &mut self,
        query: &'a Query,
        goal: Option<(Term, Frame)>,
    ) -> Lowered<Problem<'a>> {
        let spec = self.spec.clone();
        self.query_locals.clone_from(&query.locals);
        let (free, derived): (Vec<StateId>, Vec<StateId>) =
            query.invariant_at.iter().partition(|&&state| query.states[state] == StateOrigin::Free);
        let group_ids: Vec<GroupId> = std::iter::once(GroupId::Axioms)
            .chain(free.into_iter().map(GroupId::Invariant))
            .collect();
        let groups = group_ids.iter().map(|&id| self.group(id)).collect::<Lowered<_>>()?;
        let (own, assumed, goals, relevant, reach, defined, leaves) = Default::default();
        let mut problem = Problem {
            query,
            own,
            assumed,
            goals,
            relevant,
            reach,
            group_ids,
            defined,
            groups,
            leaves,
        };

        self.define_free_states(&mut problem)?;
        let mut assumed = Vec::new();
        for state in query.states.keys() {
            for (id, frame) in RelationId::leading_to(&spec, query, state) {
                for &conjunct in &self.relation(id)?.residual {
                    assumed.push(self.place(&mut problem, conjunct, frame, true)?);
                }
            }
        }
        let invariants =
            derived.into_iter().flat_map(|state| Frame::at(state).claims(&spec.invariant));
        for claim in invariants.chain(query.assumptions.iter().cloned()) {
            let template = self.template(&claim.expr)?;
            assumed.push(self.place(&mut problem, template, claim.frame, false)?);
        }
        let assumed = self.store.and(assumed);
        problem.own = self.store.conjuncts(assumed);
        problem.assumed.clone_from(&problem.own);

        let mut goals = query
            .goals
            .iter()
            .map(|claim| Ok((self.template(&claim.expr)?, claim.frame)))
            .collect::<Lowered<Vec<_>>>()?;
        goals.extend(goal);
        if !goals.is_empty() {
            let known: FxHashSet<Term> = problem.own.iter().copied().collect();
            let mut open = Vec::new();
            for (template, frame) in goals {
                let placed = self.place(&mut problem, template, frame, false)?;
                let is_assumed = |term: &Term| {
                    known.contains(term)
                        || problem.groups.iter().any(|group| group.members.contains(term))
                };
                open.extend(
                    self.store
                        .conjuncts(placed)
                        .into_iter()
                        .filter(|term| !self.shortcuts || !is_assumed(term)),
                );
            }
            let open = self.store.and(open);
            problem.goals = self.store.conjuncts(open);
            problem.own.push(self.store.not(open));
        }

        if problem.own.contains(&Term::FALSE) {
            problem.own = vec![Term::FALSE];
        } else if self.shortcuts {
            problem.reach = self.store.reachable_symbols(&problem.own);
            problem.relevant = Lowerer::slice(&problem.groups, &mut problem.reach);
        } else {
            problem.relevant = problem.background();
        }
        Ok(problem)
    }

    /// Where the assumptions about a free state force its entries, as those of `@start` do, writes
    /// the entries in. A valid state is left alone, since many problems share its invariant.
    fn define_free_states(&mut self, problem: &mut Problem) -> Lowered<()> {
        let query = problem.query;
        for state in query.states.keys().filter(|&state| query.states[state] == StateOrigin::Free) {
            if !self.shortcuts || query.invariant_at.contains(&state) {
                continue;
            }
            let mut facts = Vec::new();
            for claim in query.assumptions.iter().filter(|claim| claim.frame.now == state) {
                let is_elsewhere = |part: &Expr| {
                    matches!(part.kind, ExprKind::Param(..) | ExprKind::Variable(_, Time::Old))
                };
                if !claim.expr.contains(&is_elsewhere) {
                    facts.push(self.template(&claim.expr)?);
                }
            }
            let facts = self.store.and(facts);
            for &(placeholder, definition) in self.forced_by(facts).iter() {
                let info = self.store.symbol(placeholder).clone();
                if let Root::Variable(variable, _) = info.root {
                    let lambda = self.place(problem, definition, Frame::at(state), true)?;
                    problem.leaves.insert((state, variable, info.leaf), lambda);
                    problem.defined.insert((state, variable));
                }
            }
        }
        Ok(())
    }

    /// Fills in a template's placeholders. In a part of a relation, those of the new state stand
    /// for its open entries.
    fn place(
        &mut self,
        problem: &mut Problem,
        template: Term,
        frame: Frame,
        in_relation: bool,
    ) -> Lowered<Term> {
        let mut placed: Vec<(Symbol, Term)> = Vec::new();
        for symbol in self.store.symbols_in(&[template]) {
            let info = self.store.symbol(symbol).clone();
            let lambda = match info.root {
                Root::Variable(variable, Time::Now) if in_relation => {
                    self.own_leaf(frame.now, variable, info.leaf)
                }
                Root::Variable(variable, Time::Now) => {
                    self.state_leaf(problem, frame.now, variable, info.leaf)?
                }
                Root::Variable(variable, Time::Old) => {
                    self.state_leaf(problem, frame.old, variable, info.leaf)?
                }
                Root::Param(side, index, _) => self.argument_leaf(
                    problem.query,
                    frame.calls[usize::from(side == Side::Second)],
                    index,
                    info.leaf,
                ),
                _ => continue,
            };
            placed.push((symbol, lambda));
        }
        Ok(self.store.define(template, &mut |_, symbol| {
            placed.iter().find(|(from, _)| *from == symbol).map(|&(_, to)| to)
        }))
    }

    pub(super) fn argument_leaf(
        &mut self,
        query: &Query,
        call: CallId,
        index: usize,
        leaf: usize,
    ) -> Term {
        let operation = query.calls[call];
        let param = &self.spec.operations[operation].params[index];
        let (sort, name) = (self.store.sort_of(&param.ty), format!("{}@call{call}", param.name));
        let symbol = self.store.leaf_symbol(
            &Root::Argument { call, operation, index },
            &name,
            &[],
            sort,
            leaf,
        );
        self.store.symbol_lambda(symbol)
    }

    /// A state's own symbol for a leaf: all of it in a free state, the open entries in any other.
    pub(super) fn own_leaf(&mut self, state: StateId, variable: VariableId, leaf: usize) -> Term {
        let declared = &self.spec.variables[variable];
        let (sort, name) =
            (self.store.sort_of(&declared.ty), format!("{}@state{state}", declared.name));
        let symbol =
            self.store.leaf_symbol(&Root::State { state, variable }, &name, &[], sort, leaf);
        self.store.symbol_lambda(symbol)
    }

    pub(super) fn state_leaf(
        &mut self,
        problem: &mut Problem,
        state: StateId,
        variable: VariableId,
        leaf: usize,
    ) -> Lowered<Term> {
        if let Some(&known) = problem.leaves.get(&(state, variable, leaf)) {
            return Ok(known);
        }
        let (id, frame) = match problem.query.states[state] {
            StateOrigin::Free => return Ok(self.own_leaf(state, variable, leaf)),
            StateOrigin::After { from, call } => {
                let operation = problem.query.calls[call];
                if !self.spec.operations[operation].modifies.contains(&variable) {
                    return self.state_leaf(problem, from, variable, leaf);
                }
                (RelationId::Effect(operation), Frame::between(from, state).with_call(call))
            }
            StateOrigin::EqualTo(other) => {
                (RelationId::Equality(variable), Frame::between(other, state))
            }
        };
        let placeholder = self.placeholder(variable, Time::Now, leaf);
        let lambda = match self.relation(id)?.definitions.get(&placeholder) {
            Some(&definition) => self.place(problem, definition, frame, true)?,
            None => self.own_leaf(state, variable, leaf),
        };
        problem.leaves.insert((state, variable, leaf), lambda);
        Ok(lambda)
    }
}
