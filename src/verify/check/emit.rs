//! All of a spec's obligations as one text, for a person to read and a solver to run.

use std::collections::BTreeMap;
use std::io::{self, Write};

use pretty::RcDoc;

use super::{Demand, Footprints, Obligation, Pair, Subject, obligations, subjects_with, task};
use crate::prover::boogie::{self, TaskSink};
use crate::prover::engine::{Effort, Engine};
use crate::prover::solver::{Sexp, sexp};
use crate::spec::Spec;
use crate::text::diagnostic::printable;
use crate::verify::stores::{self, Answers};

const WIDTH: usize = 100;
const OMISSIONS: &str = "\
A pair is left out if neither operation writes what the other reads or writes: it is stable,
and commutes if both are complete. A check assumes only the conjuncts of the invariant that are
connected to it; `axioms` is the check that they can all hold.";

/// The obligations of a store that decides its pairs together.
type Together = BTreeMap<Pair, Answers>;

/// On a database, the facts that make up the proof have to be found first.
pub fn decided_together(engine: &Engine) -> Option<Together> {
    stores::of(&engine.spec).decide_together(engine, Effort::Full, &|_| true)
}

fn each_obligation(
    spec: &Spec,
    together: Option<&Together>,
    mut visit: impl FnMut(&Subject, &Obligation) -> io::Result<()>,
) -> io::Result<()> {
    let footprints = Footprints::of(spec);
    let is_listed = |pair: Pair| {
        together.map_or_else(|| footprints.interfere(pair.0, pair.1), |it| it.contains_key(&pair))
    };
    subjects_with(spec, is_listed).try_for_each(|subject| match together.zip(subject.conflict()) {
        Some((together, pair)) => {
            together[&pair].iter().try_for_each(|(it, _)| visit(&subject, it))
        }
        None => {
            obligations(spec, &footprints, &subject).iter().try_for_each(|it| visit(&subject, it))
        }
    })
}

/// Totality is left out: it needs a quantifier over states.
pub fn boogie(out: &mut dyn Write, spec: &Spec, together: Option<&Together>) -> io::Result<()> {
    boogie::write_program(out, spec, OMISSIONS, |sink: TaskSink| {
        each_obligation(spec, together, |subject, obligation| {
            if obligation.query.needs_outcome {
                return Ok(());
            }
            sink(&task(spec, subject, obligation))
        })
    })
}

pub fn smt(out: &mut dyn Write, engine: &Engine) -> io::Result<()> {
    let spec = &*engine.spec;
    writeln!(
        out,
        "; One query an obligation. Each is echoed with the answer that it gets if the check holds.\n\
         ; `$x@state0` is x at the start, and `$p@call1` the second call's p. A later state is written\n\
         ; in terms of earlier ones, wherever its effect defines it.\n\
         ;\n\
         ; {}\n\
         (set-option :timeout {})",
        OMISSIONS.replace('\n', "\n; "),
        engine.prover.settings.timeout.as_millis()
    )?;
    each_obligation(spec, decided_together(engine).as_ref(), |subject, obligation| {
        let task = task(spec, subject, obligation);
        let expected = if obligation.demand == Demand::Witness { "sat" } else { "unsat" };
        let title: String = task
            .title
            .chars()
            .flat_map(char::escape_default)
            .filter(|c| !"\"\\".contains(*c))
            .collect();
        writeln!(out, "\n; {}: {}", printable(&task.title), printable(&task.meaning))?;
        match engine.to_smt(&obligation.query) {
            Ok((commands, is_exact)) => {
                if !is_exact {
                    writeln!(
                        out,
                        "; Sums, recursion and maps as values are approximated, so only `unsat` is conclusive."
                    )?;
                }
                write!(
                    out,
                    "(echo \"{title}: expect {expected}\")\n(push)\n{}(check-sat)\n(pop)\n",
                    indented(&commands)
                )
            }
            Err(doubt) => writeln!(out, "; Left out: {}.", printable(&doubt.reason.to_string())),
        }
    })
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
