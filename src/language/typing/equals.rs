//! Chooses the `@equals` by which each state variable is compared.

use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::StateAccess;
use super::scope::{Meaning, Namespace};
use super::types::written;
use super::unify::BROKEN;
use super::{Builder, Import, limits};
use crate::language::syntax::tree::{self, Equals, Section, TypeKind};
use crate::spec::{BinaryOp, Expr, Local, Time, Type, VariableId};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{MAX_FILE_SIZE, Span};

const PLACE: StateAccess = StateAccess::Stateless("an `@equals`");

/// The spec's own clauses, by their type.
#[derive(Default)]
struct EqualsClauses<'a> {
    as_written: FxHashMap<String, Vec<&'a Equals>>,
    expanded: FxHashMap<Type, Vec<&'a Equals>>,
}

impl<'a> Builder<'a> {
    pub(super) fn equalities(&mut self) {
        let file = self.file;
        self.imports.iter().for_each(|import| self.check_datatype(import));
        let mut clauses = EqualsClauses::default();
        for clause in &file.equals {
            let ty = self.checker(PLACE).resolve_type(&clause.ty);
            self.check_alone(&clause.body, &ty);
            clauses.as_written.entry(written(&clause.ty)).or_default().push(clause);
            clauses.expanded.entry(ty).or_default().push(clause);
        }
        let keywords = file.sections.iter().filter(|(section, _)| *section == Section::Equals);
        let lost_one =
            keywords.count() > file.equals.len() || clauses.expanded.contains_key(&BROKEN);

        let mut missing = FxHashSet::default();
        let mut copied = 0;
        for (id, binding) in (0..).map(VariableId::new).zip(&file.variables) {
            let [this, other] = [Time::Now, Time::Old].map(|time| self.spec.variable(id, time));
            if this.ty == BROKEN {
                continue;
            }
            let equality = if let Some(body) = self.choose(binding, &this.ty, &clauses) {
                copied += body.span.range().len();
                if copied > MAX_FILE_SIZE {
                    return self.recorder.report(limits::equals_too_large(body.span));
                }
                self.compare(body, [this, other])
            } else {
                if this.ty.as_map().is_some() && !lost_one && missing.insert(this.ty.clone()) {
                    self.recorder.report(missing_equals(binding, file));
                }
                Some(Expr::binary(BinaryOp::Eq, this, other).at(binding.name.span))
            };
            if let Some(equality) = equality {
                self.spec.variables[id].equality = equality;
            }
        }
    }

    fn choose(
        &mut self,
        binding: &tree::Binding,
        ty: &Type,
        clauses: &EqualsClauses<'a>,
    ) -> Option<&'a tree::Expr> {
        let as_written = clauses.as_written.get(&written(&binding.ty));
        if as_written.is_none()
            && let TypeKind::Named(name, _) = &binding.ty.kind
            && let Some(import) = self.imports.iter().find(|i| i.library.name.text == name.text)
            && let Some(body) = &import.library.equals
        {
            return Some(body);
        }
        let candidates = as_written.or(clauses.expanded.get(ty))?;
        if let [first, second, ..] = candidates[..] {
            let declared = written(&binding.ty);
            let message = format!("two `@equals` clauses apply to `{}`", binding.name.text);
            let help = match as_written {
                Some(_) => "remove one, or give each its own type synonym".to_owned(),
                None => format!("declare it by one of their types, or write one for `{declared}`"),
            };
            self.recorder.report(
                Diagnostic::error("ambiguous-equals", message)
                    .at(binding.name.span, format!("this is `{declared}`"))
                    .at(first.ty.span, "one clause")
                    .at(second.ty.span, "another")
                    .help(help),
            );
        }
        candidates.first().map(|clause| &clause.body)
    }

    fn check_datatype(&mut self, Import { library, .. }: &Import) {
        let Some(body) = &library.equals else { return };
        let mut checker = self.checker(PLACE);
        let ty = match checker.global(Namespace::Type, &library.name) {
            Some(Meaning::Constructor { arity: 0 }) => Type::named(&library.name.text, Vec::new()),
            Some(Meaning::Synonym { params, body }) if params.is_empty() => body.clone(),
            // With parameters, it is checked at the type of each variable.
            _ => return,
        };
        self.check_alone(body, &ty);
    }

    /// Finds a clause's errors even if no variable uses it.
    fn check_alone(&mut self, body: &tree::Expr, ty: &Type) {
        let stand_in = |name| Local::new(name, ty.clone(), Span::default()).expr();
        self.compare(body, ["@this", "@other"].map(stand_in));
    }

    fn compare(&mut self, body: &tree::Expr, compared: [Expr; 2]) -> Option<Expr> {
        let mut checker = self.checker(PLACE);
        checker.compared = Some(compared);
        checker.clause(body, Some(&Type::Bool))
    }
}

fn missing_equals(binding: &tree::Binding, file: &tree::SpecFile) -> Diagnostic {
    let ty = written(&binding.ty);
    let clause = format!("@equals {ty} @as @this == @other;");
    let message = format!("`{}` is a map, so it needs an `@equals` for `{ty}`", binding.name.text);
    let mut help = format!("to compare it entry by entry, add after the variables: {clause}");
    if let Some(table) = as_table(&binding.ty) {
        help += &format!(" or import `Table`, and declare it as `{table}`");
    }
    let error = Diagnostic::error("missing-equals", message)
        .at(binding.name.span, "nothing says when two replicas agree on this")
        .help(help);
    match file.sections.iter().find(|(section, _)| *section > Section::Variables) {
        Some((_, next)) => {
            error.fix("Add the `@equals`", Span { end: next.start, ..*next }, clause + "\n")
        }
        None => error,
    }
}

/// A map with one key, in the words of the library `Table`.
fn as_table(ty: &tree::Type) -> Option<String> {
    let TypeKind::Map { params, keys, value } = &ty.kind else { return None };
    let ([], [key]) = (params.as_slice(), keys.as_slice()) else { return None };
    let [key, value] = [key, value].map(|part| {
        let text = as_table(part).unwrap_or_else(|| written(part));
        if text.contains([' ', '[']) { format!("({text})") } else { text }
    });
    Some(format!("Table {key} {value}"))
}
