//! What the typed spec holds: equalities, hidden parameters, moved axioms, and the index.

use super::{IDLE, clean, codes, codes_of_init, load, printed};
use crate::language::typing::DeclarationKind;
use crate::spec::{Definition, FunctionId, OperationId, Outcome, Role, VariableId};

fn equalities(text: &str) -> Vec<String> {
    let spec = clean(&format!("{text} {IDLE}"));
    printed(&spec, spec.variables.iter().map(|variable| &variable.equality))
}

#[test]
fn a_clause_for_the_type_as_declared_comes_before_one_for_its_expansion() {
    let chosen = equalities(
        "@init type A = [int]int; type B = [int]int; type C = [bool]int; type Small = int;
         @variables var a: A; var b: B; var c: C; var n: Small; var on: bool;
         @equals A @as @this[0] == @other[0];
         @equals B @as @this[1] == @other[1];
         @equals [bool]Small @as @this[true] == @other[true];
         @equals int @as @this mod 2 == @other mod 2;",
    );
    let expected = [
        "a[0] == old(a)[0]",
        "b[1] == old(b)[1]",
        "c[true] == old(c)[true]",
        "n mod 2 == old(n) mod 2",
        "on == old(on)",
    ];
    assert_eq!(chosen, expected);
}

#[test]
fn a_datatype_has_its_own_clause_unless_the_spec_writes_one_for_its_name() {
    let start = "@import Gcounter; @variables var c: Gcounter;";
    let beside = equalities(&format!("{start} @equals [int]int @as true;"));
    assert_eq!(beside, ["counterEquals(c, old(c))"]);
    assert_eq!(equalities(&format!("{start} @equals Gcounter @as true;")), ["true"]);
    assert_eq!(codes(&format!("{start} var plain: [int]int; {IDLE}")), ["missing-equals"]);
}

#[test]
fn a_let_is_a_hidden_parameter_with_a_precondition() {
    let spec = clean(
        "@variables var n: int; var open: bool;
         @operations procedure f({:fresh} id: int, {:replica} here: int)
             requires next < 9 && id > 0; let seen = n; let next = seen + 1;
             requires {:origin} open; modifies n, n; ensures n == next && old(open && n > 0);",
    );
    let operation = &spec.operations[OperationId::FIRST];
    let roles: Vec<_> = operation.params.iter().map(|param| &param.role).collect();
    assert!(matches!(roles[..], [Role::Fresh, Role::Replica, Role::Read(_), Role::Read(_)]));
    let requires = printed(&spec, &operation.requires);
    assert_eq!(requires, ["next < 9", "id > 0", "seen == n", "next == seen + 1"]);
    assert_eq!(spec.sources.text(operation.requires[2].span), "let seen = n;");
    assert_eq!(printed(&spec, &operation.origin_requires), ["open"]);
    assert_eq!(printed(&spec, &operation.ensures), ["n == next", "old(open)", "old(n) > 0"]);
    assert_eq!(operation.modifies, [VariableId::FIRST]);
}

#[test]
fn a_let_cannot_read_itself_a_later_one_or_old() {
    let codes = |clauses| codes(&format!("@variables var n: int; {IDLE} {clauses}"));
    assert_eq!(codes("let seen = seen;"), ["unknown-name"]);
    assert_eq!(codes("let first = second; let second = n;"), ["unknown-name"]);
    assert_eq!(codes("ensures true; let seen = old(n);"), ["misplaced-old"]);
}

#[test]
fn an_example_passes_just_the_declared_parameters() {
    let start = "@variables var n: int;
        @operations procedure add(k: int) let seen = n; modifies n; ensures n == seen + k;
        @examples example (k: int) given n == 0 && k > 0;";
    let spec = clean(&format!("{start} call add(k + n); expect n > old(n);"));
    let example = &spec.examples[0];
    assert!(matches!(example.outcome, Outcome::Expect(_)));
    assert_eq!(printed(&spec, example.expressions()), ["n == 0", "k > 0", "k + n", "n > old(n)"]);
    assert_eq!(codes(&format!("{start} call add(k, 0); refused;")), ["argument-count"]);
    assert_eq!(codes(&format!("{start} call add(old(n)); refused;")), ["misplaced-old"]);
}

#[test]
fn only_conjuncts_about_the_contents_of_one_map_join_the_invariant() {
    let loaded = load(&format!(
        "@init type K; type M = [K]int; const CAP: int;
         function weight(m: M): int; function cap(k: K): int;
         function heavy(m: M): bool {{ weight(m) > 9 }}
         function fits(m: M, k: K): bool {{ m[k] <= cap(k) }}
         axiom (forall k: K :: (forall m: M, other: M ::
             fits(m, k) && (heavy(m) ==> m[k] > 0) && (m == other || CAP > 0) && cap(k) < CAP));
         @variables var a: M; var b: [K]int; var n: int; @equals M @as true; {IDLE}"
    ));
    assert_eq!(loaded.diagnostics.len(), 1);
    let spec = loaded.spec.unwrap();
    let invariant = printed(&spec, &spec.invariant);
    assert_eq!(invariant, ["forall k: K :: fits(a, k)", "forall k: K :: fits(b, k)"]);
    assert_eq!(spec.sources.text(spec.invariant[0].span), "fits(m, k)");
    let axioms = [
        "forall k: K, m: [K]int :: heavy(m) ==> m[k] > 0",
        "forall m: [K]int, other: [K]int :: m == other || CAP > 0",
        "forall k: K :: cap(k) < CAP",
    ];
    assert_eq!(printed(&spec, &spec.axioms), axioms);
}

#[test]
fn a_sum_is_followed_through_polymorphic_functions() {
    let sums = "type K; function {:builtin \"sum\"} total<k>(m: [k]int): int;
        function spare<a, k>(x: a, m: [k]int): int { 9 - total(m) }";
    let spec = clean(&format!("@init {sums} const m: [K]int; axiom spare(1, m) > 0; {IDLE}"));
    assert!(matches!(spec.functions[FunctionId::FIRST].definition, Definition::Sum));
    for wrong in [
        "const m: [real]int; axiom spare(1, m) > 0;",
        "axiom (forall <k> m: [k]int :: total(m) > 0);",
        "function {:builtin \"sum\"} all(m: [int]int): int;",
    ] {
        assert_eq!(codes_of_init(&format!("{sums} {wrong}")), ["infinite-sum"], "{wrong}");
    }
}

#[test]
fn the_index_leads_each_use_to_its_declaration_despite_errors() {
    let loaded = load(
        "@import Gset;
         @init type Tag; const k: Tag;
         @variables var tags: Gset;
         @operations
         /// Tags it.
         procedure tag(k: Tag) modifies tags;
             requires nonsense && (forall k: int :: k > 0);
             ensures gsetAdd(k, tags, old(tags));",
    );
    assert!(loaded.spec.is_none());
    let index = &loaded.index;
    let in_spec = index.references.iter().filter(|(span, _)| span.file.0 == 0);
    let targets: Vec<_> = in_spec.map(|&(_, at)| &*index.declarations[at].signature).collect();
    let (tags, add) =
        ("var tags: Gset", "function gsetAdd<a>(element: a, after: Gset, before: Gset): bool");
    let (tag, gset) = ("type Tag", "type Gset = <a>[a]bool");
    assert_eq!(
        targets,
        ["library Gset", tag, gset, tag, tags, "k: int", add, "k: Tag", tags, tags]
    );
    let operation = index.declarations.iter().find(|d| d.kind == DeclarationKind::Operation);
    assert_eq!(operation.unwrap().doc.trim(), "Tags it.");
}
