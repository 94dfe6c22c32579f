use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::{Task, TaskSink, verify, write_program};
use crate::language::load::{Libraries, load_text};
use crate::prover::solver::fake::Fake;
use crate::prover::solver::{Cancel, Fault, Tool, locate};
use crate::spec::query::{Frame, Query, StateOrigin};
use crate::spec::{BinaryOp, Expr, OperationId, Spec, Time, Type, Value, VariableId};

const LIMIT: Duration = Duration::from_secs(2);

fn load(text: &str) -> Spec {
    let loaded = load_text("test.spec", text, &Libraries::default());
    loaded.spec.unwrap_or_else(|| panic!("{:#?}", loaded.diagnostics))
}

fn real(tool: Tool) -> PathBuf {
    locate(tool, None).unwrap()
}

fn task<'a>(title: &str, query: &'a Query, expected_to_hold: bool) -> Task<'a> {
    Task { title: title.to_owned(), meaning: "a test".to_owned(), query, expected_to_hold }
}

fn program(spec: &Spec, tasks: &[Task]) -> String {
    let mut text = Vec::new();
    write_program(&mut text, spec, "", |sink: TaskSink| tasks.iter().try_for_each(sink)).unwrap();
    String::from_utf8(text).unwrap()
}

fn verdicts(spec: &Spec, tasks: &[Task]) -> Vec<bool> {
    let z3 = real(Tool::Z3);
    verify(&real(Tool::Boogie), Some(&z3), spec, tasks, LIMIT, 2, &Cancel::default()).unwrap()
}

/// What Boogie says of the program when it is given no flags.
fn plain_summary(program: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.bpl"), program).unwrap();
    let run = Command::new(real(Tool::Boogie)).arg("a.bpl").current_dir(&folder).output().unwrap();
    String::from_utf8_lossy(&run.stdout).lines().last().unwrap_or_default().to_owned()
}

/// Reads each operation as a theorem: the invariant and its `requires` imply its `ensures`.
/// Just those must verify whose name does not start with `not`, however hard Boogie tries.
#[track_caller]
fn assert_theorems(text: &str) {
    let spec = load(text);
    let theorem = |id| {
        let mut query = Query::default();
        let (call, state) = (query.add_call(id), query.add_valid_state());
        query.assume_made_at(&spec, call, state);
        query.goals.extend(Frame::at(state).with_call(call).claims(&spec.operations[id].ensures));
        query
    };
    let queries: Vec<_> = spec.operations.keys().map(theorem).collect();
    let names = spec.operations.iter().map(|operation| operation.name.as_str());
    let tasks: Vec<_> = names.zip(&queries).map(|(name, query)| task(name, query, true)).collect();
    let verified = tasks.iter().zip(verdicts(&spec, &tasks));
    let wrong = verified.filter(|(task, verified)| task.title.starts_with("not") == *verified);
    let wrong: Vec<_> = wrong.map(|(task, _)| &task.title).collect();
    assert!(wrong.is_empty(), "{wrong:?} in\n{}", program(&spec, &tasks));
}

#[test]
fn operators_keep_their_grouping_and_meaning() {
    assert_theorems(
        "@variables var n: int; @operations
        procedure minus(a: int, b: int) ensures a - (b - n) == a - b + n && -(-a) == a;
        procedure notMinus(a: int, b: int) ensures a - (b - n) == a - b - n;
        procedure product() ensures 7 * (5 div 2) == 14 && 7 * 5 div 2 == 17;
        procedure euclid() ensures -7 mod 2 == 1 && -7 div 2 == -4 && 7 div -2 == -3;
        procedure notByZero() ensures n div 0 == 0;
        procedure reals() ensures 1 / 4 == 0.25 && int(-1.5) == -2 && real(2) / 0.5 == 4.0;
        procedure rightward(p: bool, q: bool) ensures p ==> q ==> p;
        procedure notLeftward(p: bool, q: bool) ensures (p ==> q) ==> p;
        procedure mixed(p: bool, q: bool) ensures ((p && q) || !p) <==> ((p == q) || !p);
        procedure choice(p: bool) ensures (if p then 1 else 2) + 1 > 1;",
    );
}

#[test]
fn maps_are_equal_when_they_agree_at_every_key() {
    assert_theorems(
        "@init type K; type Field a; const unique tags: Field [K]bool; const unique size: Field int;
        function same<a>(x: a, y: a): bool { x == y }
        function alike<a>(x: a, y: a): bool { same(x, y) }
        function weight(m: [K]int, k: K): int;
        @variables var n: int; @operations
        procedure plain(m: [K]int, k: K) ensures m[k := m[k]] == m;
        procedure notPlain(m: [K]int, k: K) ensures m[k := 0] == m;
        procedure differ(m: [K]int, k: K) requires m[k] > 0; ensures m[k := 0] != m;
        procedure nested(m: [K][K, int]bool, k: K) ensures m[k := m[k][k, 1 := m[k][k, 1]]] == m;
        procedure generic(m: [K]int, k: K) ensures alike(m[k := m[k]], m) && !alike(1, 2);
        procedure anyKey(s: <a>[a]bool) ensures s[1 := s[1]] == s;
        procedure byLambda(m: [K]int) ensures (lambda k: K :: m[k] + 0) == m;
        procedure record(r: <a>[Field a]a, k: K) ensures r[tags := r[tags][k := r[tags][k]]] == r;
        procedure notRecord(r: <a>[Field a]a, k: K) ensures r[tags := r[tags][k := true]] == r;
        procedure weighed(m: [K]int, k: K) ensures weight(m[k := m[k]], k) == weight(m, k);
        procedure notWeighed(m: [K]int, k: K) ensures weight(m[k := 0], k) == weight(m, k);",
    );
}

#[test]
fn instances_of_one_constructor_are_different_types() {
    assert_theorems(
        "@init type Slot a; const unique x: Slot int; const unique y: Slot bool;
        const unique z: Slot bool; axiom (forall s: Slot int :: s == x);
        @variables var n: int; @operations
        procedure single(m: [Slot int]int, o: [Slot int]int) requires m[x] == o[x]; ensures m == o;
        procedure notSingle(m: [Slot int]int, o: [Slot bool]int) ensures m[x] == o[y] || o[y] == o[z];",
    );
}

const RECORDS: &str = "@init type Id; type Closed a; type Open a;
    const unique age: Closed int; const unique pets: Closed [Id]bool; const unique only: Open int;
    axiom (forall <a> f: Closed a :: f == age || f == pets);
    @variables var n: int; @operations
    procedure closed(x: <a>[Id][Closed a]a, y: <a>[Id][Closed a]a)
        requires forall i: Id :: x[i][age] == y[i][age] && x[i][pets] == y[i][pets];
        ensures x == y;
    procedure notOneField(x: <a>[Id][Closed a]a, y: <a>[Id][Closed a]a)
        requires forall i: Id :: x[i][age] == y[i][age];
        ensures x == y;
    procedure notOpen(x: <a>[Open a]a, y: <a>[Open a]a)
        requires forall f: Open int :: x[f] == y[f];
        ensures x == y;
    procedure notOneType(x: <a>[a]bool, y: <a>[a]bool)
        requires forall i: Id :: x[i] == y[i];
        ensures x == y;";

/// With model-based instantiation, Boogie 2 derives `false` from its own axioms for these maps.
#[test]
fn boogies_own_map_axioms_prove_nothing() {
    for members in ["[K]bool", "<a>[a]bool"] {
        assert_theorems(&format!(
            "@init type K; @variables var n: int; @operations
            procedure notFalse(m: [K]int, members: {members})
                requires forall k: K :: members[k] ==> m[k] >= 0;
                ensures false;"
        ));
    }
}

#[test]
fn only_a_closed_record_ends_at_its_named_fields() {
    assert_theorems(RECORDS);
}

#[test]
fn a_closed_record_says_nothing_of_types_without_a_field() {
    let text = program(&load(RECORDS), &[]);
    assert!(text.contains("(forall f: Closed int :: f == age)") && !text.contains("forall <"));
}

#[test]
fn all_types_include_unnamed_ones_even_without_flags() {
    let spec = load(RECORDS);
    let id = spec.operation_named("notOneType").unwrap();
    let mut query = Query::default();
    let (call, state) = (query.add_call(id), query.add_valid_state());
    query.assume_made_at(&spec, call, state);
    query.goals.extend(Frame::at(state).claims(&spec.operations[id].ensures));
    let summary = plain_summary(&program(&spec, &[task("one type", &query, false)]));
    assert!(summary.ends_with("with 0 verified, 1 error"), "{summary}");
}

#[test]
fn functions_mean_what_they_are_declared_to() {
    assert_theorems(
        "@init type K; type Box a;
        function steps(n: int): int { if n <= 0 then 0 else 1 + steps(n - 1) }
        function empty<a>(): Box a;
        function has<a>(box: Box a, item: a): bool;
        function is<a, b>(x: a, y: b): bool { x == y }
        axiom (forall <a> item: a :: !has(empty(), item));
        @variables var n: int; @operations
        procedure recursive() ensures steps(2) == 2;
        procedure notRecursive() ensures steps(2) == 3;
        procedure byResult(k: K) ensures !has(empty(), k);
        procedure twoTypes(k: K) ensures is(k, k) && !is(k, 1);",
    );
}

#[test]
fn sums_follow_their_laws() {
    assert_theorems(
        r#"@init type K; function {:builtin "sum"} total<k>(m: [k]int): int;
        @variables var n: int; @operations
        procedure raised(m: [K]int, k: K) ensures total(m[k := m[k] + 2]) == total(m) + 2;
        procedure moved(m: [K]int, k: K, l: K) requires k != l;
            ensures total(m[k := m[k] + 2][l := m[l] - 2]) == total(m);
        procedure notMoved(m: [K]int, k: K, l: K)
            ensures total(m[k := m[k] + 2][l := m[l] - 2]) == total(m);
        procedure part(m: [K]int, k: K) requires forall j: K :: m[j] >= 0; ensures m[k] <= total(m);
        procedure notPart(m: [K]int, k: K) ensures m[k] <= total(m);"#,
    );
}

#[test]
fn any_name_is_safe() {
    assert_theorems(
        "@init type datatype; type String; type 客户; type bvalue;
        const unique é: 客户; const unique e: 客户; const and: int; const tickleBool: bool;
        const k: int; axiom k == 1 && and == 2;
        function max(par: int): int; function str.len(push: String): int;
        function above(limit: int): bool { (exists k: int :: k > limit) }
        axiom (forall select: int :: max(select) == select + and);
        @variables var complete: int; @operations
        procedure uses(pop: datatype, x': bvalue) ensures é != e && max(complete) == complete + 2;
        procedure notBuiltIn(s: String) ensures str.len(s) >= 0;
        procedure notTickled() ensures tickleBool;
        procedure uncaptured(k: int) ensures above(k);
        procedure notTheConstant(k: int) ensures k == 1;
        procedure shadowed(k: int) ensures (exists k: int :: k == 5 && (exists k: bool :: k));
        procedure 存款(key: [int]int) ensures key == key[0 := key[0]];",
    );
}

#[test]
fn a_proof_that_triggers_miss_is_still_found() {
    let spec = load(
        "@init type K; type L; @variables var n: int; @operations
        procedure f(m: [L]int) requires forall k: K, l: L :: m[l] > 0 && n > 0;",
    );
    let mut query = Query::default();
    let (call, state) = (query.add_call(OperationId::FIRST), query.add_valid_state());
    query.assume_made_at(&spec, call, state);
    let n = spec.variable(VariableId::FIRST, Time::Now);
    query.prove(Expr::binary(BinaryOp::Gt, n, Expr::int(0)), Frame::at(state));
    assert_eq!(
        verdicts(&spec, &[task("twin", &query, true), task("twin", &query, true)]),
        [true; 2]
    );
}

#[test]
fn a_value_that_boogie_cannot_write_proves_nothing() {
    let spec =
        load("@init type K; @variables var n: int; @operations procedure f()  ensures true;");
    let ty = Type::named("K", Vec::new());
    let [first, second] =
        [0, 1].map(|at| Expr::literal(Value::Element(ty.clone(), at), ty.clone()));
    let mut query = Query::default();
    query.prove(Expr::binary(BinaryOp::Eq, first, second), Frame::default());
    assert_eq!(verdicts(&spec, &[task("elements", &query, true)]), [false]);
}

const SEATS: &str = "@import Map1K, Set;
@init type Show; type Guest;
@variables var seats: [Show]int; var guests: Set;
@equals [Show]int @as @this == @other;
@invariant forall s: Show :: seats[s] >= 0;
@operations
procedure book(s: Show) modifies seats;
    requires seats[s] > 0;
    ensures map1KSet(s, old(seats)[s] - 1, seats, old(seats));
procedure invite(g: Guest) modifies guests; ensures setAdd(g, guests, old(guests));
";

#[test]
fn a_program_reads_like_its_spec_and_runs_as_it_is() {
    let spec = load(SEATS);
    let survives = |first, second| {
        let mut query = Query::default();
        let (calls, state) =
            ([first, second].map(|id| query.add_call(id)), query.add_valid_state());
        calls.iter().for_each(|&call| query.assume_made_at(&spec, call, state));
        let after = Frame::at(query.apply(calls[1], state)).with_call(calls[0]);
        query.goals.extend(after.claims(&spec.operations[first].requires));
        query
    };
    let mut twin = Query::default();
    let state = twin.add_valid_state();
    let other = twin.add_state(StateOrigin::EqualTo(state));
    twin.goals.extend(Frame::at(other).claims(&spec.invariant));
    let [book, other] = [0, 1].map(OperationId::new);
    let (conflict, harmless, anything) =
        (survives(book, book), survives(book, other), Query::default());
    let mut tasks = [
        task("stability book book", &conflict, false),
        task("stability book invite", &harmless, true),
        task("equals", &twin, true),
        task("axioms", &anything, false),
    ];
    tasks[3].meaning = "a comment\rprocedure smuggled() { }\n#if é".to_owned();

    let text = program(&spec, &tasks);
    insta::with_settings!({ snapshot_path => "../../../snapshots/boogie", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("seats", format!("{SEATS}\n────────\n\n{text}"));
    });
    assert_eq!(verdicts(&spec, &tasks), [false, true, true, false]);
    assert!(plain_summary(&text).ends_with("with 2 verified, 2 errors"));
}

/// Runs the tasks `a`, `b` and `c` through a Boogie that does `reaction` at the procedure `$p`.
fn with_fake_boogie(reaction: &str) -> (Result<Vec<bool>, Fault>, usize) {
    let fake = Fake::new(&format!(
        r#"for p in $(sed -n 's/^procedure \(.*\)()$/\1/p' checks.bpl); do
             {reaction}
             echo "Verifying $p ..."; echo "  [0.1 s, 1 proof obligation]  verified"
           done"#
    ));
    let query = Query::default();
    let tasks = ["a", "b", "c"].map(|title| task(title, &query, false));
    let limit = Duration::from_millis(100);
    let result =
        verify(&fake.program, None, &Spec::default(), &tasks, limit, 1, &Cancel::default());
    fake.assert_no_process_is_left();
    (result, fake.launches())
}

#[test]
fn what_is_left_after_a_fault_gets_another_launch() {
    assert_eq!(with_fake_boogie(":"), (Ok(vec![true; 3]), 1));
    for fault in [
        "sleep 60",
        "exit 1",
        "echo 'Prover error: line 3: unknown constant'",
        "echo 'Verifying c ...'",
        "echo 'Verifying b ...'; printf '  [0.1 s]  verified'; exit 0",
        "echo 'Boogie program verifier finished with 3 verified, 0 errors'",
    ] {
        let outcome = with_fake_boogie(&format!("if [ $p = b ]; then {fault}; fi"));
        assert_eq!(outcome, (Ok(vec![true, false, true]), 2), "{fault}");
    }
}

#[test]
fn a_boogie_that_never_gives_a_verdict_is_an_error() {
    let says = |text: &str| Err(Fault::Error(format!("Boogie says `{text}`")));
    assert_eq!(with_fake_boogie("exit 1"), (Err(Fault::Crashed("exit status: 1".into())), 1));
    let rejection = "checks.bpl(1,1): error: invalid Type";
    assert_eq!(with_fake_boogie(&format!("echo '{rejection}'")), (says(rejection), 1));
    let endless = Err(Fault::Error("a reply of over 32 MiB".into()));
    assert_eq!(with_fake_boogie("cat /dev/zero"), (endless, 1));
    let broken_prover = "echo Inlining...; echo 'Prover error: no'";
    assert_eq!(with_fake_boogie(broken_prover), (says("Prover error: no"), 3));
}

#[test]
fn a_prover_that_dies_under_boogie_verifies_nothing() {
    let dying = Fake::new(&format!("sed -u '/check-sat/Q' | {:?} \"$@\"; exit 1", real(Tool::Z3)));
    let (spec, query) = (Spec::default(), Query::default());
    let tasks = [task("a", &query, false)];
    let limit = Duration::from_millis(100);
    let result = verify(
        &real(Tool::Boogie),
        Some(&dying.program),
        &spec,
        &tasks,
        limit,
        1,
        &Cancel::default(),
    );
    // Boogie 2 notices and complains; Boogie 3 may hang instead.
    assert!(
        matches!(result.as_deref(), Ok([false]) | Err(Fault::Error(_) | Fault::Crashed(_))),
        "{result:?}"
    );
    dying.assert_no_process_is_left();
}

#[test]
fn a_long_list_is_shared_among_launches_and_keeps_its_order() {
    let fake = Fake::new(
        r"sed -n 's/^procedure \(.*\)\.[0-9]*()$/&\n  [0.1 s]  \1/p' checks.bpl |
          sed 's/^procedure \(.*\)()$/Verifying \1 .../'",
    );
    let (spec, query) = (Spec::default(), Query::default());
    let holds: Vec<bool> = (0..801).map(|number| number % 7 == 0).collect();
    let title =
        |number: usize| format!("{} {number}", if holds[number] { "verified" } else { "error" });
    let tasks: Vec<_> =
        (0..holds.len()).map(|number| task(&title(number), &query, false)).collect();
    let result = verify(&fake.program, None, &spec, &tasks, LIMIT, 2, &Cancel::default());
    assert_eq!((result, fake.launches()), (Ok(holds), 2));
}
