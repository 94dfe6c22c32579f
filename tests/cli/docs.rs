//! Runs the examples in README.md and docs/. `PAGE=tutorial cargo test docs::` runs one page.
//!
//! A fence marked `cec` is a valid spec. One with `file=NAME` is saved under that name. In a
//! `console` fence, each `$` line is a shell command, followed by its standard output, in which a
//! line `...` stands for any lines. A page that mentions `PGHOST` gets a PostgreSQL server.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;

use crate::postgres::Postgres;
use crate::support::{Folder, ROOT, Run, files_in, path_with_cec, project_file, stem};

struct Fence<'a> {
    line: usize,
    language: &'a str,
    file: Option<&'a str>,
    body: Vec<&'a str>,
}

fn pages() -> Vec<String> {
    let readme = Path::new(ROOT).join("README.md").exists().then(|| "README.md".into());
    readme.into_iter().chain(files_in("docs", "md")).collect()
}

/// A page's fences, and its other lines.
fn parse(page: &str) -> (Vec<Fence<'_>>, Vec<&str>) {
    let (mut fences, mut prose, mut lines) = (Vec::new(), Vec::new(), page.lines().zip(1..));
    while let Some((text, line)) = lines.next() {
        let info = text.trim_start_matches('`');
        let ticks = &text[..text.len() - info.len()];
        if ticks.len() < 3 {
            prose.push(text);
            continue;
        }
        fences.push(Fence {
            line,
            language: info.split(' ').next().unwrap(),
            file: info.split(' ').find_map(|word| word.strip_prefix("file=")),
            body: lines.by_ref().map(|(text, _)| text).take_while(|text| *text != ticks).collect(),
        });
    }
    (fences, prose)
}

fn fits(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|skipped| fits(rest, &actual[skipped..])),
        [line, rest @ ..] => actual.first() == Some(line) && fits(rest, &actual[1..]),
    }
}

fn trimmed<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut lines = lines.into_iter().map(str::trim_end).collect_vec();
    while lines.pop_if(|line| line.is_empty()).is_some() {}
    lines
}

fn copy(from: &Path, name: &str, folder: &Folder) {
    if from.is_file() {
        return folder.write(name, std::fs::read(from).unwrap());
    }
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&entry.path(), &format!("{name}/{}", entry.file_name().display()), folder);
    }
}

/// What is wrong with a command and the output that follows it.
fn run_command(folder: &Folder, server: Option<&Postgres>, lines: &[&str]) -> Option<String> {
    let Some(command) = lines[0].strip_prefix("$ ") else {
        return Some("a console fence starts with `$ `".into());
    };
    let Run { code, stdout, stderr } = Run::of(
        Command::new("sh")
            .args(["-c", command])
            .env("PATH", path_with_cec())
            .envs(server.into_iter().flat_map(Postgres::env))
            .current_dir(folder.path()),
    );
    let has_run = code < 2 || !stdout.is_empty();
    let (expected, actual) = (trimmed(lines[1..].iter().copied()), trimmed(stdout.lines()));
    (!has_run || !fits(&expected, &actual))
        .then(|| format!("`{command}` exits {code} and prints\n{stdout}{stderr}"))
}

fn run_page(page: &str) -> Vec<String> {
    let (text, folder) = (project_file(page), Folder::with(&[]));
    for name in ["specifications", "examples"] {
        copy(&Path::new(ROOT).join(name), name, &folder);
    }
    let server = text.contains("PGHOST").then(Postgres::start);
    let (mut complaints, mut library_options) = (Vec::new(), Vec::new());
    for fence in parse(&text).0 {
        let mut complain = |what: String| complaints.push(format!("{page}:{}: {what}", fence.line));
        let (name, body) = (fence.file.unwrap_or("fence.txt"), fence.body.join("\n") + "\n");
        folder.write(name, &body);
        if fence.language == "console" {
            let commands = fence.body.chunk_by(|_, next| !next.starts_with("$ "));
            commands
                .filter_map(|lines| run_command(&folder, server.as_ref(), lines))
                .for_each(complain);
        } else if fence.body.iter().any(|line| line.starts_with("@content")) {
            let home = folder.path().join(name).parent().unwrap().display().to_string();
            library_options.extend(fence.file.map(|_| format!("--library={home}")));
        } else if fence.language == "cec" {
            let run =
                Run::of(folder.command(&["emit", name]).args(library_options.iter().unique()));
            if run.code != 0 {
                complain(format!("this is not a valid spec\n{}", run.stderr));
            }
        }
    }
    complaints
}

#[test]
fn examples_run_as_shown() {
    let only = std::env::var("PAGE").ok();
    let mut pages = pages();
    pages.retain(|page| only.as_ref().is_none_or(|only| only.split(',').contains(&stem(page))));
    assert!(!pages.is_empty(), "there is no such page");
    let complaints = pages.iter().flat_map(|page| run_page(page)).join("\n");
    assert!(complaints.is_empty(), "{complaints}");
}

/// The names by which GitHub links to a page's headings.
fn anchors(page: &str) -> BTreeSet<String> {
    let anchor = |heading: &str| {
        let mut words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        words
    };
    parse(page).1.into_iter().filter(|line| line.starts_with('#')).map(anchor).collect()
}

fn links(page: &str) -> Vec<String> {
    let outside_code = parse(page).1.iter().flat_map(|line| line.split('`').step_by(2)).join("");
    let targets = outside_code.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.contains("://")).map(String::from).collect()
}

#[test]
fn relative_links_resolve() {
    let mut broken = Vec::new();
    for page in pages() {
        let here = Path::new(ROOT).join(&page);
        for link in links(&project_file(&page)) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { &here } else { &here.parent().unwrap().join(file) };
            let has_anchor = || anchors(&std::fs::read_to_string(target).unwrap()).contains(anchor);
            if !target.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn output_must_match_line_for_line_but_for_dots() {
    assert!(fits(&["a", "...", "d"], &["a", "b", "c", "d"]));
    assert!(fits(&["a", "..."], &["a"]));
    assert!(!fits(&["a"], &["a", "b"]));
    assert!(!fits(&["...", "b"], &["b", "c"]));
}
