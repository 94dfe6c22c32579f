//! What a draft leaves out of the description.

use serde_json::{Value, json};

use super::GOOD;
use super::server::{Step, accounts, draft_of, says};

const IDEA: &str = "Our bakery is in town. It sells loaves, and bakes them.
The number of loaves is never negative.";
const CLOCK: &str = "// A bakery in town sells and bakes loaves, whose number is never negative.
@variables var clock: int; @invariant clock >= 0;
@operations procedure tick() { clock := clock + 1; }";

fn with_baking() -> String {
    format!("{GOOD}\nprocedure bake()\n{{ loaves := loaves + 1; }}\n")
}

fn account(baking: Value, rule: &str) -> Step {
    accounts(json!([
        { "sentence": 1, "kind": "background" },
        { "sentence": 2, "kind": "operation", "says": "sell a loaf", "where": "sell()" },
        { "sentence": 2, "kind": "operation", "says": "bake\na loaf", "where": baking },
        { "sentence": 3, "kind": "rule", "says": "no debt of loaves", "where": rule },
    ]))
}

#[test]
fn an_omission_goes_back_to_the_model() {
    let script = vec![
        says(GOOD),
        account(Value::Null, "loaves>=0;"),
        says(&with_baking()),
        account(json!("bake"), "loaves >= 0"),
    ];
    let (_, run, requests) = draft_of(IDEA, script, &["--format", "json"]);
    assert!(requests[1].last_message().contains("3. The number of loaves is never negative."));
    assert!(requests[2].last_message().contains("leaves out:\n- operation: bake a loaf\n\n"));
    let document = run.exits(0).json();
    assert_eq!((&document["spec"], &document["left_out"]), (&json!(with_baking()), &json!([])));
    assert_eq!(document["compared_by_words"], 0);
}

#[test]
fn a_place_that_the_spec_lacks_does_not_count() {
    let text = format!("// procedure bake() keeps loaves > -1\n{GOOD}");
    let claims = |rule| [says(&text), account(json!("bake"), rule)];
    let script = ["loaves > -1", "loaves"].into_iter().flat_map(claims).collect();
    let (folder, run, requests) = draft_of(IDEA, script, &["--output", "out.spec"]);
    let stderr = run.exits(1).stderr;
    assert!(
        stderr.ends_with("\n  operation: bake a loaf\n  rule: no debt of loaves\n"),
        "{stderr}"
    );
    assert_eq!(requests.len(), 4, "it stops once the list gets no shorter");
    let marks = "// INCOMPLETE. This draft leaves out:\n// - operation: bake a loaf\n// - rule";
    assert!(folder.read("out.spec").starts_with(marks));
    folder.cec(&["emit", "out.spec"]).exits(0);
}

#[test]
fn a_clock_does_not_pass_though_the_model_gives_no_account() {
    let background = [1, 2, 3].map(|at| json!({ "sentence": at, "kind": "background" }));
    let failure = Step::Send("400 Bad", String::new());
    let comparisons = [says("All is well."), failure].map(|it| Step::OnComparison(it.into()));
    for comparison in comparisons.into_iter().chain([accounts(json!(background))]) {
        let options = ["--rounds", "1", "--format", "json"];
        let document = draft_of(IDEA, vec![says(CLOCK), comparison], &options).1.exits(1).json();
        assert_eq!(
            [&document["result"], &document["compared_by_words"]],
            [&json!("fails"), &json!(3)]
        );
        let second = json!({ "kind": "sentence", "text": "It sells loaves, and bakes them." });
        assert_eq!(document["left_out"][1], second);
    }
}

#[test]
fn words_alone_pass_a_draft_with_a_warning_unless_a_law_has_no_invariant() {
    let run = |spec: &str| {
        let script = vec![says(spec), accounts(json!([]))];
        draft_of("It sells loaves, never below 0.", script, &["--rounds", "1"]).1
    };
    assert!(run(GOOD).exits(0).stderr.contains("only words were compared"));
    let lawless = run(&GOOD.replace("@invariant\nloaves >= 0;", "")).exits(1);
    assert!(lawless.stderr.contains("rule: It sells loaves"), "{}", lawless.stderr);
}
