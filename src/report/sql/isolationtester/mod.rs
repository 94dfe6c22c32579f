//! A race as a file for PostgreSQL's isolationtester.

mod constraints;
mod statements;

use itertools::Itertools;

use super::expression::Translator;
use super::string;
pub use super::tables::Unsayable;
use super::tables::{Sql, Tables};
use crate::report::{history, interleaving};
use crate::spec::eval::{Cell, Env, Evaluator};
use crate::spec::history::Call;
use crate::spec::history::database::{Interleaving, SessionId, StepOutcome};
use crate::spec::{BinaryOp, Expr, Side, Spec, State, Value, VariableId};
use crate::text::diagnostic::printable;
use crate::verify::stores::database::Transactions;
use crate::verify::stores::database::interpreter::Database;
use crate::verify::stores::database::schedule::{self, Turn};

const SEARCH_PATH: &str = "SET search_path = cec_race;";
const REQUIRE: &str = "CREATE FUNCTION require(ok boolean) RETURNS boolean LANGUAGE plpgsql AS \
    $$ BEGIN IF ok THEN RETURN ok; END IF; RAISE 'refused'; END $$;";

/// Calls, and the order in which they send their statements.
pub struct Script<'a> {
    pub title: String,
    pub spec: &'a Spec,
    pub transactions: &'a Transactions,
    pub evaluator: Evaluator<'a>,
    /// The interpreter's run of just that.
    pub run: &'a Interleaving,
    pub turns: &'a [Turn],
}

/// The file for the race of a story. `spec` may have more locks than the one that it was `told` of.
pub fn race(
    title: &str,
    spec: &Spec,
    evaluator: Evaluator,
    transactions: [&Transactions; 2],
    told: &Interleaving,
) -> Sql {
    let [as_told, transactions] = transactions;
    let mut database =
        Database::new(spec, evaluator, transactions, &told.world, told.start.clone());
    for call in calls(told) {
        database.open(call.declared(spec));
    }
    let (mut wished, mut begun) = (Vec::new(), Vec::new());
    for turn in schedule::turns_of(told) {
        let id = turn.session();
        let (transaction, before) =
            (database.transaction(id), &as_told[database.call(id).operation]);
        if turn == Turn::Snapshot(id) && !before.level.has_snapshot() {
            return Err(Unsayable(
                "commits in the middle of a statement, which no schedule can force",
            ));
        } else if turn == Turn::Next(id) && !begun.contains(&id) {
            begun.push(id);
            wished.extend(std::iter::repeat_n(
                turn,
                transaction.steps.len().saturating_sub(before.steps.len()),
            ));
        }
        wished.push(turn);
    }
    let sent = schedule::send(&mut database, wished)
        .map_err(|_| Unsayable("a statement that cannot be evaluated"))?;
    let script = Script {
        title: title.into(),
        spec,
        transactions,
        evaluator,
        run: &database.history,
        turns: &sent.turns,
    };
    script.file(|translator| harm(translator, told))
}

/// The call of each session, with what it has read by its end.
fn calls(run: &Interleaving) -> Vec<&Call> {
    let last = run.events.iter().rev().map(|event| &event.action).unique_by(|it| it.session.0);
    last.sorted_by_key(|it| it.session).map(|it| &it.call).collect()
}

/// What the `let`s of a call have read, as one value.
fn lets(spec: &Spec, call: &Call, show: impl Fn(Expr, &Value) -> Sql) -> Sql {
    let operation = &spec.operations[call.operation];
    let indices = operation.preconditions.iter().filter_map(|clause| clause.defines);
    let values = indices.map(|at| show(operation.param(Side::First, at), &call.arguments[at]));
    Ok(format!("jsonb_build_array({})", values.collect::<Result<Vec<_>, _>>()?.join(", ")))
}

fn end(run: &Interleaving) -> &State {
    run.events.iter().rev().find_map(|it| it.state.as_ref()).unwrap_or(&run.start)
}

/// A query that says whether the run has ended as the story does.
fn harm(translator: &Translator, told: &Interleaving) -> Sql {
    let Tables { spec, evaluator, .. } = translator.tables;
    let end = end(told);
    let broken = spec.invariant.iter().filter(|it| evaluator.holds(it, Env::at(end)) == Ok(false));
    if let Some(condition) = { broken }.find_map(|it| translator.whole(&it.negated()).ok()) {
        return Ok(format!("SELECT {condition} AS harm;"));
    }
    ends_like(translator, told)
}

/// A query that says whether the same calls have committed in the same order, with the same reads
/// and the same result.
pub fn ends_like(translator: &Translator, told: &Interleaving) -> Sql {
    let (Tables { spec, evaluator, .. }, end) = (translator.tables, end(told));
    let commits = told
        .actions()
        .filter(|it| it.outcome == StepOutcome::Committed)
        .map(|it| interleaving::session(it.session));
    let mut parts = vec![format!(
        "(SELECT coalesce(string_agg(name, ' ' ORDER BY at), '') FROM \"the commits\") = {}",
        string(&{ commits }.join(" "))
    )];
    for action in told.actions().filter(|it| it.outcome == StepOutcome::Committed) {
        let read = lets(spec, &action.call, |_, value| translator.tables.literal(value))?;
        let name = string(&interleaving::session(action.session));
        parts.push(format!("(SELECT lets FROM \"the commits\" WHERE name = {name}) = {read}"));
    }
    for cell in told.actions().flat_map(|it| &it.written).map(|it| &it.cell).unique() {
        let row = cell.expr(spec).ok_or(Unsayable("a row without a name"))?;
        let value = Expr::literal(evaluator.read(end, cell), row.ty.clone());
        parts.push(translator.whole(&Expr::binary(BinaryOp::Eq, row, value))?);
    }
    Ok(format!("SELECT coalesce({}, false) AS harm;", parts.join("\n    AND ")))
}

impl Script<'_> {
    /// Whether a call with a snapshot writes a row that another has written since. The tables here
    /// keep absent rows, so the server would refuse that.
    pub fn writes_over_a_deletion(&self) -> bool {
        let actions = self.run.actions().collect_vec();
        let writes = |session: SessionId, cell: &Cell| {
            let own = actions.iter().filter(|it| it.session == session);
            own.flat_map(|it| &it.written).any(|it| it.cell == *cell)
        };
        actions.iter().enumerate().any(|(at, action)| {
            let since = actions[..at].iter().skip_while(|it| it.session != action.session);
            let commits = since.filter(|it| it.outcome == StepOutcome::Committed);
            self.transactions[action.call.operation].level.has_snapshot()
                && commits
                    .cartesian_product(&action.written)
                    .any(|(by, it)| writes(by.session, &it.cell))
        })
    }

    /// `last` gives the query that runs once all calls have ended.
    pub fn file(&self, last: impl FnOnce(&Translator) -> Sql) -> Sql {
        if self.writes_over_a_deletion() {
            return Err(Unsayable("an insert of a row that others have inserted and deleted"));
        }
        let tables = &Tables { spec: self.spec, evaluator: self.evaluator, run: self.run };
        let (translator, calls) = (Translator::new(tables, None), calls(self.run));
        let written = calls
            .iter()
            .flat_map(|it| &self.spec.operations[it.operation].modifies)
            .copied()
            .collect_vec();
        let mirrors = constraints::mirrors(&translator, &written)?;
        let mut sessions = String::new();
        for (at, call) in calls.iter().enumerate() {
            sessions += &self.session(tables, SessionId(at), call, &mirrors)?;
        }
        let last = last(&translator)?;

        let mut setup = vec![format!("CREATE SCHEMA cec_race; {SEARCH_PATH}"), REQUIRE.into()];
        setup.push("CREATE TABLE \"the commits\" (at serial, name text, lets jsonb);".into());
        let everything =
            mirrors.iter().flat_map(|it| &it.create).chain([&sessions, &last]).join("");
        let is_used = |id: &VariableId| everything.contains(&tables.name(*id));
        for id in self.spec.variables.keys().filter(is_used) {
            setup.extend(tables.create(id)?);
        }
        setup.extend(mirrors.into_iter().flat_map(|it| it.create));
        let mut sent = vec![0; calls.len()];
        let turns = self.turns.iter().map(|turn| match *turn {
            Turn::Snapshot(id) => format!("t{}_snapshot", id.0 + 1),
            Turn::Next(id) => {
                sent[id.0] += 1;
                self.step_name(id, calls[id.0], sent[id.0] - 1)
            }
        });
        Ok(format!(
            "# {}\n#\n# Run it with `isolationtester CONNINFO < FILE`. It works in a schema of its own, and drops that.\n\
             # A row that is absent is stored as `false` or `None`, and statements pass over it.\n\n\
             setup\n{{\n  {}\n}}\n\nteardown {{ SET client_min_messages = warning; DROP SCHEMA cec_race CASCADE; }}\n{sessions}\n\
             session judge\nsetup {{ {SEARCH_PATH} }}\nstep outcome {{ {last} }}\n\npermutation {} outcome\n",
            printable(&self.title),
            setup.join("\n  "),
            { turns }.join(" ")
        ))
    }

    fn step_name(&self, id: SessionId, call: &Call, step: usize) -> String {
        let is_commit = step == self.transactions[call.operation].steps.len();
        format!(
            "t{}_{}",
            id.0 + 1,
            if is_commit { "commit".into() } else { (step + 1).to_string() }
        )
    }

    fn session(
        &self,
        tables: &Tables,
        id: SessionId,
        call: &Call,
        mirrors: &[constraints::Mirror],
    ) -> Sql {
        let (transaction, number) = (&self.transactions[call.operation], id.0 + 1);
        let mut text = format!(
            "\n# T{number}: {}\nsession t{number}\nsetup {{ {SEARCH_PATH} SET client_min_messages = error; BEGIN ISOLATION LEVEL {}; }}\n",
            printable(&history::call(self.spec, &self.run.world, call)),
            transaction.level.sql()
        );
        if self.turns.contains(&Turn::Snapshot(id)) {
            text += &format!("step t{number}_snapshot {{ SELECT 1 AS snapshot; }}\n");
        }
        for (at, sql) in statements::of(tables, transaction, id, call)?.into_iter().enumerate() {
            let words = printable(&interleaving::statement(self.spec, transaction, at));
            text += &format!("# {words}\nstep {} {{ {sql} }}\n", self.step_name(id, call, at));
        }
        let own = Translator::new(tables, Some(call));
        let lets = lets(self.spec, call, |param, _| own.whole(&param))?;
        let modified = &self.spec.operations[call.operation].modifies;
        let updates = mirrors
            .iter()
            .filter(|it| it.read.iter().any(|id| modified.contains(id)))
            .map(|it| format!("{} ", it.update));
        Ok(text
            + &format!(
                "step t{number}_commit {{ {}INSERT INTO \"the commits\" (name, lets) VALUES ('T{number}', {lets}); COMMIT; }}\nteardown {{ ROLLBACK; }}\n",
                { updates }.join("")
            ))
    }
}
