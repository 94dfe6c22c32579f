//! Datatypes with fields: their types, their values, and the functions that build and read them.
//!
//! Each constructor, test and field is a function of the spec, so an expression needs no new kind
//! of node. An enum is none of this: it is an opaque type, with a unique constant for each value.

use std::ops::Range;
use std::sync::Arc;

use super::{Expr, ExprKind, FunctionId, Type, Value};
use crate::text::source::Span;

/// What a declaration says apart from types.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Layout {
    pub name: String,
    pub arity: usize,
    pub constructors: Vec<String>,
    /// Those of the first constructor, then those of the second, and so on.
    pub fields: Vec<Field>,
    /// The [members](Layout::members) are numbered from here.
    pub first_function: FunctionId,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field {
    pub name: String,
    pub constructor: usize,
}

/// A datatype at some type arguments.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Datatype {
    pub layout: Arc<Layout>,
    /// The type arguments, then the type of each field.
    pub parts: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DataValue {
    pub constructor: usize,
    /// Those of this constructor alone.
    pub fields: Vec<Value>,
    pub layout: Arc<Layout>,
}

/// What the evaluator and each back end must know. The other members have bodies over these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Construct(usize),
    Test(usize),
    /// A field of a value whose constructor has it. Of any other value it means nothing.
    Stored(usize),
}

/// What a function is to its datatype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member {
    Primitive(Primitive),
    /// `x->field`
    Read(usize),
    /// `x->(field := value)`
    Update(usize),
    /// The unknown value of a field that one constructor lacks, given that constructor's fields.
    Absent,
}

impl Layout {
    pub fn fields_of(&self, constructor: usize) -> Range<usize> {
        let before = |limit| self.fields.partition_point(|field| field.constructor < limit);
        before(constructor)..before(constructor + 1)
    }

    /// Several constructors may have a field of one name. The first stands for them all.
    pub fn field_named(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    /// In the order of their functions.
    pub fn members(&self) -> impl Iterator<Item = Member> + use<> {
        use Primitive::{Construct, Stored, Test};
        let of_constructor = |at| [Construct(at), Test(at)].map(Member::Primitive);
        let of_field = |at| [Member::Primitive(Stored(at)), Member::Read(at), Member::Update(at)];
        let fields = (0..self.fields.len()).flat_map(of_field);
        (0..self.constructors.len()).flat_map(of_constructor).chain(fields)
    }
}

impl Datatype {
    pub fn args(&self) -> &[Type] {
        &self.parts[..self.layout.arity]
    }

    pub fn field_types(&self) -> &[Type] {
        &self.parts[self.layout.arity..]
    }

    pub fn field_types_of(&self, constructor: usize) -> &[Type] {
        &self.field_types()[self.layout.fields_of(constructor)]
    }

    pub fn value(&self, constructor: usize, fields: Vec<Value>) -> Value {
        Value::Data(Arc::new(DataValue { constructor, fields, layout: self.layout.clone() }))
    }

    pub fn map_parts(&self, change: impl FnMut(&Type) -> Type) -> Type {
        let parts = self.parts.iter().map(change).collect();
        Type::Data(Arc::new(Datatype { layout: self.layout.clone(), parts }))
    }

    fn call(&self, member: Member, args: Vec<Expr>, result: Type) -> Expr {
        let offset = self.layout.members().take_while(|it| *it != member).count();
        let function = FunctionId::new(self.layout.first_function.index() + offset);
        let kind = ExprKind::Call { function, type_args: self.args().to_vec(), args };
        Expr::new(kind, result, Span::default())
    }

    pub fn construct(self: &Arc<Self>, constructor: usize, fields: Vec<Expr>) -> Expr {
        let member = Member::Primitive(Primitive::Construct(constructor));
        self.call(member, fields, Type::Data(self.clone()))
    }

    /// `value is Constructor`
    pub fn test(&self, value: &Expr, constructor: usize) -> Expr {
        self.call(Member::Primitive(Primitive::Test(constructor)), vec![value.clone()], Type::Bool)
    }

    /// The fields of a value that is known to be of this constructor.
    pub fn stored(&self, value: &Expr, constructor: usize) -> Vec<Expr> {
        let stored = |field: usize| {
            let member = Member::Primitive(Primitive::Stored(field));
            self.call(member, vec![value.clone()], self.field_types()[field].clone())
        };
        self.layout.fields_of(constructor).map(stored).collect()
    }

    /// `value->field`
    pub fn read(&self, value: &Expr, field: usize) -> Expr {
        self.call(Member::Read(field), vec![value.clone()], self.field_types()[field].clone())
    }

    /// `value->(field := new)`
    pub fn update(&self, value: &Expr, field: usize, new: Expr) -> Expr {
        self.call(Member::Update(field), vec![value.clone(), new], value.ty.clone())
    }
}

impl DataValue {
    pub fn constructor_name(&self) -> &str {
        &self.layout.constructors[self.constructor]
    }

    /// By its place in the layout; `None` if it belongs to another constructor.
    pub fn field(&self, field: usize) -> Option<&Value> {
        self.fields.get(field.checked_sub(self.layout.fields_of(self.constructor).start)?)
    }
}
