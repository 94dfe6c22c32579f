//! The checks of pairs under restrictions that read the state.
//!
//! A term of one call is read where that call is made, and a term of both or of neither where
//! either is. The prover is free to demand that more be stable than the terms themselves, up to the
//! whole of each variable that they read, so stability has two bounds and no exact answer.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};

use super::interpreter::Value;
use super::space::{Call, Point, Space};
use super::truth::{Pair, Subject, races};
use crate::spec::coordination::Stated;
use crate::spec::{Expr, ExprKind, Side, Spec, Time};

/// What is known of whether a check has an example.
#[derive(Clone, Copy, Default)]
pub struct Example {
    pub is_certain: bool,
    pub is_possible: bool,
    /// There is one only because a call changes what a restriction reads.
    pub is_for_a_read: bool,
}

/// A restriction that reads the first call's origin as the old state and the second's as the new.
pub struct Condition {
    pair: Pair,
    /// With the shared terms read at the first origin, and at the second.
    readings: [Expr; 2],
}

fn at_origins(expr: &Expr, shared: Time) -> Expr {
    let mentions =
        |side| expr.contains(&|it| matches!(it.kind, ExprKind::Param(of, _) if of == side));
    let time = match (mentions(Side::First), mentions(Side::Second)) {
        (true, true) => return expr.map_children(|part| at_origins(part, shared)),
        (true, false) => Time::Old,
        (false, true) => Time::Now,
        (false, false) => shared,
    };
    expr.read_at(time)
}

impl Condition {
    pub fn of(stated: &Stated) -> Condition {
        let reading =
            |shared| Expr::all(stated.conjuncts.iter().map(|it| at_origins(it, shared)).collect());
        Condition { pair: stated.pair, readings: [Time::Old, Time::Now].map(reading) }
    }

    fn holds(&self, space: &Space, reader: usize, made: [(Call, Point); 2]) -> bool {
        let [(first, here), (second, there)] = made;
        space.value(&self.readings[reader], [first, second], here, there) == Value::Bool(true)
    }

    /// Whether two calls, each with its origin, may run concurrently as far as either can tell.
    pub fn allows(&self, space: &Space, one: (Call, Point), other: (Call, Point)) -> bool {
        let mut orders = [[one, other], [other, one]].into_iter();
        orders.all(|made @ [(first, _), (second, _)]| {
            (first.0, second.0) != self.pair || (0..2).any(|it| self.holds(space, it, made))
        })
    }

    /// Whether it says otherwise of `call` and some other call once `call` has read `after`.
    fn is_shaken(&self, space: &Space, call: Call, before: Point, after: Point) -> bool {
        let sides = [(0, self.pair.0, self.pair.1), (1, self.pair.1, self.pair.0)];
        sides.into_iter().filter(|&(_, own, _)| own == call.0).any(|(side, _, partner)| {
            let mut partners = space.calls(partner).filter(|&it| space.can_be_made(it, before));
            partners.any(|partner| {
                let [was, is] = [before, after].map(|origin| {
                    let mut made = [(partner, before); 2];
                    made[side] = (call, origin);
                    self.holds(space, side, made)
                });
                was != is
            })
        })
    }

    /// Whether it is about `call`, and reads a variable in which the states differ.
    fn is_touched(&self, call: Call, before: Point, after: Point) -> bool {
        [self.pair.0, self.pair.1].contains(&call.0)
            && self.readings[0].variables().into_iter().any(|id| Space::differ(before, after, id))
    }
}

/// Whether some calls of the pair meet a restriction, and none of those conflict.
pub fn removes_conflict(spaces: &[Space], stated: &[Stated]) -> Vec<bool> {
    let mut known = BTreeMap::new();
    let judge = |stated: &Stated| {
        let all = known.entry(stated.pair).or_insert_with(|| {
            let of = |space| races(space, stated.pair).into_iter().map(move |race| (space, race));
            spaces.iter().flat_map(of).collect_vec()
        });
        let condition = Condition::of(stated);
        let allowed = all.iter().filter(|(space, race)| {
            condition.allows(space, (race.calls[0], race.state), (race.calls[1], race.state))
        });
        let conflicts = allowed.map(|(_, race)| race.diverges || race.disables.contains(&true));
        conflicts.max() == Some(false)
    };
    stated.iter().map(judge).collect()
}

pub fn under_restrictions(spec: &Spec, stated: &[Stated]) -> BTreeMap<Subject, Example> {
    let (spaces, conditions) = (Space::all(spec), stated.iter().map(Condition::of).collect_vec());
    // What a restriction reads must also be so where an `{:origin}` check is made, which leaves
    // fewer cases than are tried here.
    let is_exact = spec.operations.iter().all(|operation| operation.origin_requires.is_empty());
    let mut examples = BTreeMap::new();
    for [first, second] in spec.operations.keys().array_combinations_with_replacement() {
        let [mut meet, mut disabled, mut diverges, mut shaken, mut touched] = [false; 5];
        for space in &spaces {
            for race in races(space, (first, second)) {
                let ([one, two], before) = (race.calls, race.state);
                if !conditions.iter().all(|it| it.allows(space, (one, before), (two, before))) {
                    continue;
                }
                meet = true;
                disabled |= race.disables.contains(&true);
                diverges |= race.diverges;
                for (writer, reader) in [(one, two), (two, one)] {
                    let outcomes = space.outcomes(writer, before);
                    for (&after, condition) in iproduct!(outcomes.iter(), &conditions) {
                        if condition.is_touched(reader, before, after) {
                            touched = true;
                            shaken = shaken || condition.is_shaken(space, reader, before, after);
                        }
                    }
                }
            }
        }
        let mut note = |kind, is_certain: bool, is_possible, is_for_a_read| {
            let example =
                Example { is_certain: is_certain && is_exact, is_possible, is_for_a_read };
            examples.insert((kind, vec![first, second]), example);
        };
        note("opposition", meet, meet, false);
        note("commutativity", diverges, diverges, false);
        note("stability", disabled || shaken, disabled || touched, shaken && !disabled);
    }
    examples
}
