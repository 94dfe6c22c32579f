use std::sync::Arc;

use super::lemmas::{self, Depth};
use super::smt::{Mode, Writer};
use super::*;
use crate::spec::{Type, Universe};

/// A store, with an opaque sort of keys.
fn store() -> (Store, Sort) {
    let mut store = Store::new(Arc::new(Universe::default()));
    let key = store.sort_of(&Type::named("Key", Vec::new()));
    (store, key)
}

/// The unknown function of this one-letter name, at `args`.
fn unknown(store: &mut Store, name: char, args: &[Term], sort: Sort) -> Term {
    store.unknown(&Root::Local(name as usize, sort), &name.to_string(), args, sort)
}

fn constants<const N: usize>(store: &mut Store, names: [char; N], sort: Sort) -> [Term; N] {
    names.map(|name| unknown(store, name, &[], sort))
}

#[test]
fn junctions_are_flat_unordered_and_without_repeats() {
    let (store, _) = &mut store();
    let [p, q, r] = constants(store, ['p', 'q', 'r'], Sort::BOOL);
    let (inner, not_p) = (store.and([q, p]), store.not(p));
    assert_eq!(store.and([r, inner, Term::TRUE, p]), store.and([p, q, r]));
    assert_ne!(store.or([p, q]), inner);
    assert_eq!(store.and([inner, not_p]), Term::FALSE);
    assert_eq!(store.or([p, q, not_p]), Term::TRUE);
}

#[test]
fn negation_is_pushed_down_to_atoms() {
    let (store, key) = &mut store();
    let x = store.free(*key);
    let [p, q] = ['p', 'q'].map(|name| unknown(store, name, &[x], Sort::BOOL));
    let rule = store.implies(p, q);
    let (always, not_q) = (store.forall(&[x], rule), store.not(q));
    let exception = store.and([p, not_q]);
    let negation = store.not(always);
    assert_eq!(negation, store.exists(&[x], exception));
    assert_eq!(store.head(negation), Head::Exists(*key));
    assert_eq!(store.not(negation), always);
}

#[test]
fn a_choice_has_one_form() {
    let (store, _) = &mut store();
    let [p, q] = constants(store, ['p', 'q'], Sort::BOOL);
    let [a, b, c] = constants(store, ['a', 'b', 'c'], Sort::INT);
    let (not_p, choice) = (store.not(p), store.ite(p, a, b));
    assert_eq!(store.ite(not_p, b, a), choice);
    assert_eq!(store.ite(p, choice, c), store.ite(p, a, c));
    assert_eq!(store.ite(p, q, Term::FALSE), store.and([p, q]));
    assert_eq!(store.ite(p, a, a), a);
}

#[test]
fn linear_terms_cancel_and_division_is_euclidean() {
    let (store, _) = &mut store();
    let [a, b] = constants(store, ['a', 'b'], Sort::INT);
    let [two, minus_seven] = [2, -7].map(|value| store.int(value));
    let (total, twice) = (store.add(&[a, b, a]), store.mul(two, a));
    assert_eq!(store.sub(total, twice), b);
    assert_eq!(store.divide(Head::Div, minus_seven, two), store.int(-4));
    assert_eq!(store.divide(Head::Mod, minus_seven, two), store.int(1));
    let product = store.mul(a, b);
    assert!(store.has(product, Flags::NONLINEAR) && !store.has(twice, Flags::NONLINEAR));
}

#[test]
fn a_quantifier_is_narrowed_and_goes_where_its_variable_is_fixed() {
    let (store, key) = &mut store();
    let (x, [k], [q]) =
        (store.free(*key), constants(store, ['k'], *key), constants(store, ['q'], Sort::BOOL));
    let (p_x, is_k) = (unknown(store, 'p', &[x], Sort::BOOL), store.eq(x, k));
    let (either, all_p) = (store.or([p_x, q]), store.forall(&[x], p_x));
    assert_eq!(store.forall(&[x], either), store.or([all_p, q]));
    assert_eq!(store.forall(&[x], q), q);
    let at_k = store.implies(is_k, p_x);
    assert_eq!(store.forall(&[x], at_k), unknown(store, 'p', &[k], Sort::BOOL));
}

#[test]
fn an_argument_is_not_captured_by_a_binder_inside() {
    let (store, key) = &mut store();
    let [x, y, z] = [(); 3].map(|()| store.free(*key));
    let related_to_all = |store: &mut Store, from, to| {
        let related = unknown(store, 'r', &[from, to], Sort::BOOL);
        store.forall(&[to], related)
    };
    let body = related_to_all(store, x, y);
    let lambda = store.lambda(&[x], body);
    assert!(store.is_closed(lambda) && !store.has(lambda, Flags::FREE));
    let applied = store.apply(lambda, &[y]);
    assert_eq!(applied, related_to_all(store, y, z));
    assert_ne!(applied, related_to_all(store, y, y));
}

#[test]
fn a_short_range_is_added_up_without_its_end() {
    let (store, _) = &mut store();
    let (i, [two, five]) = (store.free(Sort::INT), [2, 5].map(|value| store.int(value)));
    assert_eq!(store.sum(i, i, &[two, five]), store.int(2 + 3 + 4));
    assert_eq!(store.sum(i, i, &[five, two]), store.int(0));
}

#[test]
fn the_sum_of_an_updated_map_is_the_old_sum_and_the_difference() {
    let (store, key) = &mut store();
    let (x, [k], [v]) =
        (store.free(*key), constants(store, ['k'], *key), constants(store, ['v'], Sort::INT));
    let [m_x, m_k] = [x, k].map(|at| unknown(store, 'm', &[at], Sort::INT));
    let is_k = store.eq(x, k);
    let updated = store.ite(is_k, v, m_x);
    let (after, before) = (store.sum(x, updated, &[]), store.sum(x, m_x, &[]));
    assert_eq!(store.sub(after, before), store.sub(v, m_k));
}

#[test]
fn a_universal_is_instantiated_where_its_function_is_read() {
    let (store, key) = &mut store();
    let (x, [k, l]) = (store.free(*key), constants(store, ['k', 'l'], *key));
    let [p_x, p_k] = [x, k].map(|at| unknown(store, 'p', &[at], Sort::BOOL));
    let (all, unrelated) = (store.forall(&[x], p_x), unknown(store, 'q', &[l], Sort::BOOL));
    let assertions = [all, store.not(p_k), unrelated];
    assert_eq!(lemmas::derive(store, &assertions, Depth::USUAL), [store.implies(all, p_k)]);
}

#[test]
fn an_existential_gets_a_witness_of_its_own() {
    let (store, key) = &mut store();
    let x = store.free(*key);
    let claims = ['p', 'q'].map(|name| {
        let holds = unknown(store, name, &[x], Sort::BOOL);
        store.exists(&[x], holds)
    });
    let lemmas = lemmas::derive(store, &claims, Depth::USUAL);
    let witnesses = |lemma: Term| {
        let symbols = store.symbols_in(&[lemma]).into_iter();
        Vec::from_iter(symbols.filter(|&it| matches!(store.symbol(it).root, Root::Witness(..))))
    };
    let [one, other] = [lemmas[0], lemmas[1]].map(witnesses);
    assert_eq!((one.len(), other.len()), (1, 1));
    assert_ne!(one, other);
}

#[test]
fn no_name_breaks_out_of_its_symbol_or_meets_another() {
    let (store, _) = &mut store();
    let mut writer = Writer::new(Mode::Quantified);
    let names = [
        ("assert", "$assert"),
        ("a|) (exit", "$a%7c%%29%%20%%28%exit"),
        ("é\n;", "$%e9%%a%%3b%"),
        ("assert", "$assert~"),
    ];
    for (index, (name, escaped)) in names.into_iter().enumerate() {
        let term = store.unknown(&Root::Local(index, Sort::BOOL), name, &[], Sort::BOOL);
        let expected = format!("(declare-fun {escaped} () Bool)\n(assert {escaped})\n");
        assert_eq!(writer.script(store, &[term]), expected);
    }
}

#[test]
fn a_ground_script_hides_quantifiers_and_declares_each_name_once() {
    let (store, _) = &mut store();
    let (i, minus_one) = (store.free(Sort::INT), store.int(-1));
    let entry = unknown(store, 'm', &[i], Sort::INT);
    let bounded = store.le(minus_one, entry);
    let all = store.forall(&[i], bounded);
    assert_eq!(
        Writer::new(Mode::Quantified).script(store, &[all]),
        "(declare-fun $m (Int) Int)\n(assert (forall ((x0 Int)) (<= (- 1) ($m x0))))\n"
    );
    let (mut ground, negation) = (Writer::new(Mode::Ground), store.not(all));
    assert_eq!(ground.script(store, &[all]), "(declare-fun term!0 () Bool)\n(assert term!0)\n");
    assert_eq!(ground.script(store, &[negation]), "(assert (not term!0))\n");
}
