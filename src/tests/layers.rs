//! The rules about which folder may import which, held against the sources.

use std::fs;
use std::path::Path;

use itertools::Itertools;

/// A folder imports only from those before it, and from those beside it.
const LAYERS: [&[&str]; 9] = [
    &["text"],
    &["spec"],
    &["language"],
    &["prover"],
    &["verify"],
    &["assist"],
    &["report"],
    &["cli", "lsp", "api"],
    &["fuzzing", "tests"],
];
/// The folders of `assist` that are commands. What they share stands beside them.
const COMMANDS: [&str; 8] =
    ["clarify", "conformance", "draft", "interface", "mine", "redesign", "repair", "simulate"];
/// Crates that belong to one part: the start of their name, and the folders that may use them.
const CONFINED: [(&str, &[&str]); 2] = [("pest", &["language"]), ("clap", &["cli"])];

fn layer(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|folders| folders.contains(&folder))
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Words, `::`, and single marks. Lines that are comments are left out.
fn tokens(text: &str) -> Vec<String> {
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
    let characters = code.chars().collect_vec();
    characters
        .chunk_by(|&a, &b| (is_word(a) && is_word(b)) || (a, b) == (':', ':'))
        .map(String::from_iter)
        .filter(|token| !token.trim().is_empty())
        .collect()
}

/// Each path of the text, with `a::{b, c}` as `a::b` and `a::c`.
fn paths(text: &str) -> Vec<Vec<String>> {
    let (mut found, mut path, mut previous) = (Vec::new(), Vec::new(), String::new());
    let mut groups: Vec<Vec<String>> = Vec::new();
    for token in tokens(text) {
        let continues = previous == "::";
        if !continues && token != "::" && !path.is_empty() {
            found.push([groups.concat(), std::mem::take(&mut path)].concat());
        }
        match token.as_str() {
            "{" if continues => groups.push(std::mem::take(&mut path)),
            "}" => drop(groups.pop()),
            word if word.starts_with(is_word) => path.push(token.clone()),
            _ => {}
        }
        previous = token;
    }
    found.push(path);
    found.retain(|path| path.len() > 1);
    found
}

/// What `text` breaks, as the file at `file` under src/.
fn offences(file: &str, text: &str) -> Vec<String> {
    let mut module = file.split(['/', '.']).collect_vec();
    // A template is part of its folder's module.
    let is_own_module = file.ends_with(".rs") && !file.ends_with("/mod.rs");
    module.truncate(module.len() - if is_own_module { 1 } else { 2 });
    let Some(own_layer) = layer(module[0]) else {
        return vec![format!("{file} is in no layer")];
    };
    let offence = |path: Vec<String>| {
        let path = path.iter().map(String::as_str).collect_vec();
        let ups = path.iter().take_while(|word| **word == "super").count();
        let target = match path[0] {
            "crate" => path[1..].to_vec(),
            "super" => [&module[..module.len().saturating_sub(ups)], &path[ups..]].concat(),
            name => {
                let (confined, users) = CONFINED.iter().find(|(it, _)| name.starts_with(it))?;
                return (!users.contains(&module[0])).then(|| format!("{file} uses {confined}"));
            }
        };
        match (&module[..], &target[..]) {
            (["assist", own, ..], ["assist", other, ..]) => (own != other
                && COMMANDS.contains(other))
            .then(|| format!("{file} imports the command {other}")),
            // What the crate's root names is the API.
            (_, [folder, ..]) => (layer(folder).or(layer("api"))? > own_layer)
                .then(|| format!("{file} imports {folder}")),
            _ => None,
        }
    };
    paths(text).into_iter().filter_map(offence).unique().collect()
}

/// The Rust files and templates below `folder`, tests aside: those load specs and run solvers.
fn sources(root: &Path, folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(root.join(folder)).unwrap();
    let paths = entries.map(|entry| folder.join(entry.unwrap().file_name()));
    let files = paths.filter(|path| path.file_stem().unwrap() != "tests").flat_map(|path| {
        if root.join(&path).is_dir() {
            sources(root, &path)
        } else {
            vec![path.display().to_string()]
        }
    });
    files.filter(|file| file.ends_with(".rs") || file.ends_with(".html")).sorted().collect()
}

#[test]
fn imports_run_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = sources(&root, Path::new(""));
    files.retain(|file| file != "lib.rs" && file != "main.rs");
    assert!(files.contains(&"report/html/page.html".to_owned()), "{files:?}");
    assert!(COMMANDS.iter().all(|command| root.join("assist").join(command).is_dir()));
    let found = files.iter().flat_map(|file| {
        let text = fs::read_to_string(root.join(file)).unwrap();
        offences(file, text.split("#[cfg(test)]\nmod tests {").next().unwrap())
    });
    assert_eq!(found.collect_vec(), [""; 0]);
}

#[test]
fn each_way_to_break_a_rule_is_found() {
    for (file, text, offence) in [
        ("spec/a.rs", "use crate::language::load;", "imports language"),
        ("spec/a.rs", "use crate::{text::{a, b}, prover::{self, c}};", "imports prover"),
        ("verify/a/b.rs", "fn f() { crate::report::text::render() }", "imports report"),
        ("verify/a/mod.rs", "use super::super::assist::*;", "imports assist"),
        ("report/a.rs", "use crate::Verdict;", "imports Verdict"),
        ("report/html/a.html", "<p>{{ crate::cli::name() }}</p>", "imports cli"),
        ("assist/draft/a.rs", "use crate::assist::repair::Edit;", "imports the command repair"),
        ("assist/sampler.rs", "use super::{mine, trace};", "imports the command mine"),
        ("spec/a.rs", "use pest_derive::Parser;", "uses pest"),
        ("prover/a.rs", "#[derive(Clone, clap::ValueEnum)]", "uses clap"),
        ("utilities/a.rs", "", "is in no layer"),
    ] {
        assert_eq!(offences(file, text), [format!("{file} {offence}")]);
    }
}

#[test]
fn imports_downward_and_sideways_are_allowed() {
    for (file, text) in [
        ("prover/a/b.rs", "use crate::{spec::Spec, text::source};\nuse super::super::solver;"),
        ("cli/a.rs", "use crate::lsp;\nuse clap::Parser;"),
        ("assist/repair/a.rs", "use crate::assist::{repair::Edit, variants};"),
        ("spec/a.rs", "/// See [`crate::report`].\nfn report() {}"),
    ] {
        assert_eq!(offences(file, text), [""; 0]);
    }
}
