//! An example for each choice: the race that it settles, and what is proved to come of it.

use itertools::Itertools;

use super::search::{Design, Step};
use super::sites::{self, Site, is_fixed};
use super::version::Version;
use crate::language::syntax::splice::insertion;
use crate::language::syntax::tree::Section;
use crate::prover::engine::{Effort, Engine};
use crate::spec::{BinaryOp, Expr, ExprKind, OperationId, Role, Spec, Time, Type, print};
use crate::verify::check::{Checker, Status, example_subjects};

const MAX_EXPECTED: usize = 3;

/// Two calls, with a name for each declared parameter. They share those that the race needs equal.
struct Race<'a> {
    operations: [OperationId; 2],
    names: [Vec<String>; 2],
    design: &'a Design<'a>,
}

pub fn with_examples<'a>(engine: &Engine, first: &Version, design: &Design<'a>) -> Version<'a> {
    let (version, sites) = (&design.version, sites::all(&first.spec));
    let with = |examples: &[String]| {
        let heading = if version.has_section(Section::Examples) { "" } else { "\n\n@examples" };
        let text = format!("{heading}\n\n{}", examples.join("\n\n"));
        version
            .edited(&[insertion(version.text().trim_end().len(), text)])
            .filter(|_| !examples.is_empty())
    };
    let examples = design.steps.iter().filter_map(|step| {
        let race = Race::of(design, step, &sites);
        let (setting, outcomes) = (race.setting(), race.outcomes(&first.spec, &sites));
        let trials =
            with(&outcomes.iter().map(|it| format!("{setting}    expect {it};")).collect_vec())?;
        let engine = engine.for_spec(trials.spec);
        let subjects =
            example_subjects(&engine.spec).skip(version.spec.examples.len()).collect_vec();
        let checker = Checker::new(&engine, Effort::Moderate);
        let are_proved = engine.map(&subjects, |it| checker.check(it).status() == Status::Proved);
        let proved = outcomes.iter().zip(are_proved).filter(|(_, is_proved)| *is_proved);
        let expected =
            proved.take(MAX_EXPECTED).map(|(it, _)| format!("    expect {it};")).join("\n");
        (!expected.is_empty()).then(|| format!("// {}.\n{setting}{expected}", step.choice.change))
    });
    with(&examples.collect_vec()).unwrap_or_else(|| version.clone())
}

impl<'a> Race<'a> {
    fn of(design: &'a Design<'a>, Step { trouble, .. }: &Step, sites: &[Site]) -> Race<'a> {
        let operations = [trouble.pair.0, trouble.pair.1];
        let [first, second] =
            operations.map(|id| design.version.spec.operations[id].declared_params());
        let is_key = |id: OperationId, at: usize| {
            let mut keys =
                sites.iter().filter(|it| it.operation == id).flat_map(|it| &it.target.keys);
            keys.any(|key| matches!(key.kind, ExprKind::Param(_, it) if it == at))
        };
        let own = first.iter().map(|it| print::escaped(&it.name)).collect_vec();
        let theirs = second.iter().enumerate().map(|(at, param)| {
            let shared = trouble.arguments.as_ref().and_then(|[one, other]| {
                (0..first.len()).find(|&mine| {
                    matches!((&first[mine].role, &param.role), (Role::Plain, Role::Plain))
                        && first[mine].ty == param.ty
                        && (param.ty.is_opaque() || is_key(operations[1], at))
                        && one.get(mine).is_some_and(|it| Some(it) == other.get(at))
                })
            });
            let name = print::escaped(&param.name);
            shared.map_or_else(
                || if own.contains(&name) { format!("{name}'") } else { name },
                |mine| own[mine].clone(),
            )
        });
        let theirs = theirs.collect();
        Race { operations, names: [own, theirs], design }
    }

    /// A `let` stands for what it reads, at that `time`.
    fn show(&self, spec: &Spec, side: usize, expr: &Expr, time: Time) -> String {
        print::expr(spec, &self.without_lets(spec, side, expr, time), &|_, at| {
            self.names[side][at].clone()
        })
    }

    fn without_lets(&self, spec: &Spec, side: usize, expr: &Expr, time: Time) -> Expr {
        expr.replace(&mut |part| {
            let ExprKind::Param(_, at) = part.kind else { return None };
            let Role::Read(read) = &spec.operations[self.operations[side]].params[at].role else {
                return None;
            };
            Some(self.without_lets(spec, side, &read.read_at(time), time))
        })
    }

    /// All of the example but what it expects.
    fn setting(&self) -> String {
        let spec = &*self.design.version.spec;
        let operations = self.operations.map(|id| &spec.operations[id]);
        let bindings =
            (0..2).flat_map(|side| self.names[side].iter().zip(operations[side].declared_params()));
        let bindings =
            bindings.map(|(name, param)| format!("{name}: {}", param.ty)).unique().join(", ");
        let checks = (0..2).flat_map(|side| {
            let clauses = operations[side].preconditions.iter().filter(|it| it.defines.is_none());
            let conjuncts = clauses
                .flat_map(|it| &it.conjuncts)
                .map(move |it| (it, self.without_lets(spec, side, it, Time::Now)));
            conjuncts
                .filter(|(_, plain)| !is_trivial(plain))
                .map(move |(it, _)| self.show(spec, side, it, Time::Now))
        });
        let mut given = checks.unique().collect_vec();
        let solo = &self.design.solo;
        if let Some((stamp, _)) = solo
            .params
            .iter()
            .find(|(name, ty)| ty == "Stamp" && self.names.concat().contains(name))
        {
            let (written, later) =
                (operations.map(|it| &it.modifies[..]).concat(), format!("{stamp}'"));
            let is_used = |it: &&String| {
                written
                    .iter()
                    .any(|&id| it.contains(&format!("({stamp}, {}", spec.variables[id].name)))
            };
            given.extend(solo.conditions.iter().filter(is_used).cloned());
            given.extend(
                self.names[1].contains(&later).then(|| format!("!stampWins({stamp}, {later})")),
            );
        }
        let [one, other] = [0, 1].map(|side| {
            format!("{}({})", print::escaped(&operations[side].name), self.names[side].join(", "))
        });
        let given = given.iter().map(|it| format!("    given {it};\n")).join("");
        let bindings = if bindings.is_empty() { bindings } else { format!(" ({bindings})") };
        format!("example{bindings}\n{given}    call {one} alongside {other};\n")
    }

    /// What may come of the writes that the calls had in the `old` spec.
    fn outcomes(&self, old: &Spec, sites: &[Site]) -> Vec<String> {
        let [first, second] = self
            .operations
            .map(|id| sites.iter().filter(move |it| it.operation == id && it.is_single));
        let target = |side, site: &Site| self.show(old, side, &site.target.expr, Time::Old);
        let value =
            |side, site: &Site| self.show(old, side, &site.value.read_at(Time::Old), Time::Old);
        let each = second.clone().map(|it| (1, it)).chain(first.clone().map(|it| (0, it)));
        let mut outcomes = each
            .flat_map(|(side, site)| match site.target.expr.ty {
                Type::Bool if is_fixed(&site.value) => {
                    vec![target(side, site), format!("!{}", target(side, site))]
                }
                _ => vec![format!("{} == {}", target(side, site), value(side, site))],
            })
            .collect_vec();
        for (one, other) in first.cartesian_product(second.collect_vec()) {
            let (name, [a, b]) = (target(0, one), [value(0, one), value(1, other)]);
            if name == target(1, other) && one.value.ty.is_number() {
                let before = self.show(old, 1, &other.target.expr.read_at(Time::Old), Time::Old);
                outcomes.push(format!("{name} == (if {a} > {b} then {a} else {b})"));
                outcomes
                    .extend(b.strip_prefix(&before).map(|delta| format!("{name} == {a}{delta}")));
            }
        }
        outcomes.into_iter().unique().collect()
    }
}

/// Such as `seen <= count[k]`, once `seen` is what it has read.
fn is_trivial(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::Binary(BinaryOp::Le, left, right) => left.same_as(right),
        ExprKind::Binary(BinaryOp::Implies, premise, _) => {
            premise.equations().iter().any(|(a, b)| a.same_as(b))
        }
        _ => false,
    }
}
