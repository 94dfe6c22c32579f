//! The options that say which automaton is wanted, typed against the spec.

use itertools::Itertools;

use crate::assist::interface::{DEFAULT_REFINEMENTS, InterfaceOptions, MOST_OBSERVATIONS};
use crate::cli::{Stop, output};
use crate::language::load::Loaded;
use crate::language::syntax;
use crate::language::typing::Context;
use crate::spec::{Expr, ExprKind, Local, Parameter, Spec, Type};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

#[derive(clap::Args)]
#[group(id = "question")]
pub struct Args {
    /// Follow one object of this type, while calls on others happen freely
    #[arg(long, value_name = "TYPE")]
    per: Option<String>,
    /// Show the life cycle: the calls that may succeed, in place of those that always do
    #[arg(long)]
    possible: bool,
    /// A condition that the client sees after each call; may be repeated
    #[arg(long = "observe", value_name = "EXPR", allow_hyphen_values = true)]
    observations: Vec<String>,
    /// A condition to abstract by, in place of those of the spec; may be repeated
    #[arg(long = "predicate", value_name = "EXPR", allow_hyphen_values = true)]
    predicates: Vec<String>,
    /// How many times to add predicates
    #[arg(long, value_name = "N", default_value_t = DEFAULT_REFINEMENTS)]
    refinements: usize,
    /// Add no predicates; a life cycle then tells only statuses apart
    #[arg(long, conflicts_with = "refinements")]
    no_refine: bool,
}

impl Args {
    /// The texts of the expressions join the spec's sources.
    pub fn options(&self, loaded: &Loaded, spec: &mut Spec) -> Result<InterfaceOptions, Stop> {
        if self.observations.len() > MOST_OBSERVATIONS {
            return Err(Stop::Usage(format!(
                "`--observe` may be given at most {MOST_OBSERVATIONS} times"
            )));
        }
        let mut context = Context { expected: Some(Type::Bool), ..Context::default() };
        let object = match &self.per {
            Some(ty) => Some(name_object(spec, object_type(loaded, spec, ty)?, &mut context)),
            None => None,
        };
        let mut conditions = |option: &str, texts: &[String]| {
            let condition = |text: &String| {
                typed(loaded, spec, option, text, &context).map_err(|errors| {
                    output::complain_of(&errors, &spec.sources);
                    Stop::Invalid
                })
            };
            texts.iter().map(condition).collect::<Result<Vec<Expr>, Stop>>()
        };
        Ok(InterfaceOptions {
            object,
            predicates: conditions("--predicate", &self.predicates)?,
            observations: conditions("--observe", &self.observations)?,
            refinements: if self.no_refine { 0 } else { self.refinements },
            is_possible: self.possible,
        })
    }
}

fn typed(
    loaded: &Loaded,
    spec: &mut Spec,
    option: &str,
    text: &str,
    context: &Context,
) -> Result<Expr, Vec<Diagnostic>> {
    let tree = syntax::parse_expression(text, spec.sources.add(option, text))?;
    loaded.scope.expression(spec, &tree, context)
}

fn parameters(spec: &Spec) -> impl Iterator<Item = &Parameter> {
    spec.operations.iter().flat_map(|operation| operation.declared_params())
}

/// The type that `text` names, if some operation takes it.
fn object_type(loaded: &Loaded, spec: &Spec, text: &str) -> Result<Type, Stop> {
    // Inside a quantifier, the type checker expands synonyms.
    let binding = format!("forall x: {text} :: true");
    let bound = typed(loaded, &mut spec.clone(), "--per", &binding, &Context::default());
    let taken = parameters(spec)
        .map(|param| &param.ty)
        .filter(|ty| ty.as_map().is_none())
        .unique()
        .collect_vec();
    if let Ok(ExprKind::Bind { locals, .. }) = bound.as_ref().map(|expr| &expr.kind)
        && let [local] = &locals[..]
        && taken.contains(&&local.ty)
    {
        return Ok(local.ty.clone());
    }
    let choices = match taken.is_empty() {
        true => "the operations take none".to_string(),
        false => format!("the operations take {}", taken.iter().join(", ")),
    };
    Err(Stop::Usage(format!(
        "`--per {text}` needs the type of a parameter, and not a map; {choices}"
    )))
}

/// The object goes by `@1`, and by the name of each parameter of its type that hides nothing.
fn name_object(spec: &Spec, ty: Type, context: &mut Context) -> Local {
    let globals =
        spec.constants.iter().map(|it| &it.name).chain(spec.variables.iter().map(|it| &it.name));
    let names = parameters(spec).filter(|param| param.ty == ty).map(|param| param.name.clone());
    let spare = (1..).map(|primes| format!("it{}", "_".repeat(primes - 1)));
    let is_free = |name: &String| !globals.clone().contains(name);
    let mut names = names.filter(is_free).unique().collect_vec();
    if names.is_empty() {
        names.extend(spare.filter(is_free).take(1));
    }
    let object = Local::new(names.first().cloned().unwrap_or_default(), ty, Span::default());
    context.names = names.into_iter().map(|name| (name, object.expr())).collect();
    context.positions = vec![object.expr()];
    object
}
