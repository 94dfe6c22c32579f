//! From the typed spec to the tree of a Boogie program.

use std::io;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use num_traits::Signed;
use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::encoding::{BoogieEffort, Encoding};
use super::lemmas::{self, Lemma};
use super::names::Identifiers;
use super::procedures::ClauseFunctions;
use super::rewrite::{Instance, Rewriter, generic, mentions};
use super::tree::{
    self, Binding, Declaration, Level, Program, Signature, Statement, Term, Variable,
};
use super::{Task, TaskSink, datatypes};
use crate::spec::{
    BinaryOp, Binder, ConstantId, Definition, Expr, ExprKind, Function, FunctionId, Local, Member,
    Primitive, Spec, Type, TypeVar, UnaryOp, Value,
};

const LEGEND: &str = "\
Each procedure is one check. `x.s1` is the variable x in state 1, and `p.call0` the argument p
of call 0. A procedure that ends in `assert false` verifies if its assumptions cannot hold.
One that does not verify shows nothing: Boogie may only have missed the proof.";

const REMINDER: &str = "\
Without /typeEncoding:p, Boogie 3 takes \"all types\" to mean those at which a map is read.
Nothing calls what follows; it only reads each polymorphic map at one more type.";

/// A program in which each procedure assumes the whole invariant.
pub fn program(spec: &Spec, tasks: &[Task], effort: BoogieEffort) -> Program {
    let clauses = ClauseFunctions::of(spec);
    let (mut translator, background) = Translator::start(spec, &clauses);
    let procedures = tasks.iter().map(|task| translator.procedure(task, &clauses)).collect_vec();
    let mut program = translator.finish(background, effort, LEGEND);
    program.declarations.extend(procedures);
    program
}

/// Prints a program for a reader, for Boogie 2.4 and 3. Each procedure assumes only the parts of
/// the invariant that bear on it. `tasks` is run twice: first to learn what must be declared.
pub fn write_program(
    out: &mut dyn io::Write,
    spec: &Spec,
    remark: &str,
    tasks: impl Fn(TaskSink) -> io::Result<()>,
) -> io::Result<()> {
    let clauses = ClauseFunctions::sliced(spec);
    let (mut rehearsal, background) = Translator::start(spec, &clauses);
    tasks(&mut |task| {
        rehearsal.procedure(task, &clauses);
        Ok(())
    })?;
    let legend = format!("{LEGEND}\n\n{remark}");
    write!(out, "{}", rehearsal.finish(background, BoogieEffort::Thorough, &legend))?;
    // The same steps give the same identifiers.
    let (mut translator, _) = Translator::start(spec, &clauses);
    tasks(&mut |task| write!(out, "\n{}", translator.procedure(task, &clauses)))
}

/// The constants and the axioms, which are declared whatever the tasks are.
struct Background {
    constants: Vec<Declaration>,
    axioms: Vec<Term>,
}

/// A function at some type arguments, or with none the function as it was declared.
type Callee = (FunctionId, Vec<Type>);

struct Translator<'a> {
    spec: &'a Spec,
    rewriter: Rewriter<'a>,
    names: Identifiers,
    encoding: Encoding,
    /// Each type constructor's identifier and arity.
    types: IndexMap<String, (String, usize)>,
    constants: TiVec<ConstantId, String>,
    /// Constants that stand for values which Boogie cannot write.
    unknowns: Vec<Declaration>,
    callees: IndexMap<Callee, String>,
    polymorphic_maps: IndexSet<Type>,
    type_variables: FxHashMap<TypeVar, String>,
    locals: FxHashMap<Local, String>,
    /// Whether expressions are printed as they are, and not restated.
    is_verbatim: bool,
}

/// Declarations.
impl<'a> Translator<'a> {
    fn new(spec: &'a Spec, rewriter: Rewriter<'a>) -> Self {
        let mut names = Identifiers::new();
        let types = spec.types.iter().map(|ty| (ty.name.clone(), (names.take(&ty.name), ty.arity)));
        Translator {
            spec,
            rewriter,
            types: types.collect(),
            constants: spec.constants.iter().map(|constant| names.take(&constant.name)).collect(),
            names,
            encoding: Encoding::Monomorphic,
            unknowns: Vec::new(),
            callees: IndexMap::new(),
            polymorphic_maps: IndexSet::new(),
            type_variables: FxHashMap::default(),
            locals: FxHashMap::default(),
            is_verbatim: false,
        }
    }

    fn start(spec: &'a Spec, clauses: &'a ClauseFunctions) -> (Self, Background) {
        let mut translator = Translator::new(&clauses.spec, Rewriter::new(spec));
        let constants = spec.constants.keys().map(|id| translator.constant(id)).collect();
        let axioms = translator.terms(&spec.axioms);
        (translator, Background { constants, axioms })
    }

    /// All that the procedures so far need to have declared.
    fn finish(mut self, background: Background, effort: BoogieEffort, legend: &str) -> Program {
        let functions = self.called_functions(effort);
        let reminders = self.reminders();
        let flags = self.encoding.flags(BoogieEffort::Thorough).join(" ");
        let preamble = format!(
            "Verification conditions from cec. To check them:\n\n    boogie /timeLimit:10 {flags} FILE.bpl\n\n{legend}"
        );
        let mut declarations = vec![Declaration::Comment(preamble)];
        let types = self.types.into_values();
        declarations.extend(types.map(|(name, arity)| Declaration::Type { name, arity }));
        declarations.extend(background.constants.into_iter().chain(self.unknowns));
        declarations.extend(background.axioms.into_iter().map(Declaration::Axiom));
        declarations.extend(functions.into_iter().chain(reminders));
        Program { encoding: self.encoding, declarations }
    }

    fn constant(&mut self, id: ConstantId) -> Declaration {
        let constant = &self.spec.constants[id];
        let variable = Variable { name: self.constants[id].clone(), ty: self.ty(&constant.ty) };
        Declaration::Constant { variable, unique: constant.unique }
    }

    fn procedure(&mut self, task: &Task, clauses: &ClauseFunctions) -> Declaration {
        let procedure = clauses.procedure(task.query);
        let name = self.names.take(&task.title.replace(' ', "."));
        self.scoped(&[], &procedure.locals, |this, _, locals| {
            let assumptions = this.terms(&procedure.assumptions).into_iter().map(Statement::Assume);
            let goals = this.terms(&procedure.goals).into_iter().map(Statement::Assert);
            let comment = format!("{}: {}", task.title, task.meaning);
            Declaration::Procedure {
                comment,
                name,
                locals,
                body: assumptions.chain(goals).collect(),
            }
        })
    }

    /// The functions called so far and those that they call, in the spec's order.
    fn called_functions(&mut self, effort: BoogieEffort) -> Vec<Declaration> {
        let mut done = Vec::new();
        while let Some((callee, name)) = self.callees.get_index(done.len()) {
            done.push((callee.0, self.function(callee.clone(), name.clone(), effort)));
        }
        done.sort_by_key(|(id, _)| *id);
        done.into_iter().flat_map(|(_, declarations)| declarations).collect()
    }

    fn function(
        &mut self,
        (id, type_args): Callee,
        name: String,
        effort: BoogieEffort,
    ) -> Vec<Declaration> {
        let function = &self.spec.functions[id];
        let types = function.type_params.iter().cloned().zip(type_args.clone()).collect();
        let still_generic = &function.type_params[type_args.len()..];
        let mut instance = Instance::new(&types);
        let locals = instance.bind(&function.params);
        let declaration = self.scoped(still_generic, &locals, |this, type_params, params| {
            let result = this.ty(&function.result.substitute(&types));
            Declaration::Function {
                signature: Signature { name, type_params, params, result },
                inline: matches!(
                    (&function.definition, function.member),
                    (Definition::Body(_), None)
                ),
                body: function.body().map(|body| this.term(&instance.expr(body))),
            }
        });
        let lemmas = match (&function.definition, locals.as_slice()) {
            (Definition::Primitive(primitive), _) if still_generic.is_empty() => {
                let law = datatypes::law(*primitive, &locals, &function.result.substitute(&types));
                self.is_verbatim = true;
                let axiom = law.map(|law| self.lemma(&law));
                self.is_verbatim = false;
                return std::iter::once(declaration).chain(axiom).collect();
            }
            _ if function.member.is_some() => Vec::new(),
            (Definition::Open | Definition::Recursive(_), _) => {
                Vec::from_iter(lemmas::congruence(id, function))
            }
            // The laws hold only of finite key types, and they trigger each other without end.
            (Definition::Sum, [map])
                if still_generic.is_empty() && effort == BoogieEffort::Thorough =>
            {
                lemmas::sum_laws(id, &type_args, map).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        std::iter::once(declaration).chain(lemmas.iter().map(|lemma| self.lemma(lemma))).collect()
    }

    /// For whoever runs the program without `/typeEncoding:p`; see [`REMINDER`].
    fn reminders(&mut self) -> Vec<Declaration> {
        let maps = self.polymorphic_maps.clone();
        let entries = maps.iter().filter_map(lemmas::unnamed_entry);
        let functions = entries.map(|(locals, entry)| {
            let name = self.names.take("unnamed.entry");
            self.scoped(&[], &locals, |this, type_params, params| Declaration::Function {
                signature: Signature { name, type_params, params, result: this.ty(&entry.ty) },
                inline: true,
                body: Some(this.term(&entry)),
            })
        });
        let comment = (!maps.is_empty()).then(|| Declaration::Comment(REMINDER.to_owned()));
        comment.into_iter().chain(functions).collect()
    }

    fn lemma(&mut self, lemma: &Lemma) -> Declaration {
        let Lemma { type_params, locals, trigger, body } = lemma;
        if locals.is_empty() {
            return Declaration::Axiom(self.term(body));
        }
        Declaration::Axiom(self.binding("forall", type_params, locals, trigger, body))
    }

    /// Runs `inside` with these in scope, and hands it their declarations.
    fn scoped<T>(
        &mut self,
        type_params: &[TypeVar],
        locals: &[Local],
        inside: impl FnOnce(&mut Self, Vec<String>, Vec<Variable>) -> T,
    ) -> T {
        if !type_params.is_empty() {
            self.encoding = Encoding::Predicates;
        }
        let outer = (self.type_variables.clone(), self.locals.clone());
        let names = locals.iter().map(|local| self.names.take(&local.name)).collect_vec();
        let type_names = type_params.iter().map(|param| self.names.take(&param.name)).collect_vec();
        self.locals.extend(locals.iter().cloned().zip(names.clone()));
        self.type_variables.extend(type_params.iter().cloned().zip(type_names.clone()));
        let declare = |(local, name): (&Local, _)| Variable { name, ty: self.ty(&local.ty) };
        let variables = locals.iter().zip(names.clone()).map(declare).collect();
        let result = inside(self, type_names.clone(), variables);
        names.iter().chain(&type_names).for_each(|name| self.names.release(name));
        (self.type_variables, self.locals) = outer;
        result
    }
}

/// Types and expressions.
impl Translator<'_> {
    fn ty(&mut self, ty: &Type) -> tree::Type {
        let name = match ty {
            Type::Bool | Type::Int | Type::Real => ty.to_string(),
            Type::Var(variable) if self.type_variables.contains_key(variable) => {
                self.type_variables[variable].clone()
            }
            Type::Named(named) => self.constructor(&named.name, named.args.len()),
            Type::Data(datatype) => {
                let name = self.constructor(&datatype.layout.name, datatype.layout.arity);
                return tree::Type::Named(
                    name,
                    datatype.args().iter().map(|it| self.ty(it)).collect(),
                );
            }
            Type::Map(map) => {
                if map.params > 0 && is_ground(ty) {
                    self.polymorphic_maps.insert(ty.clone());
                }
                let (params, keys, value) = generic(map);
                return self.scoped(&params, &[], |this, params, _| tree::Type::Map {
                    params,
                    keys: keys.iter().map(|key| this.ty(key)).collect(),
                    value: Box::new(this.ty(&value)),
                });
            }
            // The space keeps it apart from every declared type.
            Type::Other(_) | Type::Var(_) | Type::Bound { .. } => {
                self.constructor(&format!("unnamed {ty}"), 0)
            }
        };
        tree::Type::Named(name, ty.parts().map(|arg| self.ty(arg)).collect())
    }

    fn constructor(&mut self, name: &str, arity: usize) -> String {
        let entry = self.types.entry(name.to_owned());
        entry.or_insert_with(|| (self.names.take(name), arity)).0.clone()
    }

    fn terms(&mut self, exprs: &[Expr]) -> Vec<Term> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn term(&mut self, expr: &Expr) -> Term {
        if !self.is_verbatim
            && let Some(restated) = self.rewriter.restate(expr)
        {
            return self.term(&restated);
        }
        match &expr.kind {
            ExprKind::Literal(value) => literal(value).unwrap_or_else(|| self.unknown(&expr.ty)),
            ExprKind::Local(local) if self.locals.contains_key(local) => {
                Term::Atom(self.locals[local].clone())
            }
            // `Clauses` has replaced these. Were one left, Boogie would reject the program.
            ExprKind::Local(_) | ExprKind::Variable(..) | ExprKind::Param(..) => {
                Term::Atom("$unbound".to_owned())
            }
            ExprKind::Constant(id) => Term::Atom(self.constants[*id].clone()),
            ExprKind::Call { function, type_args, args } => {
                self.call(*function, type_args, args, &expr.ty)
            }
            ExprKind::Select { map, keys, .. } => self.select(map, keys, &expr.ty, &[]),
            ExprKind::Update { map, keys, value, .. } => {
                Term::Update(self.term(map).into(), self.terms(keys), self.term(value).into())
            }
            ExprKind::Unary(op, operand) => match (op, self.term(operand)) {
                (UnaryOp::Not, operand) => Term::Prefix("!", operand.into()),
                (UnaryOp::Negate, operand) => Term::Prefix("-", operand.into()),
                (UnaryOp::ToInt, operand) => Term::Call("int".to_owned(), vec![operand]),
                (UnaryOp::ToReal, operand) => Term::Call("real".to_owned(), vec![operand]),
            },
            ExprKind::Binary(op, left, right) => infix(*op, self.term(left), self.term(right)),
            ExprKind::And(parts) if parts.len() < 2 => self.term(&Expr::all(parts.clone())),
            ExprKind::Or(parts) if parts.len() < 2 => self.term(&Expr::any(parts.clone())),
            ExprKind::And(parts) => Term::Infix("&&", Level::Junction, self.terms(parts)),
            ExprKind::Or(parts) => Term::Infix("||", Level::Junction, self.terms(parts)),
            ExprKind::If(condition, then, otherwise) => {
                Term::If(Box::new([condition, then, otherwise].map(|part| self.term(part))))
            }
            ExprKind::Bind { binder, type_params, locals, body } => {
                let keyword = match binder {
                    Binder::Forall => "forall",
                    Binder::Exists => "exists",
                    Binder::Lambda => "lambda",
                };
                self.binding(keyword, type_params, locals, &[], body)
            }
        }
    }

    fn binding(
        &mut self,
        keyword: &'static str,
        type_params: &[TypeVar],
        locals: &[Local],
        trigger: &[Expr],
        body: &Expr,
    ) -> Term {
        self.scoped(type_params, locals, |this, type_params, variables| {
            let (trigger, body) = (this.terms(trigger), this.term(body));
            Term::Bind(Box::new(Binding { keyword, type_params, variables, trigger, body }))
        })
    }

    /// A function that is defined outright is copied for each list of ground type arguments, so
    /// that an `==` in it knows whether it compares maps.
    fn call(&mut self, id: FunctionId, type_args: &[Type], args: &[Expr], result: &Type) -> Term {
        let function = &self.spec.functions[id];
        let is_defined = matches!(function.definition, Definition::Body(_) | Definition::Sum);
        let is_copied =
            (is_defined || function.member.is_some()) && type_args.iter().all(is_ground);
        let callee = (id, if is_copied { type_args.to_vec() } else { Vec::new() });
        let name = self.callees.entry(callee).or_insert_with(|| self.names.take(&title(function)));
        let call = Term::Call(name.clone(), self.terms(args));
        let params = function.params.iter().map(|param| &param.ty);
        let is_inferred = is_copied || determines(params, &function.type_params);
        if is_inferred { call } else { Term::Coerce(call.into(), self.ty(result)) }
    }

    /// Boogie has no type arguments; where keys do not show them, the result's type must.
    /// `next_keys` are those that are applied to the result.
    fn select(&mut self, map: &Expr, keys: &[Expr], result: &Type, next_keys: &[Expr]) -> Term {
        let inner = match &map.kind {
            ExprKind::Select { map: inner, keys: first, .. } => {
                self.select(inner, first, &map.ty, keys)
            }
            _ => self.term(map),
        };
        let select = Term::Select(inner.into(), self.terms(keys));
        let is_inferred = map.ty.as_map().map(generic).is_none_or(|(params, keys, value)| {
            let next = value.as_map().filter(|_| !next_keys.is_empty());
            determines(keys.iter().chain(next.into_iter().flat_map(|map| &map.keys)), &params)
        });
        if is_inferred { select } else { Term::Coerce(select.into(), self.ty(result)) }
    }

    fn unknown(&mut self, ty: &Type) -> Term {
        let name = self.names.take(&format!("value.{}", self.unknowns.len()));
        let variable = Variable { name: name.clone(), ty: self.ty(ty) };
        self.unknowns.push(Declaration::Constant { variable, unique: false });
        Term::Atom(name)
    }
}

/// The members of a datatype share the name of their constructor or field.
fn title(function: &Function) -> String {
    let prefix = match function.member {
        Some(Member::Primitive(Primitive::Test(_))) => "test.",
        Some(Member::Primitive(Primitive::Stored(_))) => "stored.",
        Some(Member::Read(_)) => "get.",
        Some(Member::Update(_)) => "with.",
        _ => "",
    };
    format!("{prefix}{}", function.name)
}

fn is_ground(ty: &Type) -> bool {
    !ty.contains(&|part| matches!(part, Type::Var(_)))
}

fn determines<'a>(types: impl Iterator<Item = &'a Type> + Clone, params: &[TypeVar]) -> bool {
    params.iter().all(|param| types.clone().any(|ty| mentions(ty, param)))
}

fn literal(value: &Value) -> Option<Term> {
    let (is_negative, magnitude) = match value {
        Value::Bool(truth) => (false, Term::Atom(truth.to_string())),
        Value::Int(int) => (int.is_negative(), Term::Atom(int.magnitude().to_string())),
        Value::Real(real) => {
            let [above, below] = [real.numer(), real.denom()]
                .map(|int| Term::Atom(format!("{}.0", int.magnitude())));
            let whole = real.is_integer();
            (real.is_negative(), if whole { above } else { infix(BinaryOp::RealDiv, above, below) })
        }
        Value::Element(..) | Value::Map(_) | Value::Data(_) => return None,
    };
    Some(if is_negative { Term::Prefix("-", magnitude.into()) } else { magnitude })
}

fn infix(op: BinaryOp, left: Term, right: Term) -> Term {
    let (symbol, level) = match op {
        BinaryOp::Iff => ("<==>", Level::Implication),
        BinaryOp::Implies => ("==>", Level::Implication),
        BinaryOp::Eq => ("==", Level::Comparison),
        BinaryOp::Ne => ("!=", Level::Comparison),
        BinaryOp::Lt => ("<", Level::Comparison),
        BinaryOp::Le => ("<=", Level::Comparison),
        BinaryOp::Gt => (">", Level::Comparison),
        BinaryOp::Ge => (">=", Level::Comparison),
        BinaryOp::Add => ("+", Level::Sum),
        BinaryOp::Sub => ("-", Level::Sum),
        BinaryOp::Mul => ("*", Level::Product),
        BinaryOp::Div => ("div", Level::Product),
        BinaryOp::Mod => ("mod", Level::Product),
        BinaryOp::RealDiv => ("/", Level::Product),
    };
    Term::Infix(symbol, level, vec![left, right])
}
