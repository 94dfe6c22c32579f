//! Types `x->field`, `x->(field := value)` and `x is Constructor`.

use std::sync::Arc;

use itertools::Itertools;

use super::checker::TypeChecker;
use super::scope::{Meaning, Namespace};
use super::unify::BROKEN;
use super::unknown::nearest;
use crate::language::syntax::tree::{self, Name};
use crate::spec::{BinaryOp, Datatype, Definition, Expr, ExprKind, Primitive, Type};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::text::source::Span;

impl TypeChecker<'_> {
    /// Reads the field, or updates it if there is a `new` value.
    pub fn field(
        &mut self,
        value: &tree::Expr,
        name: &Name,
        new: Option<&tree::Expr>,
        span: Span,
    ) -> Expr {
        let value = self.infer(value);
        let Some((datatype, field)) = self.find_field(&value, name) else {
            return self.broken(span);
        };
        let read = datatype.read(&value, field);
        if let ExprKind::Call { function, .. } = read.kind {
            self.recorder.refer(name.span, self.spec.functions[function].span);
        }
        match new {
            Some(new) => datatype.update(&value, field, self.expect(new, &read.ty)).at(span),
            None => read.at(span),
        }
    }

    fn find_field(&mut self, value: &Expr, name: &Name) -> Option<(Arc<Datatype>, usize)> {
        let ty = self.unifier.resolve(&value.ty);
        let datatype = ty.as_datatype();
        if let Some(field) = datatype.and_then(|it| it.layout.field_named(&name.text)) {
            return Some((datatype?.clone(), field));
        } else if ty == BROKEN {
            return None;
        }
        let message = format!("`{ty}` has no field `{}`", name.text);
        let error = Diagnostic::error("unknown-field", message).at(name.span, "");
        self.error(match datatype {
            Some(datatype) => suggest(error, datatype, name),
            None if ty == Type::Bool => error.help("for an implication, write `==>`"),
            None if ty.as_map().is_some() => error.help("read one entry first, with `[…]`"),
            None => error.help("only a `datatype` has fields"),
        });
        None
    }

    pub fn test(&mut self, value: &tree::Expr, name: &Name, span: Span) -> Expr {
        let value = self.infer(value);
        self.constructor_test(value, name).map_or_else(|| self.broken(span), |test| test.at(span))
    }

    fn constructor_test(&mut self, value: Expr, name: &Name) -> Option<Expr> {
        let (ty, spec) = (self.unifier.resolve(&value.ty), self.spec);
        let is_declared = self.is_global(Namespace::Function, &name.text);
        let meaning = match is_declared {
            false if self.is_global(Namespace::Value, &name.text) => None,
            _ => Some(self.global(Namespace::Function, name)?),
        };
        match meaning {
            _ if ty == BROKEN => return None,
            Some(&Meaning::Constant(id)) if self.unifier.unify(&ty, &spec.constants[id].ty) => {
                let constant = ExprKind::Constant(id);
                let constant = Expr::new(constant, spec.constants[id].ty.clone(), name.span);
                return Some(Expr::binary(BinaryOp::Eq, value, constant));
            }
            Some(&Meaning::Function(id)) => {
                let function = &spec.functions[id];
                if let Definition::Primitive(Primitive::Construct(at)) = function.definition
                    && let Some((own, other)) = ty.as_datatype().zip(function.result.as_datatype())
                    && own.layout == other.layout
                {
                    return Some(own.test(&value, at));
                }
            }
            _ => {}
        }
        let message = format!("`{}` is no constructor of `{ty}`", name.text);
        let help = match ty.as_datatype() {
            Some(it) => format!("it has {}", english::quoted(&it.layout.constructors, ", ")),
            None => "`is` tells the constructors of a `datatype` apart; compare with `==`".into(),
        };
        let error = Diagnostic::error("type-mismatch", message).at(name.span, "");
        self.error(error.at(value.span, format!("this is `{ty}`")).help(help));
        None
    }
}

fn suggest(error: Diagnostic, datatype: &Datatype, name: &Name) -> Diagnostic {
    let names = datatype.layout.fields.iter().map(|field| field.name.as_str());
    let has_it = |ty: &Type| ty.as_datatype().and_then(|it| it.layout.field_named(&name.text));
    let holder = names.clone().zip(datatype.field_types()).find(|(_, ty)| has_it(ty).is_some());
    let meant = holder.map(|(outer, _)| format!("{outer}->{}", name.text));
    match meant.or_else(|| nearest(&name.text, names.clone()).map(str::to_owned)) {
        Some(meant) => error.help(format!("did you mean `{meant}`?")).fix(
            format!("Change to `{meant}`"),
            name.span,
            meant,
        ),
        None if datatype.layout.fields.is_empty() => error,
        None => error.help(format!("it has {}", english::quoted(names.unique(), ", "))),
    }
}
