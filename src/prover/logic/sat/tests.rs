use itertools::iproduct;

use super::gates::Gates;

/// Words that only the solver knows the values of, so that no gate is folded away.
fn unknown(gates: &mut Gates, value: i64) -> Vec<batsat::Lit> {
    let word: Vec<_> = (0..4).map(|_| gates.input()).collect();
    let number = gates.number(value);
    let same = gates.equal(&word, &number);
    gates.require(&[same]);
    word
}

#[test]
fn words_compute_as_integers_do() {
    for (a, b, is_known) in iproduct!(-8..8, -8..8, [false, true]) {
        let mut gates = Gates::new(100);
        let left = unknown(&mut gates, a);
        let right = if is_known { gates.number(b) } else { unknown(&mut gates, b) };
        let (equal, at_most) = (gates.equal(&left, &right), gates.at_most(&left, &right));
        let words = [
            gates.add(&left, &right, false),
            gates.add(&left, &right, true),
            gates.multiply(&left, &right),
            gates.choose(at_most, &left, &right),
        ];
        assert_eq!(gates.is_satisfiable(&[]), Some(true));
        assert_eq!(words.map(|word| gates.value(&word)), [a + b, a - b, a * b, a.min(b)]);
        assert_eq!([equal, at_most].map(|bit| gates.holds(bit)), [a == b, a <= b]);
    }
}

#[test]
fn a_spent_budget_gives_no_answer() {
    let pigeons = |conflicts| {
        let mut gates = Gates::new(conflicts);
        let holes: Vec<Vec<_>> = (0..5).map(|_| vec![gates.input(), gates.input()]).collect();
        for (one, other) in iproduct!(0..5, 0..5).filter(|(one, other)| one < other) {
            let same = gates.equal(&holes[one], &holes[other]);
            gates.require(&[!same]);
        }
        gates.is_satisfiable(&[])
    };
    assert_eq!([pigeons(2), pigeons(10_000)], [None, Some(false)]);
}
