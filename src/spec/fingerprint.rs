//! What a part of a spec means, in a form that can be compared with that of another spec.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use super::{
    Definition, Example, Expr, ExprKind, Local, Operation, Outcome, Role, Spec, Type, TypeVar,
};

/// The whole structure, so equal fingerprints mean the same. Positions are left out, and so are the
/// names of bound variables. Declarations are named by their ids, which
/// [`Fingerprint::of_declarations`] fixes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(Vec<u8>);

impl Fingerprint {
    /// Everything but the operations, the examples and the restrictions.
    pub fn of_declarations(spec: &Spec) -> Fingerprint {
        Encoder::run(|out| {
            out.put(spec.store);
            out.each(&spec.constants, |out, constant| {
                out.put((&constant.name, &constant.ty, constant.unique))
            });
            out.each(&spec.functions, |out, function| {
                out.put((&function.name, discriminant(&function.definition)));
                out.binding(&function.type_params, &function.params, |out| {
                    out.ty(&function.result);
                    if let Definition::Body(body) | Definition::Recursive(body) =
                        &function.definition
                    {
                        out.expr(body);
                    }
                });
            });
            out.each(&spec.variables, |out, variable| {
                out.put((&variable.name, &variable.ty));
                out.expr(&variable.equality);
            });
            out.each(&spec.axioms, Encoder::expr);
            out.each(&spec.invariant, Encoder::expr);
            out.each(&spec.start, |out, start| out.each(start, Encoder::expr));
        })
    }

    pub fn of_operation(operation: &Operation) -> Fingerprint {
        let Operation {
            name,
            params,
            modifies,
            requires,
            origin_requires,
            ensures,
            claims,
            preconditions: _,
            isolation: _,
            body: _,
            span: _,
        } = operation;
        Encoder::run(|out| {
            out.put((name, modifies));
            out.each(params, |out, param| {
                out.put((&param.ty, discriminant(&param.role)));
                if let Role::Read(read) = &param.role {
                    out.expr(read);
                }
            });
            for clauses in [requires, origin_requires, ensures, claims] {
                out.each(clauses, Encoder::expr);
            }
        })
    }

    /// It leaves out which operations are called.
    pub fn of_example(example: &Example) -> Fingerprint {
        let Example { names, given, calls, alongside, outcome, span: _ } = example;
        Encoder::run(|out| {
            out.binding(&[], names, |out| {
                out.each(given, Encoder::expr);
                out.each(calls, |out, (_, arguments)| out.each(arguments, Encoder::expr));
                out.put(alongside);
                out.put(discriminant(outcome));
                if let Outcome::Expect(expected) = outcome {
                    out.each(expected, Encoder::expr);
                }
            })
        })
    }

    pub fn of_expr(expr: &Expr) -> Fingerprint {
        Encoder::run(|out| out.expr(expr))
    }
}

/// Keeps all that is hashed, which `Hash` promises to be free of ambiguity.
#[derive(Default)]
struct Encoder {
    bytes: Vec<u8>,
    type_vars: Vec<TypeVar>,
    locals: Vec<Local>,
}

impl Hasher for Encoder {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    fn finish(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl Encoder {
    fn run(work: impl FnOnce(&mut Encoder)) -> Fingerprint {
        let mut encoder = Encoder::default();
        work(&mut encoder);
        Fingerprint(encoder.bytes)
    }

    fn put(&mut self, value: impl Hash) {
        value.hash(self);
    }

    fn each<T>(&mut self, items: impl IntoIterator<Item = T>, encode: impl Fn(&mut Encoder, T)) {
        for item in items {
            self.put(true);
            encode(self, item);
        }
        self.put(false);
    }

    fn binding(
        &mut self,
        type_vars: &[TypeVar],
        locals: &[Local],
        body: impl FnOnce(&mut Encoder),
    ) {
        let outer = (self.type_vars.len(), self.locals.len());
        self.type_vars.extend_from_slice(type_vars);
        self.locals.extend_from_slice(locals);
        self.put(type_vars.len());
        self.each(locals, |out, local| out.ty(&local.ty));
        body(self);
        self.type_vars.truncate(outer.0);
        self.locals.truncate(outer.1);
    }

    fn ty(&mut self, ty: &Type) {
        self.put(discriminant(ty));
        match ty {
            Type::Var(var) => self.put(self.type_vars.iter().rposition(|other| other == var)),
            Type::Named(named) => self.put(&named.name),
            Type::Map(map) => self.put(map.params),
            Type::Data(datatype) => self.put(&datatype.layout),
            _ => self.put(ty),
        }
        self.each(ty.parts(), Encoder::ty);
    }

    fn expr(&mut self, expr: &Expr) {
        self.put(discriminant(&expr.kind));
        self.ty(&expr.ty);
        match &expr.kind {
            ExprKind::Literal(value) => self.put(value),
            ExprKind::Local(local) => {
                self.put(self.locals.iter().rposition(|other| other == local))
            }
            ExprKind::Constant(id) => self.put(id),
            ExprKind::Variable(id, time) => self.put((id, time)),
            ExprKind::Param(side, index) => self.put((side, index)),
            ExprKind::Call { function, type_args, .. } => {
                self.put(function);
                self.each(type_args, Encoder::ty);
            }
            ExprKind::Select { type_args, .. } | ExprKind::Update { type_args, .. } => {
                self.each(type_args, Encoder::ty)
            }
            ExprKind::Unary(op, _) => self.put(op),
            ExprKind::Binary(op, ..) => self.put(op),
            ExprKind::And(_) | ExprKind::Or(_) | ExprKind::If(..) => {}
            ExprKind::Bind { binder, type_params, locals, body } => {
                self.put(binder);
                return self.binding(type_params, locals, |out| out.expr(body));
            }
        }
        self.each(expr.children(), Encoder::expr);
    }
}
