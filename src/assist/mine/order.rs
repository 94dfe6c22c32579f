//! The order in which a log's calls come on each key, and the few calls that break it.

use std::cmp::Ordering;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::assist::replay::Mention;
use crate::spec::{ExprKind, OperationId, Spec, Type, Value};

/// A rule holds for at least nine keys in ten, and for at least this many.
const LEAST_SUPPORT: u64 = 5;
const MAX_EXAMPLES: usize = 5;
const MAX_SLOTS: usize = u64::BITS as usize;

/// A parameter that takes a key, by its operation and index.
pub type Slot = (OperationId, usize);

#[derive(Clone, Debug)]
pub struct Rule {
    pub later: Slot,
    pub earlier: Slot,
    /// Whether `later` never comes after `earlier`, rather than always.
    pub is_ban: bool,
    /// How many keys obey it.
    pub support: u64,
    pub exceptions: u64,
    /// The first few calls that do not.
    pub examples: Vec<Mention>,
}

#[derive(Clone, Default)]
struct Count {
    keys: u64,
    examples: Vec<Mention>,
}

/// What is kept of one key's calls, as sets of slots.
struct Past {
    seen: u64,
    /// For each slot, those after which it has come.
    followed: Box<[u64]>,
}

/// The calls on the keys of one type. The tables are by the later slot, then the earlier.
struct Family {
    slots: Vec<Slot>,
    pasts: FxHashMap<Value, Past>,
    /// How many keys each slot has had.
    keys: Vec<u64>,
    /// The keys whose first call in the one slot had none in the other before it.
    without: Vec<Vec<Count>>,
    /// The keys with some call in the one slot after a call in the other.
    after: Vec<Vec<Count>>,
}

pub struct Orders {
    families: Vec<Family>,
}

impl Count {
    fn add(&mut self, mention: &impl Fn() -> Mention) {
        self.keys += 1;
        if self.examples.len() < MAX_EXAMPLES {
            self.examples.push(mention());
        }
    }
}

/// An element, or an integer with which the operation indexes a map.
fn is_key(spec: &Spec, (id, index): Slot) -> bool {
    let operation = &spec.operations[id];
    let mut clauses =
        operation.requires.iter().chain(&operation.origin_requires).chain(&operation.ensures);
    let ty = &operation.params[index].ty;
    ty.is_opaque()
        || *ty == Type::Int
            && clauses.any(|clause| {
                clause.contains(&|part| match &part.kind {
                    ExprKind::Select { keys, .. } | ExprKind::Update { keys, .. } => keys
                        .iter()
                        .any(|key| matches!(key.kind, ExprKind::Param(_, at) if at == index)),
                    _ => false,
                })
            })
}

impl Orders {
    pub fn new(spec: &Spec) -> Orders {
        let slots = spec.operations.iter_enumerated().flat_map(|(id, operation)| {
            (0..operation.declared_params().len()).map(move |index| (id, index))
        });
        let ty = |&(id, index): &Slot| &spec.operations[id].params[index].ty;
        let by_type = slots.filter(|&slot| is_key(spec, slot)).sorted_by_key(ty).chunk_by(ty);
        let families = by_type.into_iter().map(|(_, slots)| {
            let slots = slots.take(MAX_SLOTS).collect_vec();
            let table = vec![vec![Count::default(); slots.len()]; slots.len()];
            let keys = vec![0; slots.len()];
            Family {
                slots,
                pasts: FxHashMap::default(),
                keys,
                without: table.clone(),
                after: table,
            }
        });
        Orders { families: families.collect() }
    }

    /// A new run begins, in which the old keys are new again.
    pub fn restart(&mut self) {
        self.families.iter_mut().for_each(|family| family.pasts.clear());
    }

    pub fn add(
        &mut self,
        operation: OperationId,
        arguments: &[Value],
        mention: &impl Fn() -> Mention,
    ) {
        for Family { slots, pasts, keys, without, after } in &mut self.families {
            let own = || slots.iter().enumerate().filter(|(_, slot)| slot.0 == operation);
            for (later, (_, index)) in own() {
                let new = || Past { seen: 0, followed: vec![0; slots.len()].into() };
                let past = pasts.entry(arguments[*index].clone()).or_insert_with(new);
                let is_first = past.seen & 1 << later == 0;
                keys[later] += u64::from(is_first);
                for earlier in 0..slots.len() {
                    if past.seen & !past.followed[later] & 1 << earlier != 0 {
                        after[later][earlier].add(mention);
                    } else if is_first && past.seen & 1 << earlier == 0 {
                        without[later][earlier].add(mention);
                    }
                }
                past.followed[later] |= past.seen;
            }
            for (slot, (_, index)) in own() {
                pasts.entry(arguments[*index].clone()).and_modify(|past| past.seen |= 1 << slot);
            }
        }
    }

    /// The rules that do not follow from others.
    pub fn rules(&self) -> Vec<Rule> {
        self.families.iter().flat_map(Family::rules).collect()
    }
}

impl Family {
    fn rule(&self, later: usize, earlier: usize, is_ban: bool) -> Option<Rule> {
        let (keys, broken) = match (is_ban, later == earlier) {
            (false, _) => (self.keys[later], &self.without[later][earlier]),
            (true, true) => (self.keys[later], &self.after[later][later]),
            // A ban is borne out by the keys that have had both calls, in the other order.
            (true, false) => {
                let broken = &self.after[later][earlier];
                (self.keys[earlier] - self.without[earlier][later].keys + broken.keys, broken)
            }
        };
        let support = keys - broken.keys;
        (support >= LEAST_SUPPORT && support >= 9 * broken.keys).then(|| Rule {
            later: self.slots[later],
            earlier: self.slots[earlier],
            is_ban,
            support,
            exceptions: broken.keys,
            examples: broken.examples.clone(),
        })
    }

    fn rules(&self) -> Vec<Rule> {
        let slots = 0..self.slots.len();
        let follows = |later, earlier| self.rule(later, earlier, false).is_some();
        let is_banned = |later, earlier| self.rule(later, earlier, true).is_some();
        let mut rules = Vec::new();
        for (later, earlier) in slots.clone().cartesian_product(slots.clone()) {
            if !slots.clone().any(|between| follows(later, between) && follows(between, earlier)) {
                rules.extend(self.rule(later, earlier, false));
            }
            // What cannot come after one call cannot come after those that follow that call.
            if !slots.clone().any(|first| follows(earlier, first) && is_banned(later, first)) {
                rules.extend(self.rule(later, earlier, true));
            }
        }
        rules
    }
}

/// Each deviating call once, with the index of the firmest rule that it breaks; the firmest first.
pub fn deviations(rules: &[Rule]) -> Vec<(Mention, usize)> {
    let firmer = |a: &Rule, b: &Rule| -> Ordering {
        let cross = |a: &Rule, b: &Rule| u128::from(a.exceptions) * u128::from(b.support);
        cross(a, b).cmp(&cross(b, a))
    };
    let all = rules
        .iter()
        .enumerate()
        .flat_map(|(at, rule)| rule.examples.iter().map(move |call| (call.clone(), at)));
    let ranked = all.sorted_by(|a, b| firmer(&rules[a.1], &rules[b.1]).then_with(|| a.cmp(b)));
    ranked.unique_by(|(call, _)| (call.log, call.line)).collect()
}
