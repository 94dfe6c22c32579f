//! The measures that have a target: real services, locks, and growth with the size of a spec.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::baseline::cec;
use crate::measure::{time, under_cap};
use crate::{Outcome, generate, ms, name};

const JSON: &[&str] = &["check", "--format", "json"];

pub fn services(specs: &[PathBuf], launch: Duration) -> Outcome<()> {
    println!("| service, in launches of Boogie | check | locks | check --format json |");
    println!("| --- | ---: | ---: | ---: |");
    for spec in specs {
        let launches = |args: &[&str]| time(args, spec).map(|time| ms(time) / ms(launch));
        let (check, locks, json) = (launches(&["check"])?, launches(&["locks"])?, launches(JSON)?);
        println!("| {} | {check:.1} | {locks:.1} | {json:.1} |", name(spec));
    }
    println!("| target | 2, and none over 3 | 6 | 6 |\n");
    Ok(())
}

pub fn growth() -> Outcome<()> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let saved = |name: &str, text: String| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).map(|()| path).map_err(|error| error.to_string())
    };
    println!("\n| measure | figure | target |\n| --- | ---: | ---: |");

    let file_system = Path::new("specifications/file_system.spec");
    let ratio = ms(time(&["locks"], file_system)?) / ms(time(&["check"], file_system)?);
    println!("| locks against check, on file_system | {ratio:.1} | 4 |");

    let check = |count| time(&["check"], &saved("a.spec", generate::with_parameters(count))?);
    println!("| check, 50 parameters against 5 | {:.1} | 15 |", ms(check(50)?) / ms(check(5)?));

    for language in ["boogie", "smt"] {
        let size = |operations| {
            let spec = saved("a.spec", generate::wide(operations))?;
            cec(&["emit", "--to", language], &spec).map(|text| text.len() as f64)
        };
        let ratio = size(120)? / size(12)?;
        println!("| size of emit --to {language}, wide 120 against 12 | {ratio:.1} | 15 |");
    }

    let widest = saved("widest.spec", generate::wide(1000))?;
    for args in [JSON, &["emit", "--to", "boogie"], &["emit", "--to", "smt"]] {
        let figure = under_cap(args, &widest)
            .map_or_else(|why| format!("failed: {why}"), |peak| format!("{peak} MB"));
        println!("| {}, wide 1000, under a 1 GB cap | {figure} | fits |", args.join(" "));
    }
    Ok(())
}
