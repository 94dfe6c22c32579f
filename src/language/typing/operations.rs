//! Operations and examples.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::apply::wrong_argument_count;
use super::attributes::find;
use super::checker::{StateAccess, TypeChecker};
use super::index::DeclarationKind;
use super::scope::{Meaning, Namespace};
use super::types::written;
use super::unify::BROKEN;
use super::{Builder, limits};
use crate::language::syntax::tree::{self, Attribute, ClauseKind, Name, Procedure};
use crate::spec::coordination::lock::LockModel;
use crate::spec::{
    BinaryOp, Example, Expr, ExprKind, Operation, OperationId, Outcome, Parameter, Precondition,
    Role, Side, Time, Type, VariableId,
};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

impl Builder<'_> {
    pub(super) fn operations(&mut self) {
        let file = self.file;
        if let Some(first_extra) = file.operations.get(limits::OPERATIONS) {
            let count = file.operations.len();
            return self.recorder.report(limits::too_many_operations(count, first_extra.name.span));
        }
        for procedure in &file.operations {
            let (name, doc) = (&procedure.name, &procedure.doc);
            let params = procedure.params.iter().map(written_parameter).join(", ");
            let signature = format!("procedure {}({params})", name.text);
            self.recorder.declare(name, DeclarationKind::Operation, signature, doc);
            self.enter(
                Namespace::Operation,
                name,
                Meaning::Operation(self.spec.operations.next_key()),
            );
            let mut locks = std::mem::take(&mut self.spec.locks);
            let operation = self.checker(StateAccess::State).operation(procedure, &mut locks);
            self.spec.locks = locks;
            self.spec.operations.push(operation);
        }
        for example in &file.examples {
            let example = self.checker(StateAccess::State).example(example);
            self.spec.examples.push(example);
        }
    }
}

impl TypeChecker<'_> {
    fn operation(&mut self, procedure: &Procedure, locks: &mut LockModel) -> Operation {
        let (name, span) = (procedure.name.text.clone(), procedure.name.span);
        let mut operation = Operation { name, span, ..Operation::default() };
        let modified = self.modifies(procedure);
        let lets = procedure.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Let(_, name, value) => Some((name, value, clause.span)),
            _ => None,
        });
        let declared = procedure.params.iter().map(|binding| &binding.name);
        self.require_distinct(declared.chain(lets.clone().map(|(name, ..)| name)));
        procedure.params.iter().for_each(|binding| self.parameter(&mut operation, binding));
        let readings: Vec<_> = lets
            .map(|(name, value, span)| self.reading(&mut operation, name, value, span))
            .collect();

        let mut readings = readings.into_iter().zip(procedure.params.len()..);
        for clause in &procedure.clauses {
            self.place = StateAccess::State;
            match &clause.kind {
                ClauseKind::Modifies(_) => {}
                ClauseKind::Acquires(attributes, written) => {
                    self.acquires(attributes, written, locks)
                }
                ClauseKind::Isolation(name) => self.isolation(&mut operation, name),
                ClauseKind::Let(attributes, ..) => {
                    if let Some((Some(equation), index)) = readings.next() {
                        let written = (&attributes[..], clause.span);
                        add_precondition(&mut operation, written, vec![equation], Some(index));
                    }
                }
                ClauseKind::Requires(attributes, condition) => {
                    let conjuncts = self.conjuncts([condition]);
                    add_precondition(&mut operation, (attributes, clause.span), conjuncts, None);
                }
                ClauseKind::Ensures(effect) => {
                    self.place = StateAccess::Transition;
                    operation.ensures.extend(self.conjuncts([effect]));
                }
            }
        }
        if let Some(statements) = &procedure.body {
            operation.claims = std::mem::take(&mut operation.ensures);
            let listing =
                procedure.clauses.iter().rfind(|it| matches!(it.kind, ClauseKind::Modifies(_)));
            self.body(
                &mut operation,
                statements,
                modified.as_deref().zip(listing.map(|it| it.span)),
            );
        } else if let Some(modified) = modified {
            operation.modifies = modified;
            self.warn_of_unlisted_writes(procedure, &operation);
        }
        operation
    }

    fn add_parameter(&mut self, operation: &mut Operation, name: &Name, ty: Type, role: Role) {
        operation.params.push(Parameter { name: name.text.clone(), ty, role, span: name.span });
        self.bind(&name.text, operation.param(Side::First, operation.params.len() - 1));
    }

    fn parameter(&mut self, operation: &mut Operation, binding: &tree::Binding) {
        self.refuse_where(binding, "move the condition to a `requires`");
        let ty = self.resolve_type(&binding.ty);
        let role = self.role(&binding.attributes, &ty);
        let signature = written_parameter(binding);
        self.recorder.declare(&binding.name, DeclarationKind::Parameter, signature, "");
        self.add_parameter(operation, &binding.name, ty, role);
    }

    fn role(&mut self, attributes: &[Attribute], ty: &Type) -> Role {
        let (role, name) = match (find(attributes, "fresh"), find(attributes, "replica")) {
            (None, None) => return Role::Plain,
            (Some(name), None) => (Role::Fresh, name),
            (None, Some(name)) => (Role::Replica, name),
            (Some(_), Some(name)) => {
                let message = "a parameter cannot be both `{:fresh}` and `{:replica}`";
                self.error(
                    Diagnostic::error("misplaced-attribute", message)
                        .at(name.span, "a second role")
                        .help("keep one of them"),
                );
                return Role::Plain;
            }
        };
        // A record of numbers, such as a stamp, has values without end.
        let is_stamp = ty.as_datatype().is_some_and(|it| {
            it.layout.constructors.len() == 1 && it.field_types().iter().any(Type::is_number)
        });
        if matches!(ty, Type::Bool | Type::Map(_) | Type::Data(_))
            && !(is_stamp && name.text == "fresh")
        {
            let message = format!("a parameter of type `{ty}` cannot be `{{:{}}}`", name.text);
            self.error(
                Diagnostic::error("misplaced-attribute", message)
                    .at(name.span, "this is for identifiers")
                    .help("use a number, or a type of its own such as `type Id;`"),
            );
        }
        role
    }

    /// Adds the hidden parameter of a `let`, and gives the precondition that fixes it.
    fn reading(
        &mut self,
        operation: &mut Operation,
        name: &Name,
        value: &tree::Expr,
        span: Span,
    ) -> Option<Expr> {
        let value = self.clause(value, None).unwrap_or_else(|| self.broken(span));
        let is_sound = value.ty != BROKEN;
        let ty = if is_sound { format!(": {}", value.ty) } else { String::new() };
        self.recorder.declare(name, DeclarationKind::Local, format!("let {}{ty}", name.text), "");
        self.add_parameter(operation, name, value.ty.clone(), Role::Read(value.clone()));
        let hidden = operation.param(Side::First, operation.params.len() - 1);
        is_sound.then(|| Expr::binary(BinaryOp::Eq, hidden, value).at(span))
    }

    /// The variables in the order written; `None` if one of the names has an error.
    fn modifies(&mut self, procedure: &Procedure) -> Option<Vec<VariableId>> {
        let variable = |name: &Name| {
            let is_parameter = procedure.params.iter().any(|p| p.name.text == name.text);
            let what = if is_parameter {
                "a parameter"
            } else if let &Meaning::Variable(id) = self.global(Namespace::Value, name)? {
                return Some(id);
            } else {
                "a constant"
            };
            let message = format!("`{}` is {what}, so it cannot be modified", name.text);
            self.error(
                Diagnostic::error("not-a-variable", message)
                    .at(name.span, "not a state variable")
                    .help("only what `@variables` declares can change"),
            );
            None
        };
        let variables: Vec<_> = modified_names(procedure).map(variable).collect();
        variables.into_iter().unique().collect()
    }

    fn warn_of_unlisted_writes(&mut self, procedure: &Procedure, operation: &Operation) {
        let mut unlisted = BTreeMap::new();
        for effect in operation.ensures.iter().filter(|effect| !says_unchanged(effect)) {
            let mut reads = BTreeMap::new();
            effect.walk(&mut |part| {
                if let ExprKind::Variable(id, time) = part.kind {
                    reads.entry((id, time)).or_insert(part.span);
                }
            });
            for (&(id, time), &span) in &reads {
                let is_related = time == Time::Now && reads.contains_key(&(id, Time::Old));
                if is_related && !operation.modifies.contains(&id) {
                    unlisted.entry(id).or_insert(span);
                }
            }
        }
        for (id, span) in unlisted {
            let name = &self.spec.variables[id].name;
            let (after, insertion) = match modified_names(procedure).last() {
                Some(last) => (last.span, format!(", {name}")),
                None => (procedure.header, format!("\n    modifies {name};")),
            };
            let message = format!(
                "`{}` relates `{name}` to `old({name})` but cannot change it",
                operation.name
            );
            self.recorder.report(
                Diagnostic::warning("missing-modifies", message)
                    .at(span, "the same as before the call")
                    .help(format!("add `{name}` to `modifies`"))
                    .fix(
                        format!("Add `{name}` to `modifies`"),
                        Span { start: after.end, ..after },
                        insertion,
                    ),
            );
        }
    }

    fn example(&mut self, example: &tree::Example) -> Example {
        let names = self.bind_all(&example.names);
        let given = self.conjuncts(&example.given);
        let calls =
            example.calls.iter().filter_map(|(name, args)| self.example_call(name, args)).collect();
        self.place = StateAccess::Transition;
        let outcome = match &example.outcome {
            tree::Outcome::Expect(expected) => Outcome::Expect(self.conjuncts(expected)),
            tree::Outcome::Refused => Outcome::Refused,
            tree::Outcome::Blank => Outcome::Blank,
        };
        if let Some(&at) = example.alongside.get(limits::MAX_RACES) {
            self.error(limits::too_many_races(example.calls[at].0.span));
        }
        let alongside = example.alongside.clone();
        Example { names, given, calls, alongside, outcome, span: example.span }
    }

    fn example_call(
        &mut self,
        name: &Name,
        args: &[tree::Expr],
    ) -> Option<(OperationId, Vec<Expr>)> {
        let &Meaning::Operation(id) = self.global(Namespace::Operation, name)? else { return None };
        let params = self.spec.operations[id].declared_params();
        if params.len() != args.len() {
            let params = params.iter().map(|param| (param.name.as_str(), &param.ty)).collect();
            self.error(wrong_argument_count(name, params, args.len()));
            return None;
        }
        let args = args.iter().zip(params).map(|(arg, param)| self.clause(arg, Some(&param.ty)));
        Some((id, args.collect_vec().into_iter().collect::<Option<_>>()?))
    }
}

/// Adds a `requires` or a `let`.
fn add_precondition(
    operation: &mut Operation,
    (attributes, span): (&[Attribute], Span),
    conjuncts: Vec<Expr>,
    defines: Option<usize>,
) {
    let [is_origin, is_locked] = ["origin", "locked"].map(|name| find(attributes, name).is_some());
    let list = if is_origin { &mut operation.origin_requires } else { &mut operation.requires };
    list.extend(conjuncts.iter().cloned());
    operation.preconditions.push(Precondition { conjuncts, defines, is_origin, is_locked, span });
}

fn modified_names(procedure: &Procedure) -> impl Iterator<Item = &Name> {
    procedure.clauses.iter().flat_map(|clause| match &clause.kind {
        ClauseKind::Modifies(names) => names.as_slice(),
        _ => &[],
    })
}

/// Whether `effect` is `v == old(v)`, either way round.
fn says_unchanged(effect: &Expr) -> bool {
    let ExprKind::Binary(BinaryOp::Eq, left, right) = &effect.kind else { return false };
    matches!((&left.kind, &right.kind), (ExprKind::Variable(a, _), ExprKind::Variable(b, _)) if a == b)
}

fn written_parameter(binding: &tree::Binding) -> String {
    let attributes = binding.attributes.iter().map(|a| format!("{{:{}}} ", a.name.text)).join("");
    format!("{attributes}{}: {}", binding.name.text, written(&binding.ty))
}
