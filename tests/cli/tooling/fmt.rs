use std::fs::{self, File};

use crate::support::{Folder, Run};

const UNTIDY: &str =
    "// café\n@variables var n:int;\n@operations procedure up()modifies n;ensures n==old(n)+1;\n";
const TIDY: &str = "// café\n@variables\nvar n: int;\n\n@operations\n\nprocedure up()\n    modifies n;\n    ensures n == old(n) + 1;\n";

#[test]
fn check_shows_the_change_and_fmt_makes_it() {
    let folder = Folder::with(&[("specs/deep/a.spec", UNTIDY), ("specs/notes.txt", UNTIDY)]);
    let shown = folder.cec(&["fmt", "--check", "specs"]).exits(1).stdout;
    assert!(shown.starts_with("--- specs/deep/a.spec\n"), "{shown}");
    assert!(shown.contains("\n+var n: int;\n"), "{shown}");
    assert_eq!(folder.read("specs/deep/a.spec"), UNTIDY);

    folder.cec(&["fmt", "specs"]).exits(0);
    assert_eq!(folder.read("specs/deep/a.spec"), TIDY);
    assert_eq!(folder.read("specs/notes.txt"), UNTIDY);
    assert_eq!(folder.cec(&["fmt", "--check", "specs"]).exits(0).stdout, "");
}

#[test]
fn standard_input_goes_to_standard_output() {
    let folder = Folder::with(&[("a.spec", UNTIDY)]);
    let input = File::open(folder.path().join("a.spec")).unwrap();
    assert_eq!(Run::of(folder.command(&["fmt", "-"]).stdin(input)).exits(0).stdout, TIDY);
}

#[test]
fn a_file_keeps_its_encoding_and_its_line_ends() {
    let ways: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|character| character as u8).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| {
            let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
    ];
    let folder = Folder::with(&[]);
    for save in ways {
        folder.write("a.spec", save(UNTIDY));
        folder.cec(&["fmt", "a.spec"]).exits(0);
        assert_eq!(fs::read(folder.path().join("a.spec")).unwrap(), save(TIDY));
    }
}

#[test]
fn what_cannot_be_laid_out_stays_and_stops_no_other_file() {
    let broken = UNTIDY.replace("int;", "int");
    let mixed = [UNTIDY.trim_end().as_bytes(), b" // caf\xe9 or caf\xc3\xa9\n"].concat();
    let folder = Folder::with(&[("a.spec", &broken), ("c.spec", UNTIDY)]);
    folder.write("b.spec", &mixed);
    let errors = folder.cec(&["fmt", "a.spec", "b.spec", "absent.spec", "c.spec"]).exits(2).stderr;
    for expected in ["missing-semicolon", "`b.spec` is left alone", "no such file"] {
        assert!(errors.contains(expected), "{errors}");
    }
    assert_eq!(folder.read("a.spec"), broken);
    assert_eq!(fs::read(folder.path().join("b.spec")).unwrap(), mixed);
    assert_eq!(folder.read("c.spec"), TIDY);
}
