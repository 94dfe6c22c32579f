//! The ways in which one formula can bear on another.

use std::collections::BTreeSet;

use itertools::Itertools;
use num_traits::Zero;

use crate::spec::{
    BinaryOp, Binder, ConstantId, Definition, Expr, ExprKind, FunctionId, Local, Spec,
    Substitution, Type, TypeVar, Value,
};

/// Something that a model chooses. A type variable in it stands for any type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tie {
    Constant(ConstantId),
    /// A function without a body, at some type arguments.
    Function(FunctionId, Vec<Type>),
    /// The unique constants of a type, which must differ.
    Unique(Type),
    DivisionByZero,
    /// How many elements a declared type has.
    Size(Type),
}

pub(super) type Ties = BTreeSet<Tie>;

fn is_variable(ty: &Type) -> bool {
    matches!(ty, Type::Var(_) | Type::Bound { .. })
}

fn holds_map(ty: &Type) -> bool {
    ty.as_map().is_some() || (ty.is_composite() && ty.parts().any(holds_map))
}

fn may_be_equal(one: &Type, other: &Type) -> bool {
    let same_head = match (one, other) {
        _ if is_variable(one) || is_variable(other) => return true,
        (Type::Named(one), Type::Named(other)) => one.name == other.name,
        (Type::Data(one), Type::Data(other)) => one.layout == other.layout,
        (Type::Map(_), Type::Map(_)) => true,
        _ => one == other,
    };
    same_head && one.parts().zip(other.parts()).all(|(one, other)| may_be_equal(one, other))
}

impl Tie {
    fn types(&self) -> &[Type] {
        match self {
            Tie::Function(_, types) => types,
            Tie::Size(ty) => std::slice::from_ref(ty),
            _ => &[],
        }
    }

    pub fn is_generic(&self) -> bool {
        self.types().iter().any(|ty| ty.contains(&is_variable))
    }

    pub fn is_symbol(&self) -> bool {
        !matches!(self, Tie::Size(_))
    }

    /// Whether it is the size of every type.
    pub fn is_any_size(&self) -> bool {
        matches!(self, Tie::Size(ty) if is_variable(ty))
    }

    pub fn overlaps(&self, other: &Tie) -> bool {
        let same_head = match (self, other) {
            (Tie::Function(one, _), Tie::Function(other, _)) => one == other,
            (Tie::Size(_), Tie::Size(_)) => true,
            _ => self == other,
        };
        same_head && self.types().iter().zip(other.types()).all(|(a, b)| may_be_equal(a, b))
    }

    /// The types that variables take where it overlaps `ground`. `None` if some are not `params`.
    pub fn matched(&self, ground: &Tie, params: &[TypeVar]) -> Option<Substitution> {
        let (mut found, mut open) =
            (Substitution::new(), self.types().iter().zip(ground.types()).collect_vec());
        while let Some((generic, ground)) = open.pop() {
            match generic {
                Type::Var(var) if params.contains(var) => found.push((var.clone(), ground.clone())),
                _ if is_variable(generic) => return None,
                _ => open.extend(generic.parts().zip(ground.parts())),
            }
        }
        Some(found)
    }

    pub fn substitute(&self, types: &Substitution) -> Tie {
        match self {
            Tie::Function(id, args) => {
                Tie::Function(*id, args.iter().map(|arg| arg.substitute(types)).collect())
            }
            Tie::Size(ty) => Tie::Size(ty.substitute(types)),
            _ => self.clone(),
        }
    }
}

/// Collects the ties of some expressions, through the bodies that they call.
pub(super) struct Survey<'a> {
    spec: &'a Spec,
    /// An axiom is tied to the sizes that it may bound, and anything else to all that it sees.
    is_axiom: bool,
    /// Whether a type variable is tied only where something yields values of it.
    is_lenient: bool,
    entered: BTreeSet<(FunctionId, Vec<Type>)>,
    pub ties: Ties,
    pub has_quantifier: bool,
    pub binds_maps: bool,
}

impl<'a> Survey<'a> {
    pub fn new(spec: &'a Spec) -> Survey<'a> {
        let (entered, ties, has_quantifier, binds_maps) = Default::default();
        Survey {
            spec,
            is_axiom: false,
            is_lenient: false,
            entered,
            ties,
            has_quantifier,
            binds_maps,
        }
    }

    pub fn of_axiom(spec: &'a Spec, mut axiom: &Expr) -> Survey<'a> {
        let mut outermost = Vec::new();
        while let ExprKind::Bind { binder: Binder::Forall, locals, body, .. } = &axiom.kind {
            outermost.extend(locals);
            axiom = body;
        }
        // A closed record may have no `Field int`, and the axiom then says nothing at `int`.
        let is_built = |ty: &Type| ty.is_opaque() && ty.contains(&is_variable);
        let is_lenient = !outermost.iter().any(|local| local.ty.contains(&is_built));
        let mut survey = Survey { is_axiom: true, is_lenient, ..Survey::new(spec) };
        survey.has_quantifier = !outermost.is_empty();
        for map in outermost.iter().filter(|local| holds_map(&local.ty)) {
            survey.binds_maps = true;
            survey.note_passed(&map.ty);
        }
        survey.visit(axiom, &Vec::new());
        survey
    }

    fn bind<'l>(&mut self, locals: impl Iterator<Item = &'l Local>, types: &Substitution) {
        self.has_quantifier = true;
        for ty in locals.map(|local| local.ty.substitute(types)) {
            self.binds_maps |= holds_map(&ty);
            self.note_keys(&ty);
        }
    }

    /// Notes a type whose values something goes through.
    fn note_keys(&mut self, ty: &Type) {
        self.ties.extend(is_variable(ty).then(|| Tie::Size(ty.clone())));
        self.note_type(ty);
    }

    /// Notes the type of a value that comes from the outermost `forall`, or from something noted.
    fn note_passed(&mut self, ty: &Type) {
        match ty {
            Type::Var(_) if self.is_lenient => {}
            Type::Map(map) if self.is_lenient && map.params == 0 => {
                ty.parts().for_each(|part| self.note_passed(part));
            }
            _ => self.note_type(ty),
        }
    }

    pub fn note_type(&mut self, ty: &Type) {
        if let Type::Map(map) = ty {
            map.keys.iter().for_each(|key| self.note_keys(key));
            self.note_type(&map.value);
        } else if ty.as_datatype().is_some() {
            ty.parts().for_each(|part| self.note_keys(part));
        } else if ty.is_opaque() || (self.is_axiom && is_variable(ty)) {
            self.ties.insert(Tie::Size(ty.clone()));
        }
        // A record has an entry of each type that it has a field of.
        if ty.is_opaque() && !self.is_axiom {
            ty.parts().for_each(|argument| self.note_type(argument));
        }
    }

    pub fn visit(&mut self, expr: &Expr, types: &Substitution) {
        match expr.kind {
            ExprKind::Local(_) if self.is_axiom => {}
            ExprKind::Update { .. } | ExprKind::If(..) => {
                self.note_passed(&expr.ty.substitute(types))
            }
            _ => self.note_type(&expr.ty.substitute(types)),
        }
        match &expr.kind {
            ExprKind::Constant(id) => {
                let is_unique = self.spec.constants[*id].unique;
                self.ties.insert(Tie::Constant(*id));
                self.ties.extend(is_unique.then(|| Tie::Unique(expr.ty.clone())));
            }
            ExprKind::Call { function, type_args, .. } => {
                self.call(*function, type_args.iter().map(|ty| ty.substitute(types)).collect());
            }
            ExprKind::Bind { locals, .. } => self.bind(locals.iter(), types),
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right) => {
                [left, right].iter().for_each(|side| self.note_passed(&side.ty.substitute(types)));
            }
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Mod | BinaryOp::RealDiv, _, by) => {
                let is_safe = matches!(&by.kind, ExprKind::Literal(Value::Int(n)) if !n.is_zero());
                self.ties.extend((!is_safe).then_some(Tie::DivisionByZero));
            }
            _ => {}
        }
        expr.children().into_iter().for_each(|child| self.visit(child, types));
    }

    fn call(&mut self, id: FunctionId, type_args: Vec<Type>) {
        let function = &self.spec.functions[id];
        match function.body() {
            Some(body) if self.entered.insert((id, type_args.clone())) => {
                self.visit(body, &function.type_params.iter().cloned().zip(type_args).collect());
            }
            None if matches!(function.definition, Definition::Open) => {
                // Another axiom may bound the type by way of this instance.
                type_args.iter().for_each(|ty| self.note_passed(ty));
                self.ties.insert(Tie::Function(id, type_args));
            }
            None => {
                let keys = function.params.iter().flat_map(|map| map.ty.parts());
                let types = function.type_params.iter().cloned().zip(type_args).collect_vec();
                keys.for_each(|key| self.note_keys(&key.substitute(&types)));
            }
            _ => {}
        }
    }
}
