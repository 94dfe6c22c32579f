//! Specs with bodies and datatypes, against an oracle that runs the statements itself.

mod generate;
mod program;

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::draft::load;
use super::sample::seeds;
use super::verdicts::{Verdicts, differences, prover, verdicts};
use crate::language::syntax::format::format;
use crate::prover::engine::{Backend, Prover, Settings};
use crate::verify::check::{Status, emit};
use generate::{Declared, Generator, VALUES, VARIABLES};
use program::{DATATYPES, Env, Statement, Term, Ty, run};

const OPERATIONS: [&str; 2] = ["first", "second"];
const MOST_STATES: usize = 200;

struct Operation {
    params: Declared,
    requires: Term,
    ensures: Term,
    local: Ty,
    body: Vec<Statement>,
}

struct Design {
    variables: Declared,
    invariant: Term,
    operations: [Operation; 2],
}

fn every(declared: &Declared) -> Vec<Env> {
    let rows = declared.iter().map(|(_, ty)| ty.values()).multi_cartesian_product();
    rows.map(|row| declared.iter().map(|it| it.0).zip(row).collect()).collect()
}

fn joined(state: &Env, arguments: &Env) -> Env {
    state.clone().into_iter().chain(arguments.clone()).collect()
}

impl Operation {
    fn random(generator: &mut Generator) -> Operation {
        let params = vec![("k", Ty::Key), ("p", generator.pick(&VALUES))];
        let (state, local) = (generator.variables.clone(), generator.pick(&VALUES));
        (generator.scope, generator.has_old) = ([&state[..], &params].concat(), false);
        let requires = generator.term(Ty::Bool, 2);
        generator.has_old = true;
        let ensures = match generator.rng.bool() {
            true => generator.term(Ty::Bool, 2),
            false => Term::Build("true", Vec::new()),
        };
        let mut body = vec![Statement::Assign(vec![(Term::Name("n"), generator.term(local, 1))])];
        generator.scope.push(("n", local));
        generator.variables.push(("n", local));
        body.extend(generator.block(&[], 2));
        generator.variables.pop();
        Operation { params, requires, ensures, local, body }
    }

    fn allows(&self, state: &Env, arguments: &Env) -> bool {
        self.requires.holds(&joined(state, arguments), state)
    }

    fn apply(&self, state: &Env, arguments: &Env) -> Env {
        let mut env = joined(state, arguments);
        run(&self.body, &mut env, state);
        env.retain(|name, _| state.contains_key(name));
        env
    }
}

impl Design {
    fn random(seed: u64) -> Design {
        let (mut rng, mut variables) = (Rng::with_seed(seed), VARIABLES.to_vec());
        rng.shuffle(&mut variables);
        let mut states = 1;
        variables.retain(|(_, ty)| {
            let fits = states * ty.values().len() <= MOST_STATES;
            states *= if fits { ty.values().len() } else { 1 };
            fits
        });
        let mut generator = Generator {
            rng,
            scope: variables.clone(),
            variables: variables.clone(),
            has_old: false,
        };
        let invariant = generator.term(Ty::Bool, 2);
        Design {
            variables,
            invariant,
            operations: [(); 2].map(|()| Operation::random(&mut generator)),
        }
    }

    /// Each valid state, with the arguments that each operation accepts there.
    fn enabled(&self) -> Vec<(Env, [Vec<Env>; 2])> {
        let valid = every(&self.variables).into_iter().filter(|it| self.invariant.holds(it, it));
        let with_calls = |state: Env| {
            let calls = self.operations.each_ref().map(|operation| {
                every(&operation.params)
                    .into_iter()
                    .filter(|it| operation.allows(&state, it))
                    .collect()
            });
            (state, calls)
        };
        valid.map(with_calls).collect()
    }

    /// With an example for each operation that states one outcome in full.
    fn text(&self, rng: &mut Rng) -> String {
        let declared =
            |list: &Declared| list.iter().map(|(name, ty)| format!("{name}: {ty}")).join(", ");
        let stated = |state: &Env| {
            state.iter().map(|(name, it)| format!("{name} == {}", it.term())).join(" && ")
        };
        let (mut operations, mut examples, enabled) =
            (String::new(), String::new(), self.enabled());
        for (at, (name, operation)) in OPERATIONS.iter().zip(&self.operations).enumerate() {
            let Operation { params, requires, ensures, local, body } = operation;
            let (params, body) = (declared(params), body.iter().join("\n"));
            operations += &format!(
                "procedure {name}({params}) requires {requires}; ensures {ensures};\n\
                 {{ var n: {local}; {body} }}\n"
            );
            let calls = enabled.iter().flat_map(|(state, calls)| iproduct!([state], &calls[at]));
            if let Some((state, call)) = rng.choice(calls.collect_vec()) {
                let (before, after) = (stated(state), stated(&operation.apply(state, call)));
                let (k, p) = (call["k"].term(), call["p"].term());
                examples +=
                    &format!("example given {before}; call {name}({k}, {p}); expect {after};\n");
            }
        }
        format!(
            "@import Table, Option; @init {DATATYPES}\n@variables var {};\n@invariant {};\n\
             @operations\n{operations}@examples\n{examples}",
            declared(&self.variables),
            self.invariant
        )
    }

    fn verdicts(&self) -> Verdicts {
        let (enabled, mut truths) = (self.enabled(), Vec::new());
        truths.extend([("axioms".into(), !enabled.is_empty()), ("equals".into(), true)]);
        let calls =
            |at: usize| enabled.iter().flat_map(move |(state, all)| iproduct!([state], &all[at]));
        for (at, (name, operation)) in OPERATIONS.iter().zip(&self.operations).enumerate() {
            let is_safe = calls(at).all(|(state, call)| {
                let after = operation.apply(state, call);
                self.invariant.holds(&after, &after)
                    && operation.ensures.holds(&joined(&after, call), state)
            });
            let can_run = calls(at).next().is_some();
            let checks = [
                ("safety", is_safe),
                ("absurdity", can_run),
                ("completeness", true),
                ("totality", true),
            ];
            let checks = checks.into_iter().chain(can_run.then_some(("example", true)));
            truths.extend(checks.map(|(kind, holds)| (format!("{kind} {name}"), holds)));
        }
        for (a, b) in [(0, 0), (0, 1), (1, 1)] {
            let (one, other) = (&self.operations[a], &self.operations[b]);
            let races =
                || enabled.iter().flat_map(|(state, all)| iproduct!([state], &all[a], &all[b]));
            let is_stable = races().all(|(state, x, y)| {
                other.allows(&one.apply(state, x), y) && one.allows(&other.apply(state, y), x)
            });
            let commutes = races().all(|(state, x, y)| {
                other.apply(&one.apply(state, x), y) == one.apply(&other.apply(state, y), x)
            });
            let checks = [
                ("opposition", races().next().is_some()),
                ("stability", is_stable),
                ("commutativity", commutes),
            ];
            truths.extend(checks.map(|(kind, holds)| {
                (format!("{kind} {} {}", OPERATIONS[a], OPERATIONS[b]), holds)
            }));
        }
        let status = |holds| if holds { Status::Proved } else { Status::Refuted };
        truths.into_iter().map(|(title, holds)| (title, status(holds))).collect()
    }
}

#[test]
fn bodies_and_datatypes_get_the_verdicts_of_running_them() {
    let usual = Prover::for_tests();
    let plain = prover(Settings { shortcuts: false, ..Settings::default() });
    let both = prover(Settings { backend: Backend::Both, ..Settings::default() });
    let (mut mistakes, mut statuses) = (Vec::new(), Vec::new());
    for seed in seeds(6) {
        let design = Design::random(seed);
        let text = format(&design.text(&mut Rng::with_seed(seed))).expect("a text that parses");
        assert_eq!(format(&text).as_ref(), Ok(&text));
        let (spec, expected) = (load(&text), design.verdicts());
        let mut provers = vec![("with shortcuts", &usual)];
        provers.extend(seed.is_multiple_of(4).then_some(("without shortcuts", &plain)));
        provers.extend(seed.is_multiple_of(20).then_some(("with Boogie", &both)));
        for (how, prover) in provers {
            let found = verdicts(prover, &spec, &spec);
            let wrong = differences(how, &expected, &found, |_| true);
            mistakes
                .extend((!wrong.is_empty()).then(|| format!("CEC_SEED={seed}\n{text}{wrong:#?}")));
            statuses.extend(found.into_values());
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n\n"));
    let [proved, refuted, unknown] = [Status::Proved, Status::Refuted, Status::Unknown]
        .map(|status| statuses.iter().filter(|it| **it == status).count());
    println!("bodies: {proved} proved, {refuted} refuted, {unknown} unknown");
    assert!(unknown * 100 <= proved + refuted, "too many checks are unknown");
}

#[test]
fn the_boogie_program_of_a_body_has_no_unbound_name() {
    for seed in seeds(20) {
        let (text, mut program) =
            (Design::random(seed).text(&mut Rng::with_seed(seed)), Vec::new());
        emit::boogie(&mut program, &load(&text), None).expect("room for a program");
        let program = String::from_utf8(program).expect("UTF-8");
        let unbound = program.lines().find(|line| line.contains("$unbound"));
        assert_eq!(unbound, None, "CEC_SEED={seed}\n{text}");
    }
}
