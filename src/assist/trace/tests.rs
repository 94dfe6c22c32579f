use itertools::Itertools;

use super::*;
use crate::language::load::{Libraries, load_text};
use crate::spec::{World, print};

const SPEC: &str = "@init type Tank; const unique MAIN: Tank;
@variables var level: [Tank]real; var joined: [Tank, Tank]bool;
@equals [Tank]real @as @this == @other; @equals [Tank, Tank]bool @as @this == @other;
@operations procedure fill(tank: Tank, litres: int) let seen = level[tank];";

fn spec() -> Spec {
    load_text("tanks.spec", SPEC, &Libraries::with_folders(&[]).unwrap()).spec.unwrap()
}

fn reader<'a>(spec: &'a Spec, log: &'a str) -> LogReader<'a, &'a [u8]> {
    LogReader::new(spec, Log { input: log.as_bytes(), order_by: None })
}

fn problem(line: &str) -> String {
    reader(&spec(), line).next().unwrap().unwrap_err().message
}

#[test]
fn blank_lines_line_ends_and_a_byte_order_mark_are_fine() {
    let log = "\u{feff}{\"operation\":\"fill\",\"arguments\":[7,1]}\r\n \r\n\n\
        {\"operation\":\"fill\",\"arguments\":{\"litres\":\"99999999999999999999\",\"tank\":\"7\"}}\n\
        {oops\n{\"operation\":\"fill\",\"arguments\":[\"MAIN\",2],\"took\":\"3ms\"}";
    let spec = spec();
    let mut reader = reader(&spec, log);
    let (entries, errors): (Vec<_>, Vec<_>) = reader.by_ref().partition_result();
    assert_eq!(entries.iter().map(|entry| entry.line).collect_vec(), [1, 4, 6]);
    assert_eq!(errors[0].to_string(), "line 5: not JSON: key must be a string, at column 2");
    assert_eq!(entries[0].arguments[0], entries[1].arguments[0]);
    assert_eq!(reader.names().name(&entries[1].arguments[0]), Some("7"));
    assert_eq!(reader.names().show(&entries[1].arguments[1]), "99999999999999999999");
    assert!(matches!(entries[2].arguments[0], Value::Element(_, 0)));
}

#[test]
fn an_integer_may_have_a_point_unless_it_may_have_been_rounded() {
    let (spec, log) = (spec(), r#"{"operation":"fill","arguments":["a",20.0]}"#);
    let entry = reader(&spec, log).next().unwrap().unwrap();
    assert_eq!(entry.arguments[1], Value::Int(20.into()));
    assert!(problem(&log.replace("20.0", "1e17")).contains("expected an integer"));
}

#[test]
fn maps_are_read_in_both_forms() {
    let log = r#"{"start":{"state":{"level":{"MAIN":2.5e-1,"b":"1/3"}}}}
        {"operation":"fill","arguments":["b",1],"state":{"joined":{"entries":[{"key":["b","b"],"value":false}],"otherwise":true}}}"#;
    let spec = spec();
    let entry = reader(&spec, log).next().unwrap().unwrap();
    let show =
        |value: &Option<Value>| print::value(&spec, &World::default(), value.as_ref().unwrap());
    assert_eq!(show(&entry.start.unwrap().state[0]), "{Tank1: 0.25, Tank2: 1/3, else: 0.0}");
    assert_eq!(show(&entry.state.unwrap()[1]), "{(Tank2, Tank2): false, else: true}");
}

#[test]
fn a_malformed_line_says_what_is_wrong() {
    let cases = [
        (r#"{"operation":"fill","arguments":3}"#, "`arguments` must be a list or an object"),
        (r#"{"operation":"fill"}"#, "the argument `tank` of `fill` is missing"),
        (r#"{"operation":"fill","arguments":[1]}"#, "takes 2 arguments, and the line has 1"),
        (r#"{"operation":"fill","arguments":[1,0.5]}"#, "`litres`: expected an integer"),
        (r#"{"operation":"fill","arguments":[null,1]}"#, "names a `Tank`, and found null"),
        (
            r#"{"operation":"fill","arguments":{"tnk":1}}"#,
            "the argument `tank` of `fill` is missing",
        ),
        (r#"{"start":{"state":{"level":{"a":"1/0"}}}}"#, "expected a number"),
        (r#"{"start":{"state":{"joined":{"a":true}}}}"#, "a map with 2 keys needs `entries`"),
    ];
    for (line, expected) in cases {
        assert!(problem(line).contains(expected), "{line}: {}", problem(line));
    }
}

#[test]
fn a_log_of_many_batches_is_sorted_and_ties_keep_their_order() {
    // One line a batch, and enough of them for merged files to be merged again.
    let (mut sorter, key) = (LineSorter::new("at", 0), |number: usize| number * 37 % 101);
    for number in 1..=400 {
        let json = serde_json::json!({ "operation": "fill", "at": key(number) });
        sorter.add(RelevantLine { number, json }).unwrap();
    }
    let sorted = sorter.finish().map(|line| line.unwrap().number).collect_vec();
    assert_eq!(sorted, (1..=400).sorted_by_key(|&number| key(number)).collect_vec());
}
