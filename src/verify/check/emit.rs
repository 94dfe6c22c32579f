//! All of a spec's obligations as one text, for a person to read and a solver to run.

use std::fmt::Write;

use pretty::RcDoc;

use super::{Demand, Footprints, Obligation, Subject, obligations, subjects, task};
use crate::prover::boogie;
use crate::prover::engine::Engine;
use crate::prover::solver::{Sexp, sexp};
use crate::spec::Spec;
use crate::text::diagnostic::printable;

const WIDTH: usize = 100;

fn all_obligations(spec: &Spec) -> Vec<(Subject, Obligation)> {
    let footprints = Footprints::of(spec);
    let each = |subject: Subject| {
        obligations(spec, &footprints, &subject).into_iter().map(move |one| (subject.clone(), one))
    };
    subjects(spec).flat_map(each).collect()
}

/// Totality is left out: it needs a quantifier over states.
pub fn boogie(spec: &Spec) -> String {
    let all = all_obligations(spec);
    let asked = all.iter().filter(|(_, obligation)| !obligation.query.needs_outcome);
    boogie::program(
        spec,
        &asked.map(|(subject, obligation)| task(spec, subject, obligation)).collect::<Vec<_>>(),
    )
}

pub fn smt(engine: &Engine) -> String {
    let spec = &*engine.spec;
    let mut script = format!(
        "; One query an obligation. Each is echoed with the answer that it gets if the check holds.\n\
         ; `$x@state0` is x at the start, and `$p@call1` the second call's p. A later state is written\n\
         ; in terms of earlier ones, wherever its effect defines it.\n\
         (set-option :timeout {})\n",
        engine.prover.settings.timeout.as_millis()
    );
    for (subject, obligation) in all_obligations(spec) {
        let task = task(spec, &subject, &obligation);
        let expected = if obligation.demand == Demand::Witness { "sat" } else { "unsat" };
        let title: String = task
            .title
            .chars()
            .flat_map(char::escape_default)
            .filter(|c| !"\"\\".contains(*c))
            .collect();
        let _ = writeln!(script, "\n; {}: {}", printable(&task.title), printable(&task.meaning));
        match engine.to_smt(&obligation.query) {
            Ok((commands, is_exact)) => {
                if !is_exact {
                    script.push_str("; Sums, recursion and maps as values are approximated, so only `unsat` is conclusive.\n");
                }
                let _ = write!(
                    script,
                    "(echo \"{title}: expect {expected}\")\n(push)\n{}(check-sat)\n(pop)\n",
                    indented(&commands)
                );
            }
            Err(doubt) => {
                _ = writeln!(script, "; Left out: {}.", printable(&doubt.reason.to_string()))
            }
        }
    }
    script
}

/// Commands that nest too deeply to be read back stay as they are.
fn indented(commands: &str) -> String {
    fn document(sexp: &Sexp) -> RcDoc<'_> {
        match sexp {
            Sexp::Atom(atom) => RcDoc::text(atom),
            Sexp::List(parts) => {
                // A chain of `let`s stays flush, as a list of definitions would.
                let is_let = matches!(parts.first(), Some(Sexp::Atom(head)) if head == "let");
                let inner = RcDoc::intersperse(parts.iter().map(document), RcDoc::line());
                let inner = match &parts[..] {
                    [_, bindings, body] if is_let => RcDoc::text("let ")
                        .append(document(bindings))
                        .append(RcDoc::line())
                        .append(document(body)),
                    _ => inner.nest(2),
                };
                RcDoc::text("(").append(inner).append(")").group()
            }
        }
    }
    match sexp::parse(commands) {
        Ok(parsed) => {
            parsed.iter().map(|command| format!("{}\n", document(command).pretty(WIDTH))).collect()
        }
        Err(_) => commands.to_owned(),
    }
}
