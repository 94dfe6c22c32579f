//! The evaluator against known right values. States are written as expressions.

mod crowds;
mod effects;
mod explanations;
mod quantifiers;
mod replay;
mod values;

use itertools::Itertools;

use super::{Cell, Env, Evaluator, Undecided};
use crate::language::load::{Libraries, load_text};
use crate::spec::{Expr, OperationId, Spec, State, Type, Universe, Value, World};

/// A spec in its one world: each type has its unique constants for values, and no others.
struct Fixture {
    spec: Spec,
    universe: Universe,
    world: World,
}

impl Fixture {
    fn load(text: &str) -> Fixture {
        let loaded = load_text("test.spec", text, &Libraries::default());
        let spec = loaded.spec.unwrap_or_else(|| panic!("{text}\n{:#?}", loaded.diagnostics));
        let mut world = World::default();
        for constant in &spec.constants {
            let mut value = Value::default_of(&constant.ty);
            if let (true, Value::Element(ty, index)) = (constant.unique, &mut value) {
                let size = world.sizes.entry(ty.clone()).or_default();
                (*index, *size) = (*size, *size + 1);
            }
            world.constants.push(value);
        }
        Fixture { universe: Universe::of(&spec), spec, world }
    }

    /// A spec with `state` for its variables, each a `name: type = value`, and then the operations
    /// `start`, which sets those values, and `it`, which has the given parameters and clauses.
    fn with(declarations: &str, state: &[&str], params: &str, clauses: &str) -> Fixture {
        let parts = ["unused: bool = false"].iter().filter(|_| state.is_empty()).chain(state);
        let parts = parts.map(|line| {
            let (name, rest) = line.split_once(": ").unwrap();
            let (ty, value) = rest.split_once(" = ").unwrap();
            (name, ty, value)
        });
        let parts = parts.collect_vec();
        let variables = parts.iter().map(|(name, ty, _)| format!("var {name}: {ty};")).join(" ");
        let maps = parts.iter().map(|(_, ty, _)| ty).filter(|ty| ty.contains('[')).unique();
        let equalities = maps.map(|ty| format!("@equals {ty} @as @this == @other;")).join(" ");
        let names = parts.iter().map(|(name, ..)| name).join(", ");
        let values =
            parts.iter().map(|(name, _, value)| format!("ensures {name} == ({value});")).join(" ");
        Fixture::load(&format!(
            "@import Map1K, Set, Gcounter;
             @init type K; const unique a, b, c: K; {declarations}
             @variables {variables} {equalities}
             @operations
             procedure start() modifies {names}; {values}
             procedure it({params}) modifies {names}; {clauses}"
        ))
    }

    /// A spec in which [`Fixture::claim`] is the given text.
    fn claiming(declarations: &str, state: &[&str], claim: &str) -> Fixture {
        Fixture::with(declarations, state, "", &format!("requires {claim};"))
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(&self.spec, &self.universe, &self.world)
    }

    /// What `start` sets. Its expressions may read a state of default values.
    fn state(&self) -> State {
        let defaults = self.spec.variables.iter().map(|v| Value::default_of(&v.ty)).collect_vec();
        let values = self.spec.operations[OperationId::FIRST].ensures.iter().map(|equation| {
            self.evaluator().value(equation.children()[1], Env::at(&defaults)).unwrap()
        });
        values.collect()
    }

    fn claim(&self) -> Expr {
        Expr::all(self.spec.operations[OperationId::new(1)].requires.clone())
    }

    fn truth(&self) -> Result<bool, Undecided> {
        self.evaluator().holds(&self.claim(), Env::at(&self.state()))
    }

    fn show(&self, cells: &[Cell]) -> String {
        cells.iter().map(|cell| cell.show(&self.spec, &self.world)).join(" ")
    }
}

fn int(number: i64) -> Value {
    Value::Int(number.into())
}

fn key(index: u32) -> Value {
    Value::Element(Type::named("K", Vec::new()), index)
}

/// Each claim is true, and its negation is false.
#[track_caller]
fn assert_all_hold(declarations: &str, state: &[&str], claims: &[&str]) {
    for claim in claims {
        assert_eq!(Fixture::claiming(declarations, state, claim).truth(), Ok(true), "{claim}");
        let negation = format!("!({claim})");
        assert_eq!(Fixture::claiming(declarations, state, &negation).truth(), Ok(false), "{claim}");
    }
}
