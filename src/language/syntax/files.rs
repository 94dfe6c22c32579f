//! Reads whole texts, going on after each error at the next declaration or clause.

use std::collections::BTreeSet;

use super::limits::MAX_DIAGNOSTICS;
use super::mistakes::{self, Place};
use super::parser::{self, Pair, Parsed, Parser, Rule, child, extent, optional, word};
use super::scanner::{Kind, scan};
use super::sections;
use super::tokens::Tokens;
use super::tree::{Expr, LibraryFile, Procedure, Section, SpecFile};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::FileId;

/// The tree holds whatever did parse, so that later stages can report their errors too.
pub fn parse_spec(text: &str, file: FileId) -> (SpecFile, Vec<Diagnostic>) {
    let (spec, diagnostics) = read(text, file, Rule::spec, |reader, pair| Some(reader.spec(pair)));
    (spec.unwrap_or_default(), diagnostics)
}

/// There is no tree if the lines up to `@content` are wrong.
pub fn parse_library(text: &str, file: FileId) -> (Option<LibraryFile>, Vec<Diagnostic>) {
    read(text, file, Rule::library, |reader, pair| reader.library(pair))
}

pub fn parse_expression(text: &str, file: FileId) -> Result<Expr, Vec<Diagnostic>> {
    let (expr, diagnostics) = read(text, file, Rule::lone_expression, |reader, pair| {
        reader.build(&pair, Parser::expression_in)
    });
    expr.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)).ok_or(diagnostics)
}

/// The `@name` of a library, read from its first words alone.
pub fn library_name(text: &str) -> Option<String> {
    const WORDS_TO_READ: usize = 200;
    let mut words = scan(text).filter(|lexeme| lexeme.kind != Kind::Comment).take(WORDS_TO_READ);
    words.find(|lexeme| lexeme.word.eq_ignore_ascii_case("@name"))?;
    let name = words.next().filter(|lexeme| lexeme.kind == Kind::Name)?;
    Some(name.word.trim_start_matches('\\').to_owned())
}

/// Whether a text starts as a library does, and has no operations.
pub fn is_library(text: &str) -> bool {
    let mut words = scan(text).filter(|lexeme| lexeme.kind != Kind::Comment).map(|it| it.word);
    let is_header = |word: &str| ["@type", "@name"].iter().any(|it| word.eq_ignore_ascii_case(it));
    words.next().is_some_and(|word| is_header(&word))
        && !words.any(|word| word.eq_ignore_ascii_case("@operations"))
}

fn read<T>(
    text: &str,
    file: FileId,
    rule: Rule,
    build: impl FnOnce(&mut Reader, Pair) -> Option<T>,
) -> (Option<T>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let tokens = match Tokens::new(text, file, &mut diagnostics) {
        Ok(tokens) => tokens,
        Err(error) => return (None, vec![*error]),
    };
    let mut reader = Reader {
        parser: Parser::new(&tokens),
        diagnostics,
        errors: 0,
        skipped_names: BTreeSet::new(),
        broken_until: None,
    };
    let tree = match parser::run(&tokens, rule, 0..tokens.len()) {
        Ok(pair) => build(&mut reader, pair),
        Err(failure) => {
            reader.report(|| mistakes::explain(&tokens, 0, &failure));
            None
        }
    };
    let mut diagnostics = reader.diagnostics;
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().map(|span| span.start));
    if reader.errors > MAX_DIAGNOSTICS {
        let message = format!("only the first {MAX_DIAGNOSTICS} syntax errors are shown");
        diagnostics.push(Diagnostic::note("too-many-errors", message));
    }
    (tree, diagnostics)
}

struct Reader<'p> {
    parser: Parser<'p>,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    skipped_names: BTreeSet<String>,
    /// The token after the latest broken text.
    broken_until: Option<usize>,
}

/// The operation that the next clause belongs to.
enum Owner {
    Nobody,
    Broken,
    Latest,
}

impl<'p> Reader<'p> {
    fn report(&mut self, error: impl FnOnce() -> Diagnostic) {
        self.errors += 1;
        if self.errors <= MAX_DIAGNOSTICS {
            self.diagnostics.push(error());
        }
    }

    fn skip(&mut self, pair: &Pair) {
        self.skipped_names.extend(self.parser.mentioned_names(pair));
    }

    fn build<T>(
        &mut self,
        pair: &Pair,
        build: impl FnOnce(&Parser<'p>, &Pair) -> Parsed<T>,
    ) -> Option<T> {
        let built = build(&self.parser, pair).map_err(|error| {
            self.report(|| *error);
            self.skip(pair);
        });
        built.ok()
    }

    /// Broken text that only continues other broken text is no new error.
    fn broken(&mut self, pair: &Pair, place: Place) {
        let tokens = self.parser.tokens;
        let extent = extent(tokens, pair);
        let rule = place.rule_for(tokens, extent.start);
        let continues = self.broken_until.replace(extent.end) == Some(extent.start);
        if rule.is_some() || !continues {
            self.report(|| mistakes::explain_broken(tokens, extent, rule, place));
        }
        self.skip(pair);
    }

    fn spec(&mut self, pair: Pair) -> SpecFile {
        let tokens = self.parser.tokens;
        let mut spec =
            SpecFile { attributes: self.parser.all_attributes(&pair), ..SpecFile::default() };
        if matches!(tokens.word(0), "@type" | "@name") {
            self.report(|| sections::library_as_spec(tokens.span(0)));
            return spec;
        }
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::stray => {
                    self.report(|| sections::stray_text(tokens, extent(tokens, &part)));
                    self.skip(&part);
                }
                Rule::section => self.section(part, &mut spec),
                _ => {}
            }
        }
        for error in sections::check_order(&spec.sections).take(MAX_DIAGNOSTICS) {
            self.report(|| error);
        }
        // After another error, the operations may well be in the text that was skipped.
        if spec.operations.is_empty() && self.errors == 0 {
            self.report(|| sections::no_operations(&spec.sections, tokens.span(tokens.len())));
        }
        spec.skipped_names = std::mem::take(&mut self.skipped_names).into_iter().collect();
        spec
    }

    fn section(&mut self, pair: Pair, spec: &mut SpecFile) {
        let (tokens, heading) = (self.parser.tokens, self.parser.first_token(&pair));
        let Some(section) = sections::named(tokens.word(heading)) else { return };
        spec.sections.push((section, tokens.span(heading)));
        let mut owner = Owner::Nobody;
        for item in pair.into_inner() {
            match (item.as_rule(), section) {
                (Rule::heading, _) => {}
                (
                    Rule::broken | Rule::broken_section | Rule::broken_example | Rule::broken_block,
                    _,
                ) => {
                    let is_signature = tokens.word(self.parser.first_token(&item)) == "procedure";
                    if is_signature || matches!(owner, Owner::Nobody) {
                        owner = Owner::Broken;
                    }
                    self.broken(&item, Place::Spec(section));
                }
                (_, Section::Store) => spec.store = Some(self.parser.hyphened_in(&item)),
                (_, Section::Import) => spec.imports.extend(self.parser.names(&item)),
                (_, Section::Init) => {
                    spec.init.extend(self.build(&item, Parser::declarations).unwrap_or_default());
                }
                (Rule::function, Section::Variables) => {
                    let functions = self.build(&item, Parser::declarations);
                    spec.state_functions.extend(functions.unwrap_or_default());
                }
                (_, Section::Variables) => {
                    spec.variables.extend(self.build(&item, Parser::bindings).unwrap_or_default());
                }
                (_, Section::Equals) => spec.equals.extend(self.build(&item, Parser::equals)),
                (_, Section::Invariant) => {
                    let name = Some(self.parser.doc(&item)).filter(|name| !name.trim().is_empty());
                    spec.invariant_names.extend(name.map(|name| (self.parser.span(&item), name)));
                    if let Some(clause) = self.build(&item, Parser::expression_in) {
                        let attributes = self.parser.attributes(&item);
                        spec.invariant_attributes.push((self.parser.span(&item), attributes));
                        spec.invariant.push(clause);
                    }
                }
                (_, Section::Start) => spec.start.extend(self.build(&item, Parser::expression_in)),
                (Rule::signature, _) => {
                    let procedure = self.build(&item, Parser::signature);
                    owner = if procedure.is_some() { Owner::Latest } else { Owner::Broken };
                    spec.operations.extend(procedure);
                }
                (_, Section::Operations) => self.clause(&item, &mut owner, &mut spec.operations),
                (_, Section::Examples) => spec.examples.extend(self.build(&item, Parser::example)),
            }
        }
    }

    /// A clause, or the body that follows them all.
    fn clause(&mut self, pair: &Pair, owner: &mut Owner, operations: &mut [Procedure]) {
        let span = self.parser.span(pair);
        let (clause, body) = match pair.as_rule() {
            Rule::block => (None, self.build(pair, Parser::block)),
            _ => (self.build(pair, Parser::clause), None),
        };
        match (&owner, operations.last_mut()) {
            _ if clause.is_none() && body.is_none() => {}
            (Owner::Latest, Some(operation)) if operation.body.is_some() => {
                self.report(|| sections::after_body(&operation.name, span));
            }
            (Owner::Latest, Some(operation)) => {
                operation.span = operation.span.to(span);
                operation.clauses.extend(clause);
                operation.body = body;
            }
            (Owner::Nobody, _) => {
                self.report(|| sections::clause_without_operation(span));
                *owner = Owner::Broken;
            }
            _ => {}
        }
    }

    fn library(&mut self, pair: Pair) -> Option<LibraryFile> {
        let tokens = self.parser.tokens;
        let Some(header) = optional(&pair, Rule::library_header) else {
            self.report(|| sections::bad_library_header(tokens));
            return None;
        };
        let kind = child(&header, Rule::library_kind);
        let mut library = LibraryFile {
            is_datatype: word(&kind).eq_ignore_ascii_case("datatype"),
            name: self.parser.name_in(&header),
            doc: self.parser.doc(&header),
            declarations: Vec::new(),
            equals: None,
            attributes: self.parser.all_attributes(&pair),
            skipped_names: Vec::new(),
        };
        for item in pair.into_inner() {
            match item.as_rule() {
                Rule::library_header | Rule::EOI => {}
                Rule::broken | Rule::broken_section => self.broken(&item, Place::Library),
                Rule::library_equals => {
                    let extent = extent(tokens, &item);
                    if !library.is_datatype || extent.end < tokens.len() {
                        let span = tokens.span(extent.start);
                        self.report(|| sections::misplaced_equals(&library, span));
                    }
                    let condition = child(&item, Rule::condition);
                    library.equals = self.build(&condition, Parser::expression_in);
                }
                _ => {
                    let declarations = self.build(&item, Parser::declarations);
                    library.declarations.extend(declarations.unwrap_or_default());
                }
            }
        }
        if library.is_datatype && library.equals.is_none() && self.errors == 0 {
            self.report(|| sections::datatype_without_equals(&library.name));
        }
        library.skipped_names = std::mem::take(&mut self.skipped_names).into_iter().collect();
        Some(library)
    }
}
