//! Which operation makes which change to which column. A design has each change for a reason, so
//! an edit that brings a new one is likely, and one that removes the last of a kind is not.

use std::collections::{BTreeMap, BTreeSet};

use crate::assist::variants::updates::{Change, Column, Update};
use crate::spec::{Expr, ExprKind, Operation, Spec};

pub type Habit = (Column, Change);

pub struct Habits {
    by_operation: BTreeMap<String, BTreeSet<Habit>>,
    /// The constants and constructors that `@start` names. No operation need write them.
    first_values: BTreeSet<String>,
}

pub fn habits_of(spec: &Spec, operation: &Operation) -> BTreeSet<Habit> {
    let updates = Update::all_of(spec, operation).into_iter().flat_map(|it| it.with_fields(spec));
    updates.map(|update| (update.column(spec), update.change(spec))).collect()
}

impl Habits {
    pub fn of(spec: &Spec, operations: &[&Operation]) -> Habits {
        let mut first_values = BTreeSet::new();
        for condition in spec.start.iter().flatten() {
            condition.walk(&mut |part| {
                match part.kind {
                    ExprKind::Constant(id) => first_values.insert(spec.constants[id].name.clone()),
                    // `None` is also what an option goes back to.
                    ExprKind::Call { function, .. } if spec.functions[function].name != "None" => {
                        first_values.insert(spec.functions[function].name.clone())
                    }
                    _ => false,
                };
            });
        }
        let by_operation = operations.iter().map(|it| (it.name.clone(), habits_of(spec, it)));
        Habits { by_operation: by_operation.collect(), first_values }
    }

    pub fn is_first_value(&self, constant: &str) -> bool {
        self.first_values.contains(constant)
    }

    /// Whether no operation makes this change, though one should.
    pub fn lacks(&self, habit @ (column, change): &Habit) -> bool {
        // To store an argument is to store any value.
        let any_value = (column.clone(), Change::Other);
        let makes = |habits: &BTreeSet<Habit>| {
            habits.contains(habit)
                || matches!(change, Change::Becomes(_)) && habits.contains(&any_value)
        };
        !matches!(change, Change::Becomes(value) if self.is_first_value(value))
            && !self.by_operation.values().any(makes)
    }

    pub fn leave_alone(&self, column: &Column) -> bool {
        self.by_operation.values().flatten().all(|(written, _)| written != column)
    }

    /// Whether some operation does more to the column than to clear it.
    pub fn fill(&self, column: &Column) -> bool {
        self.by_operation.values().flatten().any(|it| it.0 == *column && !it.1.is_reset())
    }

    /// Whether another operation makes both `habit` and a change that the named one makes, or
    /// undoes both.
    pub fn pair_with(&self, name: &str, habit: &Habit) -> bool {
        let Some(own) = self.by_operation.get(name) else { return false };
        let own = own.iter().filter(|it| it.0 != habit.0 && it.1 != Change::Other);
        self.by_operation.iter().filter(|(other, _)| *other != name).any(|(_, theirs)| {
            let undoes = |(column, change): &Habit| {
                change.inverse().is_some_and(|back| theirs.contains(&(column.clone(), back)))
            };
            undoes(habit) && own.clone().any(undoes)
                || theirs.contains(habit) && own.clone().any(|it| theirs.contains(it))
        })
    }
}

/// What a life cycle has before `stage`, going by the order in which its `stages` are declared.
/// The last of many is usually another ending, such as `Cancelled`, which follows no one stage.
pub fn stage_before<'s>(stages: &'s [Expr], stage: &Expr) -> Option<&'s Expr> {
    let at = stages.iter().position(|it| it.same_as(stage))?;
    stages.get(at.checked_sub(1)?).filter(|_| at + 1 < stages.len() || stages.len() <= 3)
}

/// Whether the operation is named after the change, as `merge` is after `state := Merged`, and
/// `closeBed` after `closed := true`.
pub fn is_namesake(operation: &Operation, (column, change): &Habit) -> bool {
    const SHORTEST_STEM: usize = 3;
    let Change::Becomes(value) = change else { return false };
    let result =
        if value == "true" { column.name.rsplit('>').next().unwrap_or(value) } else { value };
    let mut letters = operation.name.chars();
    let verb = letters.next().into_iter().chain(letters.take_while(|it| it.is_lowercase()));
    let verb = verb.collect::<String>().to_lowercase();
    let stem = verb.trim_end_matches('e');
    stem.len() >= SHORTEST_STEM && result.to_lowercase().starts_with(stem)
}
