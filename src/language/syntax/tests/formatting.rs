//! What the layout looks like.

use super::grammar::EVERY_FORM;
use super::snapshot;
use crate::language::syntax::format::format;

fn shows(name: &str, text: &str) {
    let formatted = format(text).unwrap();
    assert_eq!(format(&formatted).unwrap(), formatted);
    snapshot(name, &format!("{}\n\n---- becomes\n\n{formatted}", text.trim()));
}

#[test]
fn every_form() {
    shows("format_every_form", EVERY_FORM);
}

#[test]
fn long_lines_are_broken() {
    shows(
        "format_long_lines",
        "@INIT function surcharge(passenger: Passenger, flight: Flight, cabin: Cabin, \
         bagsChecked: int, loyal: bool) returns (int) { if loyal || bagsChecked == 0 then 0 else \
         if cabin == business then bagsChecked * reducedRate(flight) else bagsChecked * 40 }\n\
         @operations procedure rebook(p: Passenger, from: Flight, to: Flight) \
         requires seated[from][p] && !seated[to][p] && departure(to) > departure(from) && \
         occupied[to] < capacity(to); \
         ensures forall f: Flight, q: Passenger :: q != p ==> (seated[f][q] == old(seated)[f][q] \
         && luggage[f][q] == old(luggage)[f][q] && (exists meal: Meal :: ordered[f][q][meal] && \
         old(ordered)[f][q][meal] && servedOn(f, meal) && suitable(q, meal))); \
         ensures occupied == old(occupied)[from := old(occupied)[from] - 1]\
         [to := old(occupied)[to] + 1 + companions(p)];",
    );
}

#[test]
fn comments_stay_with_their_code() {
    shows(
        "format_comments",
        "// Seats.\n\n\n@variables // the state\n/// Free ones.\nvar n:int;   // never negative\n\n\n\
         /* kept\n   as it is */\nvar m:int;\n@invariant n>=0 && // first\n  // second\n  m>=0;\n\
         @operations\n// Takes one.\nprocedure take(/* who */ p:P, // and\n q:P)\n\
         requires n>0; // a remark so long that the line passes the width, which is no reason \
         to break the clause\n  // ensures false;\n\nprocedure idle()\n// The end.",
    );
}

#[test]
fn blank_lines_at_the_end_change_nothing() {
    for last in ["\n// The end.", "    // ensures false;"] {
        let formatted = format!("@operations\n\nprocedure idle()\n{last}\n");
        for end in ["", "\n", "\n\n"] {
            let text = format!("@operations procedure idle()\n{}{end}", last.replace('\n', ""));
            assert_eq!(format(&text).unwrap(), formatted);
        }
    }
}

#[test]
fn a_library() {
    shows(
        "format_library",
        "/// Marks.\n@type datatype @name Marks @content type Marks=[int]bool;\
         @equals ∀i:int::@this[i]⇔@other[i];",
    );
}

#[test]
fn a_text_that_does_not_parse_is_refused() {
    let errors = format("@operations procedure f() ensures a = b;").unwrap_err();
    assert_eq!(errors[0].code, "wrong-operator");
}
