//! What the author of one operation could have named in it.

use itertools::Itertools;

use super::updates::{Update, keys_of, places_in};
use crate::assist::prove::constant;
use crate::spec::{
    BinaryOp, Definition, Expr, ExprKind, KeysWhere, Operation, OperationId, Role, Side, Spec,
    Time, Type, VariableId,
};

/// These keep the guesses for one operation few, however large the spec.
const MOST_VARIABLES: usize = 24;
const MOST_SIBLINGS: usize = 24;
const MOST_TERMS: usize = 80;
const MOST_ENTRIES: usize = 64;
const MOST_TRANSLATIONS: usize = 16;

pub struct Vocabulary<'a> {
    pub spec: &'a Spec,
    pub operation: &'a Operation,
    pub updates: Vec<Update>,
    /// The operation's own, then those that the invariant or a sibling ties to them.
    pub variables: Vec<VariableId>,
    /// The other operations. Those that touch its variables come first.
    pub siblings: Vec<&'a Operation>,
    /// The parameters that have a name, the `let`s included.
    pub params: Vec<Expr>,
    /// Those, what the operation reads, and what one or two look-ups reach from there.
    pub terms: Vec<Expr>,
}

/// Keeps the first of those that are written alike.
pub fn distinct(exprs: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let mut kept: Vec<Expr> = Vec::new();
    for expr in exprs {
        if !kept.iter().any(|known| known.same_as(&expr)) {
            kept.push(expr);
        }
    }
    kept
}

/// The values of an enum, in their order.
pub fn cases_of(spec: &Spec, ty: &Type) -> Vec<Expr> {
    let ids = spec.constants.keys_where(|it| it.unique && it.ty == *ty);
    ids.map(|id| constant(spec, id)).collect()
}

pub fn is_closed(expr: &Expr) -> bool {
    !expr.contains(&|part| matches!(part.kind, ExprKind::Local(_)))
}

pub fn is_param(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Param(..))
}

pub fn mentions(expr: &Expr, term: &Expr) -> bool {
    expr.contains(&|part| part.same_as(term))
}

/// The lesser and the greater side of a comparison, and whether it is strict.
pub fn order(expr: &Expr) -> Option<(&Expr, &Expr, bool)> {
    match &expr.kind {
        ExprKind::Binary(op @ (BinaryOp::Lt | BinaryOp::Le), low, high) => {
            Some((low, high, *op == BinaryOp::Lt))
        }
        ExprKind::Binary(op @ (BinaryOp::Gt | BinaryOp::Ge), high, low) => {
            Some((low, high, *op == BinaryOp::Gt))
        }
        _ => None,
    }
}

/// The conjuncts of every `requires`.
pub fn guards_of(operation: &Operation) -> impl Iterator<Item = &Expr> {
    let checks = operation.preconditions.iter().filter(|clause| clause.defines.is_none());
    checks.flat_map(|clause| &clause.conjuncts)
}

fn touched_by(operation: &Operation) -> Vec<VariableId> {
    let read = operation.conditions().flat_map(Expr::variables);
    operation.modifies.iter().copied().chain(read).collect()
}

impl<'a> Vocabulary<'a> {
    pub fn of(spec: &'a Spec, id: OperationId) -> Vocabulary<'a> {
        let operation = &spec.operations[id];
        let own = touched_by(operation);
        let clauses = spec.invariant.iter().map(Expr::variables);
        let tied = clauses.filter(|read| own.iter().any(|id| read.contains(id))).flatten();
        let near = own.iter().copied().chain(tied).unique().take(MOST_VARIABLES).collect_vec();
        let others = spec.operations.iter().filter(|other| other.name != operation.name);
        let distance = |other: &&Operation| {
            let touched = touched_by(other);
            near.iter().position(|id| touched.contains(id)).unwrap_or(near.len())
        };
        let siblings = others.sorted_by_cached_key(distance).take(MOST_SIBLINGS).collect_vec();
        let rest = siblings.iter().flat_map(|it| touched_by(it)).chain(spec.variables.keys());
        let variables = near.into_iter().chain(rest).unique().take(MOST_VARIABLES).collect();

        let named = (0..operation.params.len())
            .filter(|&at| at < operation.declared_params().len() || operation.is_let(at));
        let params = named.map(|at| operation.param(Side::First, at)).collect_vec();
        let (updates, terms) = (Update::all_of(spec, operation), params.clone());
        let mut it = Vocabulary { spec, operation, updates, variables, siblings, params, terms };
        it.look_around();
        it
    }

    fn look_around(&mut self) {
        let spec = self.spec;
        let written =
            guards_of(self.operation).chain(self.updates.iter().flat_map(Update::expressions));
        let read = written.flat_map(|expr| places_in(spec, expr)).filter(|it| is_closed(it));
        let fields = self.params.iter().flat_map(|param| parts_of(param, &[]));
        let constants = spec.constants.keys_where(|it| !it.unique && it.ty.as_map().is_none());
        let constants = constants.map(|id| constant(spec, id));
        self.terms =
            distinct(self.terms.iter().chain(read).cloned().chain(fields).chain(constants));
        let is_named = |term: &Expr| {
            let mut roles = self.operation.params.iter().enumerate();
            roles.any(|(at, it)| {
                matches!(&it.role, Role::Read(read) if read.same_as(term))
                    && self.operation.is_let(at)
            })
        };
        for _ in 0..2 {
            let keys = self.keys();
            let found = self.places(&self.variables, &keys).into_iter().chain(self.calls(&keys));
            let found = found.filter(|term| !is_named(term)).take(4 * MOST_TERMS);
            self.terms = distinct(self.terms.iter().cloned().chain(found));
            self.terms.truncate(MOST_TERMS.max(self.params.len()));
        }
    }

    pub fn is_in_effect(&self, term: &Expr) -> bool {
        self.updates.iter().flat_map(Update::expressions).any(|expr| mentions(expr, term))
    }

    /// Whether a `{:fresh}` argument selects it.
    pub fn is_new_row(&self, place: &Expr) -> bool {
        keys_of(self.spec, place).iter().any(|key| match key.kind {
            ExprKind::Param(_, at) => {
                self.operation.params.get(at).is_some_and(|it| matches!(it.role, Role::Fresh))
            }
            _ => false,
        })
    }

    /// Those in `modifies` that no update assigns.
    pub fn open_variables(&self) -> Vec<VariableId> {
        let assigned = self.updates.iter().map(|it| it.column(self.spec).variable).collect_vec();
        self.operation.modifies.iter().copied().filter(|id| !assigned.contains(id)).collect()
    }

    /// The update of `place`, be that a field of a record which is assigned whole.
    pub fn update_of(&self, place: &Expr) -> Option<Update> {
        let mut writes = self.updates.iter().flat_map(|update| update.with_fields(self.spec));
        writes.find(|update| update.target.same_as(place))
    }

    /// The terms that may select an entry.
    pub fn keys(&self) -> Vec<Expr> {
        self.terms.iter().filter(|it| is_param(it) || it.ty.is_opaque()).cloned().collect()
    }

    pub fn terms_of<'t>(&'t self, ty: &'t Type) -> impl Iterator<Item = &'t Expr> + Clone {
        self.terms.iter().filter(move |term| term.ty == *ty)
    }

    /// The entries and fields of `variables` that `keys` select.
    pub fn places(&self, variables: &[VariableId], keys: &[Expr]) -> Vec<Expr> {
        let wholes = variables.iter().map(|&id| self.spec.variable(id, Time::Now));
        wholes.flat_map(|whole| parts_of(&whole, keys).into_iter().take(MOST_ENTRIES)).collect()
    }

    /// The spec's own functions, applied to `keys`.
    fn calls(&self, keys: &[Expr]) -> Vec<Expr> {
        let mut calls = Vec::new();
        for (id, function) in self.spec.functions.iter_enumerated() {
            let is_plain = matches!(function.definition, Definition::Open | Definition::Body(_))
                && function.member.is_none()
                && function.type_params.is_empty()
                && function.span.file == self.operation.span.file;
            if !is_plain || function.state.iter().any(|it| !self.variables.contains(it)) {
                continue;
            }
            let fitting = |ty: &Type| keys.iter().filter(|it| it.ty == *ty).cloned().collect_vec();
            let choices = function.declared_params().iter().map(|param| fitting(&param.ty));
            for mut args in choices.multi_cartesian_product().take(MOST_TRANSLATIONS) {
                args.extend(function.state.iter().map(|&it| self.spec.variable(it, Time::Now)));
                let call = ExprKind::Call { function: id, type_args: Vec::new(), args };
                calls.push(Expr::new(call, function.result.clone(), Default::default()));
            }
        }
        calls
    }

    /// The ways to say in this operation what `exprs` say in a sibling. Each is a function that
    /// puts terms in place of the sibling's parameters; those with this one's parameters are first.
    pub fn translations(
        &self,
        sibling: &Operation,
        exprs: &[&Expr],
        may_stand_in: fn(&Expr) -> bool,
    ) -> Vec<impl Fn(&Expr) -> Expr + use<>> {
        let mut reads: Vec<Expr> = Vec::new();
        for (at, param) in sibling.params.iter().enumerate() {
            reads.push(match &param.role {
                Role::Read(read) if read.has_at_most(MOST_TERMS) => with_arguments(read, &reads),
                _ => sibling.param(Side::First, at),
            });
        }
        let exprs = exprs.iter().map(|expr| with_arguments(expr, &reads)).collect_vec();
        let choices = (0..sibling.params.len()).map(|at| {
            let param = sibling.param(Side::First, at);
            match exprs.iter().any(|expr| expr.contains(&|part| part.same_as(&param))) {
                true => self
                    .terms_of(&param.ty)
                    .filter(|it| may_stand_in(it))
                    .take(MOST_TRANSLATIONS / 2)
                    .cloned()
                    .collect(),
                false => vec![param],
            }
        });
        let chosen = choices.multi_cartesian_product().take(4 * MOST_TRANSLATIONS);
        let look_ups = |terms: &Vec<Expr>| terms.iter().filter(|it| !is_param(it)).count();
        let translation = |terms: Vec<Expr>| {
            let reads = reads.clone();
            move |expr: &Expr| with_arguments(&with_arguments(expr, &reads), &terms)
        };
        chosen.sorted_by_key(look_ups).take(MOST_TRANSLATIONS).map(translation).collect()
    }
}

fn with_arguments(expr: &Expr, arguments: &[Expr]) -> Expr {
    expr.replace(&mut |part| match part.kind {
        ExprKind::Param(_, at) => arguments.get(at).cloned(),
        _ => None,
    })
}

/// `place` unless it is a map, its fields, and its entries at `keys`, at any depth.
fn parts_of(place: &Expr, keys: &[Expr]) -> Vec<Expr> {
    if let Some(datatype) = place.ty.as_datatype() {
        let fields = datatype.layout.fields.iter().enumerate().unique_by(|(_, it)| &it.name);
        let inner = fields.flat_map(|(field, _)| parts_of(&datatype.read(place, field), keys));
        return std::iter::once(place.clone()).chain(inner).take(MOST_ENTRIES).collect();
    }
    let Some(map) = place.ty.as_map() else { return vec![place.clone()] };
    let is_set = map.params == 1 && matches!(map.keys[..], [Type::Bound { .. }]);
    let entry = |keys: Vec<Expr>| {
        place.select(keys.iter().filter(|_| is_set).map(|key| key.ty.clone()).collect(), keys)
    };
    let fitting =
        |ty: &Type| keys.iter().filter(|it| is_set || it.ty == *ty).cloned().collect_vec();
    let entries = map.keys.iter().map(fitting).multi_cartesian_product().take(MOST_ENTRIES);
    entries.filter_map(entry).flat_map(|it| parts_of(&it, keys)).take(MOST_ENTRIES).collect()
}
