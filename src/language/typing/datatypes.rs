//! Declares datatypes: an enum as unique constants, and any other with a function for each member.

use std::sync::Arc;

use itertools::Itertools;

use super::checker::{StateAccess, TypeChecker};
use super::index::DeclarationKind as Kind;
use super::scope::{Meaning, Namespace};
use super::unify::BROKEN;
use super::{Builder, limits, signature};
use crate::language::syntax::tree;
use crate::spec::{
    BinaryOp, Binder, Constant, Datatype, Definition, Expr, ExprKind, Field, Function, FunctionId,
    Layout, Local, Member, Primitive, Type, TypeVar,
};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

pub(super) fn is_enum(source: &tree::Datatype) -> bool {
    source.params.is_empty() && source.constructors.iter().all(|it| it.fields.is_empty())
}

impl Builder<'_> {
    pub(super) fn enumeration(&mut self, source: &tree::Datatype) {
        let (ty, span) = (Type::named(&source.name.text, Vec::new()), source.name.span);
        let value = Local::new("value", ty.clone(), span);
        let mut cases = Vec::new();
        for constructor in &source.constructors {
            let (name, span) = (constructor.name.text.clone(), constructor.name.span);
            let constant = Constant { name, ty: ty.clone(), unique: true, span };
            let id = self.spec.constants.push_and_get_key(constant);
            self.enter_constructor(source, constructor, Meaning::Constant(id));
            let constant = Expr::new(ExprKind::Constant(id), ty.clone(), span);
            cases.push(Expr::binary(BinaryOp::Eq, value.expr(), constant));
        }
        let closed = Expr::quantified(Binder::Forall, vec![value], Expr::any(cases));
        self.spec.axioms.push(closed.at(span));
    }

    /// Gives its type parameters, and the type over those.
    pub(super) fn datatype(&mut self, source: &tree::Datatype) -> (Vec<TypeVar>, Type) {
        let mut checker = self.checker(StateAccess::Stateless("a declaration"));
        let params = checker.bind_type_params(&source.params);
        let Some(datatype) = checker.resolve_datatype(source, &params) else {
            for constructor in &source.constructors {
                self.enter_constructor(source, constructor, Meaning::Disputed);
            }
            return (params, BROKEN);
        };
        let first_absent = self.spec.functions.len() + datatype.layout.members().count();
        let mut members =
            Members { source, datatype: &datatype, params: &params, first_absent, absent: vec![] };
        for member in datatype.layout.members() {
            let id = self.spec.functions.push_and_get_key(members.function(member));
            if let Member::Primitive(Primitive::Construct(at)) = member {
                self.enter_constructor(source, &source.constructors[at], Meaning::Function(id));
            }
        }
        self.spec.functions.extend(members.absent);
        (params, Type::Data(datatype))
    }

    /// One without fields is a value too.
    fn enter_constructor(
        &mut self,
        source: &tree::Datatype,
        constructor: &tree::Constructor,
        meaning: Meaning,
    ) {
        let tree::Constructor { name, fields, doc } = constructor;
        let kind = if fields.is_empty() { Kind::Constant } else { Kind::Function };
        self.recorder.declare(name, kind, signature::of_constructor(source, constructor), doc);
        for field in fields {
            self.recorder.declare(&field.name, Kind::Field, signature::of_field(field), "");
        }
        if fields.is_empty() {
            self.enter(Namespace::Value, name, meaning.clone());
        }
        self.enter(Namespace::Function, name, meaning);
    }
}

fn fields(source: &tree::Datatype) -> impl Iterator<Item = (usize, &tree::Binding)> {
    let constructors = source.constructors.iter().enumerate();
    constructors.flat_map(|(at, it)| it.fields.iter().map(move |field| (at, field)))
}

impl TypeChecker<'_> {
    fn resolve_datatype(
        &mut self,
        source: &tree::Datatype,
        params: &[TypeVar],
    ) -> Option<Arc<Datatype>> {
        if source.constructors.len() + fields(source).count() > limits::DATATYPE_SIZE {
            self.error(limits::datatype_too_large(source.name.span));
            return None;
        }
        for constructor in &source.constructors {
            self.require_distinct(constructor.fields.iter().map(|field| &field.name));
        }
        let mut typed: Vec<(&tree::Binding, Type)> = Vec::new();
        for (_, field) in fields(source) {
            self.refuse_where(field, "state the condition in `@invariant`");
            let ty = self.resolve_type(&field.ty);
            let namesake = typed.iter().find(|(other, _)| other.name.text == field.name.text);
            if let Some((other, _)) = namesake.filter(|(_, it)| *it != ty && !self.failed) {
                let message = format!("the field `{}` has two types", field.name.text);
                self.error(
                    Diagnostic::error("type-mismatch", message)
                        .at(field.ty.span, "this one")
                        .at(other.ty.span, "and this one")
                        .help("give them one type, or two names"),
                );
            }
            typed.push((field, ty));
        }
        let field = |(constructor, it): (usize, &tree::Binding)| Field {
            name: it.name.text.clone(),
            constructor,
        };
        let layout = Arc::new(Layout {
            name: source.name.text.clone(),
            arity: params.len(),
            constructors: source.constructors.iter().map(|it| it.name.text.clone()).collect(),
            fields: fields(source).map(field).collect(),
            first_function: self.spec.functions.next_key(),
        });
        let parts = params.iter().cloned().map(Type::Var).chain(typed.into_iter().map(|it| it.1));
        let datatype = Arc::new(Datatype { layout, parts: parts.collect() });
        if !limits::type_fits(&Type::Data(datatype.clone())) {
            self.error(limits::type_too_large(source.name.span));
        }
        (!self.failed).then_some(datatype)
    }
}

/// Writes the functions of one datatype.
struct Members<'a> {
    source: &'a tree::Datatype,
    datatype: &'a Arc<Datatype>,
    params: &'a [TypeVar],
    /// The functions for absent fields follow all the others.
    first_absent: usize,
    absent: Vec<Function>,
}

impl Members<'_> {
    fn function(&mut self, member: Member) -> Function {
        let (datatype, source) = (self.datatype, self.source);
        let whole = Type::Data(datatype.clone());
        let this = Local::new("this", whole.clone(), Span::default());
        let of_field = |at: usize| {
            let (_, binding) = fields(source).nth(at).expect("the layout has the source's fields");
            (&binding.name, datatype.field_types()[at].clone())
        };
        let (name, params, result, definition) = match member {
            Member::Primitive(primitive) => {
                let (name, params, result) = match primitive {
                    Primitive::Construct(at) => {
                        (&source.constructors[at].name, self.locals(at), whole)
                    }
                    Primitive::Test(at) => (&source.constructors[at].name, vec![this], Type::Bool),
                    Primitive::Stored(at) => (of_field(at).0, vec![this], of_field(at).1),
                };
                (name, params, result, Definition::Primitive(primitive))
            }
            Member::Read(at) => {
                let (body, (name, ty)) = (self.read(&this.expr(), at), of_field(at));
                (name, vec![this], ty, Definition::Body(body))
            }
            Member::Update(at) => {
                let (name, ty) = of_field(at);
                let new = Local::new("new", ty, Span::default());
                let body = self.update(&this.expr(), at, &new.expr());
                (name, vec![this, new], whole, Definition::Body(body))
            }
            Member::Absent => unreachable!("a layout does not list these"),
        };
        let (name, span) = (name.text.clone(), name.span);
        Function { name, span, definition, ..self.declared(member, params, result) }
    }

    fn declared(&self, member: Member, params: Vec<Local>, result: Type) -> Function {
        Function {
            name: String::new(),
            type_params: self.params.to_vec(),
            params,
            result,
            definition: Definition::Open,
            member: Some(member),
            state: Vec::new(),
            span: self.source.name.span,
        }
    }

    fn locals(&self, constructor: usize) -> Vec<Local> {
        let Datatype { layout, .. } = &**self.datatype;
        let local = |at: usize| {
            let ty = self.datatype.field_types()[at].clone();
            Local::new(&layout.fields[at].name, ty, Span::default())
        };
        layout.fields_of(constructor).map(local).collect()
    }

    /// The place among one constructor's fields of the one with the name of `field`.
    fn namesake(&self, field: usize, constructor: usize) -> Option<usize> {
        let layout = &self.datatype.layout;
        let own = &layout.fields[layout.fields_of(constructor)];
        own.iter().position(|it| it.name == layout.fields[field].name)
    }

    fn read(&mut self, this: &Expr, field: usize) -> Expr {
        let (datatype, layout) = (self.datatype, &self.datatype.layout);
        let case = |constructor: usize| {
            let mut stored = datatype.stored(this, constructor);
            if let Some(at) = self.namesake(field, constructor) {
                return (constructor, stored.swap_remove(at));
            }
            let ty = datatype.field_types()[field].clone();
            let name =
                format!("{}->{}", layout.constructors[constructor], layout.fields[field].name);
            let function = FunctionId::new(self.first_absent + self.absent.len());
            let declared = self.declared(Member::Absent, self.locals(constructor), ty.clone());
            self.absent.push(Function { name, ..declared });
            let call =
                ExprKind::Call { function, type_args: datatype.args().to_vec(), args: stored };
            (constructor, Expr::new(call, ty, Span::default()))
        };
        let own = layout.fields[field].constructor;
        let order = (0..layout.constructors.len()).sorted_by_key(|&it| it != own);
        let mut cases = order.map(case).collect_vec();
        let (_, last) = cases.pop().expect("a datatype has a constructor");
        cases.into_iter().rfold(last, |otherwise, (constructor, value)| {
            Expr::choice(datatype.test(this, constructor), value, otherwise)
        })
    }

    fn update(&self, this: &Expr, field: usize, new: &Expr) -> Expr {
        let (datatype, count) = (self.datatype, self.datatype.layout.constructors.len());
        (0..count).fold(this.clone(), |otherwise, constructor| {
            let Some(at) = self.namesake(field, constructor) else { return otherwise };
            let mut fields = datatype.stored(this, constructor);
            fields[at] = new.clone();
            let changed = datatype.construct(constructor, fields);
            match count {
                1 => changed,
                _ => Expr::choice(datatype.test(this, constructor), changed, otherwise),
            }
        })
    }
}
