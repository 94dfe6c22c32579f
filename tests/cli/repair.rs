//! `cec repair`

use serde_json::Value;

use crate::support::{Folder, project_file, snapshot};

fn damaged(name: &str, changes: &[(&str, &str)]) -> (String, String) {
    let original = project_file(&format!("specifications/{name}.spec"));
    let text = changes.iter().fold(original.clone(), |text, (right, wrong)| {
        assert!(text.contains(right), "{name} lacks {right}");
        text.replacen(right, wrong, 1)
    });
    (original, text)
}

fn repairs(text: &str, options: &[&str], code: i32) -> Value {
    let args = [&["repair", "a.spec", "--format", "json"], options].concat();
    Folder::with(&[("a.spec", text)]).cec(&args).exits(code).json()
}

#[track_caller]
fn restores(name: &str, changes: &[(&str, &str)]) {
    let (original, text) = damaged(name, changes);
    assert_eq!(repairs(&text, &[], 0)["repairs"][0]["spec"].as_str(), Some(&*original));
}

#[track_caller]
fn first_edits(text: &str) -> Vec<String> {
    serde_json::from_value(repairs(text, &[], 0)["repairs"][0]["edits"].clone()).unwrap()
}

#[test]
fn undoes_a_mutation_of_each_family() {
    restores("bank", &[("balances[client] >= amount", "balances[client] <= amount")]);
    restores("courseware", &[("registered[s] && offered[c]", "registered[s] || offered[c]")]);
    restores("bank", &[("+ amount", "- amount")]);
    restores("courseware", &[("!(exists", "!(forall")]);
}

#[test]
fn adds_a_missing_old_and_a_missing_modifies() {
    restores("bank", &[("old(balances)[client] + amount", "balances[client] + amount")]);
    restores("high_scores", &[("modifies best, games", "modifies best")]);
    restores("courseware", &[("    modifies takes;\n", "")]);
    let (_, text) = damaged("high_scores", &[("modifies best, ", "modifies ")]);
    assert_eq!(first_edits(&text), ["add `best` to `modifies`"]);
}

#[test]
fn combines_edits_within_an_operation_and_across_two() {
    restores(
        "bank",
        &[("0 && balances", "0 || balances"), ("old(balances)[client] -", "balances[client] -")],
    );
    restores("bank", &[("+ amount", "- amount"), ("0 && balances", "0 || balances")]);
}

#[test]
fn derives_a_precondition_from_the_invariant() {
    let (_, text) = damaged("courseware", &[("requires !(exists s: Student :: takes[s, c]);", "")]);
    assert_eq!(first_edits(&text), ["add `requires forall s: Student :: !takes[s, c];`"]);
}

#[test]
fn turns_a_demand_on_the_outcome_into_a_precondition() {
    let text = "@variables var n: int; @operations
        procedure grow(by: int) modifies n; ensures n == old(n) + by; ensures n <= 9;";
    assert_eq!(first_edits(text), ["add `requires n + by <= 9;`"]);
}

#[test]
fn frames_a_field_of_a_record() {
    let text = "@init type Id; type Field a; const unique age: Field int;
        const unique ill: Field bool;
        @variables var pets: [Id]<a>[Field a]a; @equals [Id]<a>[Field a]a @as @this == @other;
        @operations procedure cure(id: Id) modifies pets; ensures !pets[id][ill];";
    let frame = "add `ensures forall <a> k: Id, k': Field a :: k != id || k' != ill ==> \
        pets[k][k'] == old(pets)[k][k'];`";
    assert_eq!(first_edits(text), [frame]);
}

#[test]
fn mends_the_start_and_the_axioms() {
    let text = "@init const MOST: int; axiom MOST >= 1; axiom MOST < 1;
        @variables var n: int; @invariant n < MOST; @start n <= MOST;
        @operations procedure drop() modifies n; ensures n == old(n) - 1;";
    let edits = ["change `MOST < 1` to `MOST <= 1`", "change `n <= MOST` to `n < MOST`"];
    assert_eq!(first_edits(text), edits);
}

const FUSE: &str = "// A fuse burns down.
@variables
var left: int;

@invariant
left > 0;

@operations
procedure burn(by: int)
    modifies left;
    requires by > 0 && by <= left; // no further than its end
    ensures left == old(left) - by;
";

#[test]
fn shows_ranked_diffs_with_their_conflicts() {
    let run = Folder::with(&[("fuse.spec", FUSE)]).cec(&["repair", "fuse.spec"]).exits(0);
    snapshot("repair", "fuse", &format!("{FUSE}\n{}", run.stdout));
}

#[test]
fn keeps_the_examples_and_edits_the_invariant_only_on_request() {
    let text = format!("{FUSE}@examples example given left == 2; call burn(2); expect left == 0;");
    assert_eq!(repairs(&text, &[], 1)["result"], "no_repair");
    let first = &repairs(&text, &["--invariant"], 0)["repairs"][0];
    assert_eq!(first["spec"], text.replace("left > 0", "left >= 0"));
}

#[test]
fn mends_an_operation_that_breaks_an_example() {
    let sound = FUSE.replace("by <= left", "by < left");
    let text = format!("{sound}@examples example given left == 2; call burn(0); expect left == 2;");
    assert_eq!(first_edits(&text), ["change `by > 0` to `by >= 0`"]);
}

#[test]
fn never_disables_or_empties_an_operation() {
    let text = "@variables var armed: bool; @invariant !armed;
        @operations procedure arm() modifies armed; ensures armed;";
    let found = repairs(text, &[], 1);
    assert_eq!(found["result"], "no_repair");
    assert_eq!(found["faults"][0], "safety arm");
}

#[test]
fn does_not_empty_an_effect_that_lacks_its_modifies() {
    let text = "@variables var n: int; @operations procedure count() ensures n == old(n) + 1;";
    let found = repairs(text, &[], 0);
    assert_eq!(found["repairs"].as_array().unwrap().len(), 1, "{found}");
    assert_eq!(found["repairs"][0]["edits"][0], "add `n` to `modifies`");
    let open = "@variables var n: int; @operations procedure scramble() modifies n;";
    assert_eq!(repairs(open, &[], 1)["result"], "no_repair");
}

#[test]
fn never_refuses_every_positive_amount_however_that_is_written() {
    for guard in ["0 < by", "{:origin} by > 0", "by >= 1"] {
        let text = FUSE.replace("by > 0 && by <= left", guard);
        let found = repairs(&text, &[], 0);
        let all = found["repairs"].as_array().unwrap();
        let keeps_guard = |repair: &Value| repair["spec"].as_str().unwrap().contains(guard);
        assert!(all.iter().all(keeps_guard), "{found}");
        assert!(all.iter().any(|it| it["edits"][0] == "add `requires left > by;`"), "{found}");
    }
}

#[test]
fn an_edit_to_an_axiom_neither_stops_an_operation_nor_redefines_a_function() {
    let text = "@init const STEP: int; axiom STEP > 0; axiom STEP <= 0; @variables var n: int;
        @operations procedure walk() modifies n; ensures n == old(n) + STEP;";
    let found = repairs(text, &[], 0).to_string();
    assert!(!found.contains("change `STEP > 0` to `STEP >= 0`"), "{found}");
    let text = "@init function ok(v: int): bool; axiom (forall v: int :: ok(v) == (v > 0));
        @variables var n: int; @invariant ok(n); n <= 0; @operations procedure look() requires n < 1;";
    assert_eq!(repairs(text, &[], 1)["result"], "no_repair");
}

const DOCK: &str = "@init type Boat; type Berth;
@variables var moored: [Boat]bool; var berth: [Boat]Berth; var taken: [Berth]bool;
@equals [Boat]bool @as @this == @other; @equals [Boat]Berth @as @this == @other;
@equals [Berth]bool @as @this == @other;
@invariant forall b: Boat :: moored[b] ==> taken[berth[b]];
forall a: Boat, b: Boat :: a != b && moored[a] && moored[b] ==> berth[a] != berth[b];
@start forall b: Boat :: !moored[b]; forall p: Berth :: !taken[p];
@operations
procedure moor(b: Boat, p: Berth) modifies moored, berth, taken;
    requires !moored[b] && !taken[p];
    ensures moored == old(moored)[b := true] && berth == old(berth)[b := p];
    ensures taken == old(taken)[p := true];
procedure leave(b: Boat, p: Berth) modifies moored, taken;
    requires moored[b] && berth[b] == p;
    ensures moored == old(moored)[b := false] && taken == old(taken)[p := false];
";

#[test]
fn a_repair_that_defeats_the_design_ranks_low_and_says_so() {
    let found = repairs(&DOCK.replace(" && !taken[p];\n    ensures", ";\n    ensures"), &[], 0);
    let all = found["repairs"].as_array().unwrap();
    assert_eq!(all[0]["edits"][0], "add `requires !taken[p];`");
    assert_eq!(all[0]["cautions"], serde_json::json!([]));
    let text = DOCK.replace(" && berth[b] == p;", " && taken[p];");
    assert_eq!(first_edits(&text), ["add `requires berth[b] == p;`"]);
}

#[test]
fn says_when_the_invariant_may_only_be_weak() {
    let weak = DOCK.lines().filter(|line| !line.starts_with("forall a")).collect::<Vec<_>>();
    let broken = DOCK.replace(" && berth[b] == p;", ";");
    let folder = Folder::with(&[("weak.spec", &weak.join("\n")), ("broken.spec", &broken)]);
    let said = folder.cec(&["repair", "weak.spec"]).exits(1).stdout;
    assert!(said.contains("`cec mine` may mend it") && said.contains("No good repair"), "{said}");
    assert!(!folder.cec(&["repair", "broken.spec"]).exits(0).stdout.contains("cec mine"));
}

#[test]
fn does_not_blame_the_invariant_for_a_fault_that_only_simulation_misses() {
    let text = "@variables var n: int; @invariant n >= 0; @start n == 0; @operations
        procedure enter(code: int) { if (7 * code == 7000007) { n := n - 1; } else { n := n + 1; } }";
    let folder = Folder::with(&[("a.spec", text)]);
    assert!(folder.cec(&["check", "a.spec"]).stdout.contains("note: reachable from `@start`"));
    assert!(!folder.cec(&["repair", "a.spec"]).stdout.contains("cec mine"));
}

const HIRE: &str = "@import Table, Option, Aggregates;
@init type Van, Firm; datatype Row { Row(firm: Option Firm, deposit: int) }
@variables var vans: Table Van Row; var hired: Table Firm int; var held: int;
@invariant
forall f: Firm :: hired[f] == countOf((lambda v: Van :: vans[v]->firm == Some(f)));
held == sumOf((lambda v: Van :: if vans[v]->firm is Some then vans[v]->deposit else 0));
@operations
procedure hire(f: Firm, amount: int, v: Van)
    requires vans[v]->firm is None;
{
    vans[v] := Row(Some(f), amount);
    hired[f] := hired[f] + 1;
    held := held + amount;
}
procedure giveBack(v: Van)
    requires vans[v]->firm is Some;
{
    hired[vans[v]->firm->value] := hired[vans[v]->firm->value] - 1;
    vans[v]->firm := None;
    held := held - vans[v]->deposit;
}
";

#[track_caller]
fn mends(original: &str, right: &str, wrong: &str) {
    assert!(original.contains(right), "{right}");
    let found = repairs(&original.replacen(right, wrong, 1), &[], 0);
    assert_eq!(found["repairs"][0]["spec"].as_str(), Some(original));
}

#[test]
fn writes_a_forgotten_statement_where_it_belongs() {
    mends(HIRE, "    held := held - vans[v]->deposit;\n", "");
    mends(HIRE, "    hired[vans[v]->firm->value] := hired[vans[v]->firm->value] - 1;\n", "");
}

const TILLS: &str = "@import Table; @init type Till;
@variables var cash: Table Till int; @invariant forall t: Till :: cash[t] >= 0;
@operations procedure shift(from: Till, to: Till, n: int) requires 0 < n && n <= cash[from];
{ cash[from] := cash[from] - n; cash[to] := cash[to] + n; }";

#[test]
fn writes_a_forgotten_ensures_and_lists_its_variable() {
    let text = "@variables var stock, sold: int; @invariant stock + sold == 9; @operations
        procedure sell() modifies stock, sold; ensures stock == old(stock) - 1; ensures sold == old(sold) + 1;";
    let forgetful =
        text.replace("stock, sold; ", "stock; ").replace(" ensures sold == old(sold) + 1;", "");
    assert_eq!(repairs(&forgetful, &[], 0)["repairs"][0]["spec"], text);
}

#[test]
fn changes_a_name_in_several_places_at_once() {
    mends(
        TILLS,
        "cash[from] := cash[from] - n; cash[to] := cash[to]",
        "cash[to] := cash[to] - n; cash[from] := cash[from]",
    );
}

#[test]
fn adds_a_guard_and_does_not_change_what_an_operation_is_for() {
    let text = "@init datatype State { Open, Merged, Closed } @variables var state: State; var green: bool;
        @invariant state is Merged ==> green; @operations
        procedure close() requires state is Open; { state := Closed; }
        procedure merge() requires state is Open; requires green; { state := Merged; }";
    mends(text, " requires green;", "");
    let hopeless = text.replace("==> green", "==> green && !green").replace(" requires green;", "");
    let run = Folder::with(&[("a.spec", &hopeless)]).cec(&["repair", "a.spec", "--write"]).exits(1);
    snapshot("repair", "no_good_repair", &format!("{hopeless}\n\n{}", run.stdout));
}

#[test]
fn an_operation_that_can_never_run_keeps_its_stage() {
    let berths = "@import Table; @init type Boat, Berth; datatype Stay { Away, Due, Moored }
@variables var stay: Table Boat Stay; var berth: Table Boat Berth; var taken: Table Berth bool;
@invariant forall b: Boat :: stay[b] is Moored ==> taken[berth[b]];
forall b, c: Boat :: b != c && stay[b] is Moored && stay[c] is Moored ==> berth[b] != berth[c];
@operations
procedure shift(b: Boat, to: Berth)
    requires stay[b] is Moored;
    requires !taken[to];
{
    taken[berth[b]] := false;
    berth[b], taken[to] := to, true;
}
";
    mends(berths, "!taken[to]", "!taken[berth[b]]");
}

#[test]
fn does_not_raise_a_limit_in_place_of_its_count() {
    let text = "@variables var uses, limit: int; @invariant uses <= limit; @operations
        procedure issue(n: int) requires uses <= n; { limit := n; }
        procedure redeem() { uses := uses + 1; }";
    assert_eq!(first_edits(text), ["add `requires uses < limit;`"]);
}

#[test]
fn is_unknown_when_the_time_is_up() {
    let found = repairs(&HIRE.replace("+ amount", "- amount"), &["--budget", "0.001"], 3);
    assert_eq!((&found["result"], &found["out_of_time"]), (&"unknown".into(), &true.into()));
}

#[test]
fn an_example_that_refuses_a_call_does_not_turn_a_check_around() {
    let text = "@init type User; @variables var admin: [User]bool; var banned: [User]bool;
        @equals [User]bool @as @this == @other;
        @operations procedure ban(by: User, u: User) modifies banned; requires admin[by];
            ensures banned == old(banned)[u := true];
        @examples example (ada: User) given admin[ada] && !banned[ada]; call ban(ada, ada); refused;";
    assert_eq!(first_edits(text), ["add `requires by != u;`"]);
}

#[test]
fn lists_the_conflicts_that_a_repair_adds() {
    let text = FUSE.replace(" && by <= left", "")
        + "procedure look() requires true;
        procedure extend() modifies left; ensures left == old(left) + 1;
        @examples example given left == 3; call burn(1); expect left == 2;";
    let conflicts = &repairs(&text, &[], 0)["repairs"][0]["conflicts"];
    assert_eq!(
        *conflicts,
        serde_json::json!({ "added": [["burn", "burn"]], "removed": [], "undecided": [] })
    );
}

#[test]
fn writes_the_first_repair_and_keeps_the_layout() {
    let dress = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = Folder::with(&[("a.spec", &dress(FUSE))]);
    folder.cec(&["repair", "a.spec"]).exits(0);
    assert_eq!(folder.read("a.spec"), dress(FUSE));
    folder.cec(&["repair", "a.spec", "--write"]).exits(0);
    assert_eq!(folder.read("a.spec"), dress(&FUSE.replace("by <= left", "by < left")));
    let again = folder.cec(&["repair", "a.spec", "--write"]).exits(0);
    assert_eq!(again.stdout, "a.spec has no fault to repair.\n");
}

#[test]
fn refuses_an_invalid_spec_and_writing_to_a_pipe() {
    assert_eq!(repairs("@operations procedure", &[], 2)["result"], "invalid");
    let run = Folder::with(&[]).cec(&["repair", "-", "--write"]).exits(2);
    assert!(run.stderr.contains("needs a file"), "{}", run.stderr);
}

#[test]
fn tells_an_equivalent_repair_from_another() {
    let original = FUSE.replace("by <= left", "left - by >= 1");
    let folder = Folder::with(&[("a.spec", FUSE), ("b.spec", &original)]);
    let equivalent = || {
        let run = folder.cec(&["repair", "a.spec", "--format=json", "--compare-with=b.spec"]);
        run.exits(0).json()["repairs"][0]["equivalent"].clone()
    };
    assert_eq!(equivalent(), true);
    for (from, to) in [(">= 1", ">= 2"), ("by > 0", "by >= 0"), ("old(left) - by", "by")] {
        folder.write("b.spec", original.replace(from, to));
        assert_eq!(equivalent(), false, "{to}");
    }
}
