//! Sorts a log's lines by a field in bounded memory: batches go to temporary files, and are merged.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::mem::{Discriminant, discriminant};

use itertools::Itertools;
use jiff::tz::Offset;
use jiff::{Timestamp, civil};
use num_rational::BigRational;
use serde_json::Value as Json;

use super::MalformedLine;
use super::lines::RelevantLine;
use super::values::{excerpt, real};

pub const BATCH_BYTES: usize = 8 << 20;
/// What a line takes in memory besides its text.
const OVERHEAD_BYTES: usize = 200;
/// So many files of one size are merged into a larger one, so that few are open at once.
const FAN_IN: usize = 16;

pub type SortedLines = Box<dyn Iterator<Item = Result<RelevantLine, MalformedLine>>>;
type Records = Box<dyn Iterator<Item = io::Result<Record>>>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey {
    Number(BigRational),
    Time(Timestamp),
    Text(String),
}

/// Its fields are in the order in which they decide.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Record {
    /// How many `start` lines without the field there have been. No line moves past one.
    section: u64,
    key: Option<SortKey>,
    number: usize,
    text: String,
}

pub struct LineSorter {
    field: String,
    batch_bytes: usize,
    section: u64,
    /// The kind of the first key, and its line.
    first: Option<(Discriminant<SortKey>, usize)>,
    batch: Vec<Record>,
    held_bytes: usize,
    /// Sorted files, each with the number of merges that made it.
    files: Vec<(u32, File)>,
    failure: Option<io::Error>,
}

impl SortKey {
    /// `a.b` names a field inside another, unless there is one of that very name.
    fn of(line: &Json, field: &str) -> Result<Option<SortKey>, String> {
        let nested = || field.split('.').try_fold(line, |json, name| json.get(name));
        let text = match line.get(field).or_else(nested) {
            None | Some(Json::Null) => return Ok(None),
            Some(Json::String(text)) => text.clone(),
            Some(Json::Number(number)) => number.to_string(),
            Some(other) => {
                return Err(format!("`{field}` is {}, which has no order", excerpt(other)));
            }
        };
        let is_numeral = text.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
        let is_number = is_numeral || !line.get(field).or_else(nested).is_some_and(Json::is_string);
        let number = is_number.then(|| real(&text)).flatten().map(SortKey::Number);
        Ok(Some(number.or_else(|| time(&text).map(SortKey::Time)).unwrap_or(SortKey::Text(text))))
    }
}

/// One without an offset is taken to be in UTC.
fn time(text: &str) -> Option<Timestamp> {
    let local = || Offset::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    text.parse().ok().or_else(local)
}

impl LineSorter {
    pub fn new(field: &str, batch_bytes: usize) -> LineSorter {
        LineSorter {
            field: field.into(),
            batch_bytes,
            section: 0,
            first: None,
            batch: Vec::new(),
            held_bytes: 0,
            files: Vec::new(),
            failure: None,
        }
    }

    pub fn add(
        &mut self,
        RelevantLine { number, json }: RelevantLine,
    ) -> Result<(), MalformedLine> {
        let malformed = |message| MalformedLine { line: number, message };
        let key = SortKey::of(&json, &self.field).map_err(malformed)?;
        match &key {
            None if json["operation"].is_null() => self.section += 1,
            None => return Err(malformed(format!("there is no `{}` to order by", self.field))),
            Some(key) => {
                let (kind, line) = *self.first.get_or_insert((discriminant(key), number));
                if kind != discriminant(key) {
                    return Err(malformed(format!(
                        "`{}` cannot be compared with that of line {line}: all must be numbers, \
                         or times, or other text",
                        self.field
                    )));
                }
            }
        }
        if self.failure.is_none() {
            let text = json.to_string();
            self.held_bytes += text.len() + OVERHEAD_BYTES;
            self.batch.push(Record { section: self.section, key, number, text });
            if self.held_bytes > self.batch_bytes {
                self.failure = self.spill().err();
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> SortedLines {
        let records = match self.failure.take() {
            Some(error) => Box::new(std::iter::once(Err(error))),
            None => self.merged(0),
        };
        let lines = records.map(|record| -> io::Result<RelevantLine> {
            let Record { number, text, .. } = record?;
            Ok(RelevantLine { number, json: serde_json::from_str(&text)? })
        });
        Box::new(lines.take_while_inclusive(Result::is_ok).map(|line| {
            line.map_err(|error| MalformedLine {
                line: 1,
                message: format!("cannot sort the log in a temporary file: {error}"),
            })
        }))
    }

    fn spill(&mut self) -> io::Result<()> {
        let (mut from, mut merges) = (self.files.len(), 0);
        while from >= FAN_IN && self.files[from - FAN_IN..from].iter().all(|it| it.0 == merges) {
            (from, merges) = (from - FAN_IN, merges + 1);
        }
        let mut file = BufWriter::new(tempfile::tempfile()?);
        for record in self.merged(from) {
            let Record { section, number, text, .. } = record?;
            writeln!(file, "{section} {number} {text}")?;
        }
        let mut file = file.into_inner()?;
        file.rewind()?;
        self.files.push((merges, file));
        Ok(())
    }

    /// Takes the batch, and the files from this one on.
    fn merged(&mut self, from: usize) -> Records {
        self.held_bytes = 0;
        self.batch.sort_unstable();
        let batch: Records = Box::new(std::mem::take(&mut self.batch).into_iter().map(Ok));
        let files = self.files.drain(from..).map(|(_, file)| {
            let field = self.field.clone();
            Box::new(BufReader::new(file).lines().map(move |line| {
                Record::read(&line?, &field).ok_or_else(|| io::ErrorKind::InvalidData.into())
            })) as Records
        });
        let sources = files.chain([batch]).collect_vec();
        let precedes =
            |a: &io::Result<Record>, b: &io::Result<Record>| a.as_ref().ok() < b.as_ref().ok();
        Box::new(sources.into_iter().kmerge_by(precedes))
    }
}

impl Record {
    fn read(line: &str, field: &str) -> Option<Record> {
        let (section, number, text) = line.splitn(3, ' ').collect_tuple()?;
        Some(Record {
            section: section.parse().ok()?,
            key: SortKey::of(&serde_json::from_str(text).ok()?, field).ok()?,
            number: number.parse().ok()?,
            text: text.into(),
        })
    }
}
