//! Finds moves by making them, which is cheaper than the solver and shows that they are real.

use itertools::Itertools;

use super::facets::Facets;
use super::moves::{Move, Moves};
use crate::assist::interface::predicates::{Cube, cube};
use crate::assist::interface::step::subject;
use crate::assist::interface::system::System;
use crate::assist::interpreter::{Interpreter, RunnableSpec};
use crate::assist::random_runs::{self, CROWDED, RunEvent, RunOptions};
use crate::spec::eval::Env;
use crate::spec::{Spec, State, Store, Value};

/// How many objects are watched, besides those that a call names.
const WATCHED: usize = 4;

#[derive(Clone, Copy)]
pub enum Length {
    Short,
    /// Also tries the other outcomes of an effect that has several.
    Long,
}

/// Marks the moves that random runs make, and adds the starts that they have.
pub fn watch(system: &System, facets: &Facets, length: Length, moves: &mut Moves) {
    // A run is to go on whatever it breaks, and one call at a time.
    let spec = Spec { invariant: Vec::new(), store: Store::default(), ..system.as_started() };
    let engine = system.engine.for_spec(spec);
    let (runnable, seed, attempts) = match length {
        Length::Short => (RunnableSpec::without_solver(&engine), 1, 100),
        Length::Long => (RunnableSpec::new(&engine), 2, 800),
    };
    let steps = attempts * engine.spec.operations.len() as u64;
    let options = RunOptions { seed, steps, replicas: 1, sizes: CROWDED };
    let watcher = Watcher { system, facets };
    random_runs::run_steered(&runnable, options, None, &mut |interpreter, event| match event {
        RunEvent::Start(state) => {
            let objects = watcher.objects(interpreter, &[]);
            moves
                .initial
                .extend(objects.iter().filter_map(|it| watcher.cube(interpreter, it, state)));
        }
        RunEvent::Call { call, before, after } => {
            let ty = system.object.as_ref().map(|object| &object.ty);
            let called = ty.and_then(|ty| subject(interpreter.spec, call.operation, ty));
            for object in watcher.objects(interpreter, &call.arguments) {
                let is_own = called.map(|at| &call.arguments[at]) == object.as_ref();
                let mut steps = if is_own { system.own() } else { system.free() };
                if let Some(step) = steps.find(|&it| system.steps[it].operation == call.operation)
                    && let Some(from) = watcher.cube(interpreter, &object, before)
                    && let Some(to) = watcher.cube(interpreter, &object, after)
                    && (is_own || from != to)
                {
                    moves.all.insert(Move { from, step, to }, true);
                }
            }
        }
    });
}

struct Watcher<'a> {
    system: &'a System<'a>,
    facets: &'a Facets,
}

impl Watcher<'_> {
    /// Just `None` if the whole state is followed.
    fn objects(&self, interpreter: Interpreter, arguments: &[Value]) -> Vec<Option<Value>> {
        let Some(object) = &self.system.object else { return vec![None] };
        let any = Value::default_of(&object.ty);
        let fits = |value: &&Value| match (value, &any) {
            (Value::Element(a, _), Value::Element(b, _)) => a == b,
            (Value::Data(a), Value::Data(b)) => a.layout == b.layout && a.layout.arity == 0,
            _ => std::mem::discriminant(*value) == std::mem::discriminant(&any),
        };
        let elements = interpreter.evaluator.elements(&object.ty).unwrap_or_default();
        let objects = arguments.iter().filter(fits).chain(elements.iter().take(WATCHED));
        objects.unique().cloned().map(Some).collect()
    }

    fn cube(
        &self,
        interpreter: Interpreter,
        object: &Option<Value>,
        state: &State,
    ) -> Option<Cube> {
        let locals = self.system.object.iter().cloned().zip(object.clone()).collect_vec();
        let env = Env { locals: &locals, ..Env::at(state) };
        let values = self.facets.tests.iter().map(|it| interpreter.evaluator.holds(it, env).ok());
        Some(cube(&values.collect::<Option<Vec<bool>>>()?))
    }
}
