//! Which axioms a query needs. The others may have no finite model, and must not hide its own.
//!
//! Two formulas are *tied* if they share a constant or a function without a body, or if both may
//! bound the size of one type. An axiom cannot bound a type whose values it only takes from its
//! outermost `forall` and never compares: one element of a model, copied, gives a model of any size.
//! Models of formulas that are not tied can be laid side by side. So a model of a query and of all
//! that is tied to it extends to the other axioms, provided that those can hold at all.
//!
//! Nor can a polymorphic axiom bound the type of its variable if it only compares such values and
//! updates maps at them, and no function yields one: it holds at `int`, and so at any part of `int`.
//!
//! A polymorphic axiom is kept at the types at which it is tied to the query: where they share a
//! function, and where it may bound a type that the query uses. The instances that are left out
//! then speak only of other types and other functions. The proviso is that those can hold too,
//! for the sizes that the model gives to types which the query never sees.

mod ties;

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::query::Query;
use super::rewrite::substitute;
use super::{
    Binder, ConstantId, Expr, ExprKind, FunctionId, Operation, Spec, Substitution, Type, TypeVar,
    Universe,
};
use ties::{Survey, Tie, Ties};

/// An axiom with more instances than this is kept whole.
const MAX_INSTANCES: usize = 150;

/// Some consequences of a spec's axioms, to look for a model of. `==` is by identity.
#[derive(Debug)]
pub struct Reduction {
    pub axioms: Vec<Expr>,
    /// That of the spec with these axioms.
    pub universe: Arc<Universe>,
    /// What only the other axioms mention.
    pub omitted_constants: BTreeSet<ConstantId>,
    pub omitted_functions: BTreeSet<FunctionId>,
}

/// How much of an axiom is needed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Whole,
    /// Its instances at these type arguments; with none, nothing of it.
    At(BTreeSet<Vec<Type>>),
}

/// A top-level conjunct of the axioms.
pub struct Axiom {
    pub expr: Expr,
    pub has_quantifier: bool,
    pub binds_maps: bool,
    ties: Ties,
}

pub struct Relevance {
    spec: Arc<Spec>,
    universe: Arc<Universe>,
    pub axioms: Vec<Axiom>,
    /// Those of the state, which every query has.
    common: Ties,
}

impl PartialEq for Reduction {
    fn eq(&self, other: &Reduction) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Reduction {}

impl Need {
    pub const NOTHING: Need = Need::At(BTreeSet::new());
}

impl Axiom {
    fn of(spec: &Spec, expr: Expr) -> Axiom {
        let Survey { ties, has_quantifier, binds_maps, .. } = Survey::of_axiom(spec, &expr);
        Axiom { expr, has_quantifier, binds_maps, ties }
    }

    fn type_params(&self) -> &[TypeVar] {
        match &self.expr.kind {
            ExprKind::Bind { binder: Binder::Forall, type_params, .. } => type_params,
            _ => &[],
        }
    }

    fn substitution(&self, instance: &[Type]) -> Substitution {
        self.type_params().iter().cloned().zip(instance.iter().cloned()).collect()
    }

    /// `None` if one of its variables then has no values.
    fn instance(&self, instance: &[Type], universe: &Universe) -> Option<Expr> {
        let ExprKind::Bind { locals, body, .. } = &self.expr.kind else { return None };
        let types = self.substitution(instance);
        let generic = Expr::quantified(Binder::Forall, locals.clone(), body.clone());
        let is_empty = locals.iter().any(|local| universe.is_empty(&local.ty.substitute(&types)));
        (!is_empty).then(|| substitute(&generic, &types, &[]).at(self.expr.span))
    }

    /// What `used` needs of it. `sized` has the types that the query uses.
    fn need(&self, used: &Tie, sized: &[Type]) -> Need {
        let (params, mut instances) = (self.type_params(), BTreeSet::new());
        // It is not followed to the types that it builds itself, of which there is no end.
        let is_built = |own: &Tie| {
            own.is_any_size()
                && !used.is_any_size()
                && matches!(used, Tie::Size(ty) if !sized.contains(ty))
        };
        for own in self.ties.iter().filter(|own| own.overlaps(used) && !is_built(own)) {
            let matched = own.matched(used, params).filter(|it| !it.is_empty());
            let Some(matched) = matched.filter(|_| !used.is_generic()) else { return Need::Whole };
            let mut choices = Vec::new();
            for param in params {
                choices.push(match matched.iter().find(|(var, _)| var == param) {
                    Some((_, ty)) => std::slice::from_ref(ty),
                    None if own.is_symbol() => return Need::Whole,
                    None => sized,
                });
            }
            let all = choices.into_iter().map(|it| it.iter().cloned()).multi_cartesian_product();
            instances.extend(all.take(MAX_INSTANCES + 1));
        }
        Need::At(instances)
    }

    fn is_tied_to(&self, ties: &Ties, counts: impl Fn(&Tie) -> bool) -> bool {
        self.ties.iter().any(|own| counts(own) && ties.iter().any(|other| own.overlaps(other)))
    }
}

impl Relevance {
    pub fn of(spec: Arc<Spec>, universe: Arc<Universe>) -> Relevance {
        let conjuncts = spec.axioms.iter().flat_map(Expr::conjuncts);
        let axioms = conjuncts.map(|expr| Axiom::of(&spec, expr)).collect_vec();
        let mut survey = Survey::new(&spec);
        if axioms.iter().any(|axiom| axiom.has_quantifier) {
            let equalities = spec.variables.iter().map(|variable| &variable.equality);
            equalities.chain(&spec.invariant).for_each(|it| survey.visit(it, &Vec::new()));
            spec.variables.iter().for_each(|variable| survey.note_type(&variable.ty));
        }
        let common = survey.ties;
        Relevance { spec, universe, axioms, common }
    }

    /// For each axiom, what a query needs of it; or, with none, what any query of the spec may.
    pub fn needs(&self, query: Option<&Query>) -> Vec<Need> {
        let mut used = self.ties_of(query);
        let mut needs = vec![Need::NOTHING; self.axioms.len()];
        let is_sized = |tie: &Tie| match tie {
            Tie::Size(ty) if !tie.is_generic() => Some(ty.clone()),
            _ => None,
        };
        let mut sized: BTreeSet<Type> = used.iter().filter_map(is_sized).collect();
        loop {
            let (before, types) = ((used.len(), sized.len()), sized.iter().cloned().collect_vec());
            for (axiom, need) in self.axioms.iter().zip(&mut needs) {
                for tie in &used {
                    let Need::At(known) = &mut *need else { break };
                    match axiom.need(tie, &types) {
                        Need::At(more) if known.len() <= MAX_INSTANCES => known.extend(more),
                        _ => *need = Need::Whole,
                    }
                }
                match need {
                    Need::Whole => {
                        sized.extend(axiom.ties.iter().filter_map(is_sized));
                        used.extend(axiom.ties.iter().cloned());
                    }
                    Need::At(instances) => {
                        for types in instances.iter().map(|it| axiom.substitution(it)) {
                            used.extend(axiom.ties.iter().map(|tie| tie.substitute(&types)));
                        }
                    }
                }
            }
            if before == (used.len(), sized.len()) {
                return needs;
            }
        }
    }

    fn ties_of(&self, query: Option<&Query>) -> Ties {
        let (spec, mut survey) = (&*self.spec, Survey::new(&self.spec));
        let (operations, others): (Vec<&Operation>, Vec<&Expr>) = match query {
            Some(query) => {
                query.locals.iter().for_each(|local| survey.note_type(&local.ty));
                let claims = query.assumptions.iter().chain(&query.goals).map(|it| &it.expr);
                (query.calls.iter().map(|&id| &spec.operations[id]).collect(), claims.collect())
            }
            None => {
                let examples = spec.examples.iter().flat_map(|example| example.expressions());
                let stated = spec.start.iter().chain(spec.restrictions.values()).flatten();
                (spec.operations.iter().collect(), stated.chain(examples).collect())
            }
        };
        operations.iter().flat_map(|it| &it.params).for_each(|param| survey.note_type(&param.ty));
        let clauses = operations.iter().flat_map(|it| it.conditions());
        clauses.chain(others).for_each(|clause| survey.visit(clause, &Vec::new()));
        // A quantifier over types meets the types that only a constant names.
        if survey.ties.iter().chain(&self.common).any(Tie::is_generic) {
            spec.constants.iter().for_each(|constant| survey.note_type(&constant.ty));
        }
        &survey.ties | &self.common
    }

    /// The axioms that are tied to one, however indirectly, itself included.
    pub fn group_of(&self, axiom: usize) -> BTreeSet<usize> {
        let mut group = self.tied_to(self.axioms[axiom].ties.clone(), |_| true);
        group.insert(axiom);
        group
    }

    /// The axioms that share a constant or a function with the rest of the spec, however indirectly.
    pub fn in_use(&self) -> BTreeSet<usize> {
        self.tied_to(self.ties_of(None), Tie::is_symbol)
    }

    fn tied_to(&self, mut ties: Ties, counts: fn(&Tie) -> bool) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        while let Some(next) = (0..self.axioms.len())
            .find(|at| !found.contains(at) && self.axioms[*at].is_tied_to(&ties, counts))
        {
            found.insert(next);
            ties.extend(self.axioms[next].ties.iter().cloned());
        }
        found
    }

    /// `needs` has an entry for each axiom.
    pub fn reduce(&self, needs: &[Need]) -> Reduction {
        let (mut axioms, mut omitted) = (Vec::new(), Ties::new());
        for (axiom, need) in self.axioms.iter().zip(needs) {
            match need {
                Need::Whole => axioms.push(axiom.expr.clone()),
                Need::At(none) if none.is_empty() => omitted.extend(axiom.ties.iter().cloned()),
                Need::At(instances) => axioms
                    .extend(instances.iter().filter_map(|it| axiom.instance(it, &self.universe))),
            }
        }
        let spec = Spec { axioms, ..Spec::clone(&self.spec) };
        let (mut omitted_constants, mut omitted_functions) = (BTreeSet::new(), BTreeSet::new());
        for tie in omitted {
            match tie {
                Tie::Constant(id) => drop(omitted_constants.insert(id)),
                // At other types a polymorphic one may be in use.
                Tie::Function(id, types) if types.is_empty() => drop(omitted_functions.insert(id)),
                _ => {}
            }
        }
        let universe = Arc::new(Universe::of(&spec));
        Reduction { axioms: spec.axioms, universe, omitted_constants, omitted_functions }
    }
}
