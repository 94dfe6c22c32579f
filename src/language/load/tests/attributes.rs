use super::codes;

/// Every place for an attribute, as `#`.
const PLACES: &str = "@init type # Pot; const # a: Pot, # b: Pot; axiom # true;
    function # full(# p: Pot) returns (# r: bool);
    @variables var # n: int; @invariant forall # p: Pot :: # full(p);
    @operations procedure # fill(# p: Pot) modifies n; requires # true; ensures # n == 1;
    @examples example (# q: Pot) call fill(q); expect n == 1;";

fn codes_in_each_place(attribute: &str) -> Vec<Vec<&'static str>> {
    let put = |(at, _)| format!("{}{attribute}{}", &PLACES[..at], &PLACES[at..]).replace('#', "");
    PLACES.match_indices('#').map(put).map(|text| codes(&text)).collect()
}

#[test]
fn one_that_changes_the_meaning_is_refused_everywhere() {
    for attribute in ["{:datatype}", "{:constructor}", "{:ignore}", "{:linear \"id\"}"] {
        assert_eq!(codes_in_each_place(attribute), [["unsupported-attribute"]; 15], "{attribute}");
    }
    let built_in = "@init type {:builtin \"String\"} Text; @operations procedure idle()";
    assert_eq!(codes(built_in), ["unsupported-attribute"]);
}

#[test]
fn only_a_hint_is_ignored_in_silence() {
    assert_eq!(codes_in_each_place("{:existential true}"), [["unknown-attribute"]; 15]);
    assert_eq!(codes_in_each_place("{:weight 3}"), [[""; 0]; 15]);
}

#[test]
fn a_role_is_silent_only_in_its_own_place() {
    for (attribute, place) in [("{:fresh}", 11), ("{:origin}", 12)] {
        let found = codes_in_each_place(attribute);
        let silent: Vec<usize> = (0..found.len()).filter(|&at| found[at].is_empty()).collect();
        assert_eq!(silent, [place], "{attribute}");
    }
}
