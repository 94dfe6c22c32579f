use std::iter::{repeat, repeat_n};

use itertools::Itertools;

use super::{Assignment, GuardedEffect, frame_condition};
use crate::language::load::{Libraries, load_text};
use crate::spec::rewrite::{Aliasing, simplified};
use crate::spec::{Expr, OperationId, Spec, print};

/// An operation with these `ensures`, in a spec whose invariant is `goal`.
struct Case {
    spec: Spec,
    id: OperationId,
    effect: GuardedEffect,
}

impl Case {
    fn new(ensures: &str, goal: &str) -> Case {
        let text = format!(
            "@init type Bin; type Part;
             function level(m: [Bin]int, b: Bin): int {{ m[b] }}
             function emptied(m: [Bin]int, b: Bin): bool {{ m[b] == 0 }}
             function weigh(m: [Bin]int): int;
             const top: Bin;
             @variables var load: [Bin]int; var holds: [Bin][Part]bool; var open: bool; var cap: int;
             @equals [Bin]int @as @this == @other; @equals [Bin][Part]bool @as @this == @other;
             @invariant {goal};
             @operations procedure act(b: Bin, c: Bin, p: Part, n: int)
                 modifies load, holds, open; ensures {ensures};"
        );
        let loaded = load_text("a.spec", &text, &Libraries::default());
        let spec = loaded.spec.unwrap_or_else(|| panic!("{:#?}", loaded.diagnostics));
        let id = spec.operation_named("act").unwrap();
        Case { effect: GuardedEffect::of(&spec, &spec.operations[id]), spec, id }
    }

    fn show(&self, expr: &Expr) -> String {
        print::clause(&self.spec, self.id, expr)
    }

    fn statement(&self, Assignment { target, value }: &Assignment) -> String {
        let bound = target.bound.iter().map(|local| format!("for {}: ", local.name));
        let guards = target.guards.iter().map(|guard| format!("if {}: ", self.show(guard)));
        let head = bound.chain(guards).join("");
        format!("{head}{} := {}", self.show(&target.place.expr), self.show(value))
    }
}

fn statements(ensures: &str) -> Vec<String> {
    let case = Case::new(ensures, "true");
    case.effect.assignments.iter().map(|it| case.statement(it)).collect()
}

#[test]
fn equations_and_flags_are_assignments() {
    assert_eq!(statements("n == load[b] && !open"), ["load[b] := n", "open := false"]);
    assert_eq!(statements("holds[b][p]"), ["holds[b][p] := true"]);
}

#[test]
fn both_branches_of_an_if_are_guarded() {
    assert_eq!(
        statements("if old(open) then load[b] == 1 else (n > 0 ==> load[c] == n)"),
        ["if old(open): load[b] := 1", "if !old(open): if n > 0: load[c] := n"]
    );
}

#[test]
fn quantifiers_and_functions_are_looked_into() {
    assert_eq!(
        statements("forall k: Bin :: k != b ==> emptied(load, k)"),
        ["for k: if k != b: load[k] := 0"]
    );
    assert_eq!(statements("level(load, b) == n"), ["load[b] := n"]);
}

#[test]
fn the_side_that_the_other_defines_is_the_one_assigned() {
    assert_eq!(statements("cap == load[b]"), ["load[b] := cap"]);
}

#[test]
fn what_assigns_nothing_is_a_constraint() {
    let case = Case::new("load[b] >= 0 && (open || n == 0) && load[c] == 0", "true");
    let constraints = case.effect.constraints.iter().map(|it| case.show(it)).collect_vec();
    assert_eq!(constraints, ["load[b] >= 0", "open || n == 0"]);
}

#[test]
fn a_definition_writes_what_is_modified_and_reads_none_of_it() {
    let is_definition = |ensures| {
        let Case { spec, id, effect } = Case::new(ensures, "true");
        effect.assignments[0].is_definition(&spec.operations[id].modifies)
    };
    assert!(is_definition("load[b] == old(load)[b] + cap"));
    assert!(!is_definition("load[b] == load[b] + 1"));
    assert!(!is_definition("open ==> load[b] == 1"));
    assert!(!is_definition("cap == 1"));
}

#[test]
fn a_guard_that_pins_the_key_leaves_one_place() {
    let pinned = |ensures| {
        let case = Case::new(ensures, "true");
        case.effect.assignments[0].at_one_place().map(|it| case.statement(&it))
    };
    assert_eq!(pinned("forall k: Bin :: b == k ==> load[k] == n").unwrap(), "load[b] := n");
    assert_eq!(pinned("forall k: Bin :: load[k] == n"), None);
    assert_eq!(pinned("n > 0 ==> load[b] == n"), None);
}

fn frame(ensures: &str) -> Option<String> {
    let case = Case::new(ensures, "true");
    let written = case.effect.assignments.iter().map(|it| &it.target).collect_vec();
    let place = &written[0].place;
    let (levels, names) = (repeat_n(None, place.path.len()), repeat("k".into()));
    frame_condition(&case.spec, place.variable, levels, names, &written).map(|it| case.show(&it))
}

#[test]
fn a_frame_condition_covers_what_is_not_written() {
    let kept =
        |unless: &str| Some(format!("forall k: Bin :: {unless} ==> load[k] == old(load)[k]"));
    assert_eq!(frame("load[b] == 0 && load[c] == n"), kept("k != b && k != c"));
    assert_eq!(
        frame("if n > 0 then load[b] == n else load[c] == 0"),
        kept("(n <= 0 || k != b) && (n > 0 || k != c)")
    );
    assert_eq!(
        frame("forall j: Bin :: old(load)[j] > n ==> load[j] == n"),
        kept("old(load)[k] <= n")
    );
    assert_eq!(frame("forall j: Bin :: load[j] == 0"), None);
}

fn precondition(ensures: &str, goal: &str) -> String {
    let case = Case::new(ensures, goal);
    let before = case.effect.weakest_precondition(&case.spec, &case.spec.invariant[0]);
    case.show(&simplified(&case.spec, &before, Aliasing::Possible))
}

#[test]
fn a_weakest_precondition_reads_the_old_state() {
    assert_eq!(
        precondition("load[b] == n", "weigh(load) <= cap"),
        "weigh(old(load)[b := n]) <= cap"
    );
    assert_eq!(
        precondition("load[b] == n", "load[top] > 0"),
        "(if top == b then n else old(load)[top]) > 0"
    );
    assert_eq!(
        precondition("forall k: Bin :: n > 0 ==> load[k] == old(load)[k] - n", "load[top] > 0"),
        "(if n > 0 then old(load)[top] - n else old(load)[top]) > 0"
    );
}

#[test]
fn what_the_assignments_do_not_tell_stays_in_the_new_state() {
    assert_eq!(precondition("load[b] >= n", "load[top] > 0"), "load[top] > 0");
    assert_eq!(precondition("forall k: Bin :: load[k] == n", "weigh(load) > 0"), "weigh(load) > 0");
}
