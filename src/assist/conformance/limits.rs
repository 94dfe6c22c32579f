//! Reaches limits that a short walk does not: by making one call again and again, or by taking a
//! route again and again for other ids.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;

use super::explorer::{Explorer, Walk};
use super::rules::has_driver;
use crate::assist::interpreter::Interpreter;
use crate::assist::routes::Route;
use crate::spec::history::Call;
use crate::spec::{OperationId, Type, Value};

const MAX_REPEATS: usize = 260;

/// For some types, the ids that no constant names. Each gives way to a later one.
struct Renaming(BTreeMap<Type, Vec<Value>>);

impl Renaming {
    fn of_some_types(interpreter: Interpreter, rng: &mut Rng) -> Renaming {
        let Interpreter { spec, world, evaluator, .. } = interpreter;
        let named = spec.constants.iter().zip(&world.constants).filter(|(it, _)| it.unique);
        let named = named.map(|(_, value)| value).collect_vec();
        let ids = world.sizes.keys().filter(|_| rng.bool()).map(|ty| {
            let elements = evaluator.elements(ty).into_iter().flatten();
            (ty.clone(), elements.filter(|it| !named.contains(&it)).collect())
        });
        Renaming(ids.collect())
    }

    /// After so many shifts the ids come round again.
    fn period(&self) -> usize {
        self.0.values().map(Vec::len).max().unwrap_or(0)
    }

    fn shifted(&self, call: &Call, shift: usize) -> Call {
        let later = |value: &Value| {
            let Value::Element(ty, _) = value else { return None };
            let ids = self.0.get(ty)?;
            Some(&ids[(ids.iter().position(|id| id == value)? + shift) % ids.len()])
        };
        let arguments = call.arguments.iter().map(|it| later(it).unwrap_or(it).clone());
        Call { operation: call.operation, arguments: arguments.collect() }
    }
}

impl Explorer<'_> {
    /// Whether no call has yet missed these preconditions of the operation, which are just one.
    fn is_first_miss(&self, id: OperationId, missed: &[usize]) -> bool {
        matches!(*missed, [only] if self.times_met((id, Some(only))) == 0)
    }

    fn has_unmissed_clause(&self, id: OperationId) -> bool {
        (0..self.rules.operations[id].preconditions.len()).any(|at| self.is_first_miss(id, &[at]))
    }

    /// Repeats one of the walk's calls, if that ends in a first miss.
    pub(super) fn repeat_call(&mut self, walk: &mut Walk) {
        let chosen = self.rng.choice(&walk.route.calls).cloned();
        let Some(call) = chosen.filter(|it| self.has_unmissed_clause(it.operation)) else { return };
        let mut state = walk.state.clone();
        let repeats =
            (0..MAX_REPEATS).take_while(|_| walk.interpreter.advance(&call, &mut state)).count();
        let last = self.rules.rule(walk.interpreter, call.clone(), &state);
        if let Some(last) = last.filter(|it| self.is_first_miss(call.operation, &it.missed)) {
            walk.route.calls.extend(vec![call; repeats]);
            walk.state = state;
            self.take(walk, last);
        }
    }

    /// A run that fills up the largest world, until a call that reads many rows is refused.
    pub(super) fn repeat_route(&mut self) -> Option<Route> {
        let counts_rows = |id: &OperationId| self.rules.operations[*id].reads_many_rows;
        let mut operations = self.rules.testable().filter(counts_rows).collect_vec();
        if operations.iter().any(|&id| self.has_unmissed_clause(id)) {
            operations.retain(|&id| self.has_unmissed_clause(id));
        }
        let id = self.rng.choice(operations)?;
        let (route, call) = self.rng.choice(self.routes.to((id, None)))?.clone();
        let start = self.largest_start()?;
        let fits = |(ty, size): (&Type, &u32)| *size <= start.world.size(ty);
        route.start.world.sizes.iter().all(fits).then_some(())?;
        self.runnable.in_world(&start.world, |interpreter| {
            let renaming = Renaming::of_some_types(interpreter, &mut self.rng);
            let mut walk =
                Walk::along(interpreter, &Route { start: start.clone(), calls: Vec::new() });
            for shift in 0..renaming.period() {
                let lead_up = route.calls.iter().map(|it| renaming.shifted(it, shift));
                walk.follow(&lead_up.filter(|it| has_driver(interpreter.spec, it)).collect_vec());
                let call = Some(renaming.shifted(&call, shift))
                    .filter(|it| has_driver(interpreter.spec, it));
                let Some(ruling) =
                    call.and_then(|it| self.rules.rule(interpreter, it, &walk.state))
                else {
                    break;
                };
                let is_allowed = ruling.is_allowed();
                self.take(&mut walk, ruling);
                if !is_allowed {
                    break;
                }
            }
            Some(walk.route).filter(|route| !route.calls.is_empty())
        })
    }
}
