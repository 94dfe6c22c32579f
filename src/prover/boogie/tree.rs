//! A Boogie program as a tree, and its layout.

use std::fmt;

use pretty::{Arena, DocAllocator, DocBuilder};

use super::encoding::Encoding;

const WIDTH: usize = 100;
const INDENT: isize = 2;

pub struct Program {
    pub encoding: Encoding,
    pub declarations: Vec<Declaration>,
}

pub enum Declaration {
    Comment(String),
    Type { name: String, arity: usize },
    Constant { variable: Variable, unique: bool },
    Function { signature: Signature, inline: bool, body: Option<Term> },
    Axiom(Term),
    Procedure { comment: String, name: String, locals: Vec<Variable>, body: Vec<Statement> },
}

pub struct Signature {
    pub name: String,
    pub type_params: Vec<String>,
    pub params: Vec<Variable>,
    pub result: Type,
}

pub enum Statement {
    Assume(Term),
    Assert(Term),
}

pub struct Variable {
    pub name: String,
    pub ty: Type,
}

pub enum Type {
    Named(String, Vec<Type>),
    Map { params: Vec<String>, keys: Vec<Type>, value: Box<Type> },
}

pub enum Term {
    Atom(String),
    Call(String, Vec<Term>),
    Select(Box<Term>, Vec<Term>),
    Update(Box<Term>, Vec<Term>, Box<Term>),
    Prefix(&'static str, Box<Term>),
    Infix(&'static str, Level, Vec<Term>),
    If(Box<[Term; 3]>),
    Coerce(Box<Term>, Type),
    Bind(Box<Binding>),
}

pub struct Binding {
    pub keyword: &'static str,
    pub type_params: Vec<String>,
    pub variables: Vec<Variable>,
    /// Terms that must all occur for the prover to use a quantifier. With none, it guesses.
    pub trigger: Vec<Term>,
    pub body: Term,
}

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Implication,
    Junction,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

impl Term {
    fn level(&self) -> Level {
        match self {
            Term::Infix(_, level, _) => *level,
            Term::Prefix(..) => Level::Prefix,
            _ => Level::Atom,
        }
    }
}

impl Program {
    pub fn procedure_names(&self) -> impl Iterator<Item = &str> {
        self.declarations.iter().filter_map(|declaration| match declaration {
            Declaration::Procedure { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut previous = None;
        for declaration in &self.declarations {
            let is_short = matches!(
                declaration,
                Declaration::Type { .. } | Declaration::Constant { .. } | Declaration::Axiom(_)
            );
            let kind = std::mem::discriminant(declaration);
            if previous.replace(kind).is_some_and(|previous| previous != kind || !is_short) {
                writeln!(out)?;
            }
            declaration.fmt(out)?;
        }
        Ok(())
    }
}

impl fmt::Display for Declaration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Layout(&Arena::new()).declaration(self).render_fmt(WIDTH, out)?;
        writeln!(out)
    }
}

type Doc<'a> = DocBuilder<'a, Arena<'a>>;

#[derive(Clone, Copy)]
struct Layout<'a>(&'a Arena<'a>);

impl<'a> Layout<'a> {
    fn declaration(self, declaration: &'a Declaration) -> Doc<'a> {
        match declaration {
            Declaration::Comment(text) => self.comment(text),
            Declaration::Type { name, arity } => {
                self.text("type ") + self.text(name) + self.0.text(" _".repeat(*arity)) + ";"
            }
            Declaration::Constant { variable, unique } => {
                let keywords = if *unique { "const unique " } else { "const " };
                self.text(keywords) + self.variable(variable) + ";"
            }
            Declaration::Function { signature, inline, body } => {
                let keywords = if *inline { "function {:inline} " } else { "function " };
                let head = self.text(keywords) + self.signature(signature);
                match body {
                    Some(body) => head + self.block([self.term(body)]),
                    None => head + ";",
                }
            }
            Declaration::Axiom(term) => self.clause("axiom ", term),
            Declaration::Procedure { comment, name, locals, body } => {
                let locals = locals.iter().map(|v| self.text("var ") + self.variable(v) + ";");
                let statements = body.iter().map(|statement| match statement {
                    Statement::Assume(term) => self.clause("assume ", term),
                    Statement::Assert(term) => self.clause("assert ", term),
                });
                let head = self.text("procedure ") + self.text(name) + "()";
                self.comment(comment)
                    + self.0.hardline()
                    + head
                    + self.block(locals.chain(statements))
            }
        }
    }

    /// Whatever the text holds, each of its lines stays behind `//`.
    fn comment(self, text: &str) -> Doc<'a> {
        let ends_line = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
        let lines = text.split(ends_line).map(|line| format!("// {line}").trim_end().to_owned());
        self.0.intersperse(lines, self.0.hardline())
    }

    fn signature(self, signature: &'a Signature) -> Doc<'a> {
        let params = self.list(signature.params.iter().map(|param| self.variable(param)));
        let head = self.text(&signature.name) + self.type_params(&signature.type_params);
        head + params.parens() + ": " + self.ty(&signature.result)
    }

    fn block(self, lines: impl IntoIterator<Item = Doc<'a>>) -> Doc<'a> {
        let lines = self.0.concat(lines.into_iter().map(|line| self.0.hardline() + line));
        self.0.hardline() + (lines.nest(INDENT) + self.0.hardline()).braces()
    }

    fn clause(self, keyword: &'a str, term: &'a Term) -> Doc<'a> {
        self.text(keyword) + self.term(term).nest(INDENT) + ";"
    }

    fn variable(self, variable: &'a Variable) -> Doc<'a> {
        self.text(&variable.name) + ": " + self.ty(&variable.ty)
    }

    fn type_params(self, params: &'a [String]) -> Doc<'a> {
        if params.is_empty() { self.0.nil() } else { self.0.text(params.join(", ")).angles() }
    }

    fn ty(self, ty: &'a Type) -> Doc<'a> {
        match ty {
            Type::Named(name, args) => args.iter().fold(self.text(name), |doc, arg| {
                let is_word = matches!(arg, Type::Named(_, args) if args.is_empty());
                doc + " " + if is_word { self.ty(arg) } else { self.ty(arg).parens() }
            }),
            Type::Map { params, keys, value } => {
                let keys = self.0.intersperse(keys.iter().map(|key| self.ty(key)), ", ");
                self.type_params(params) + keys.brackets() + self.ty(value)
            }
        }
    }

    fn term(self, term: &'a Term) -> Doc<'a> {
        match term {
            Term::Atom(text) => self.text(text),
            Term::Call(name, args) => self.text(name) + self.terms(args).parens(),
            Term::Select(map, keys) => self.above(Level::Prefix, map) + self.terms(keys).brackets(),
            Term::Update(map, keys, value) => {
                let change = self.terms(keys) + " := " + self.term(value);
                self.above(Level::Prefix, map) + change.brackets()
            }
            Term::Prefix(symbol, operand) => self.text(symbol) + self.above(Level::Prefix, operand),
            Term::Infix(symbol, level, operands) => {
                let operands = operands.iter().enumerate().map(|(at, operand)| {
                    let chains = at == 0 && *level >= Level::Sum && operand.level() == *level;
                    if chains { self.term(operand) } else { self.above(*level, operand) }
                });
                self.0.intersperse(operands, self.0.line() + *symbol + " ").group()
            }
            Term::If(parts) => {
                let keywords = ["if ", "then ", "else "].into_iter();
                let parts =
                    keywords.zip(&**parts).map(|(word, part)| self.text(word) + self.term(part));
                self.0.intersperse(parts, self.0.line()).nest(INDENT).group().parens()
            }
            Term::Coerce(term, ty) => {
                (self.above(Level::Prefix, term) + ": " + self.ty(ty)).parens()
            }
            Term::Bind(binding) => self.binding(binding),
        }
    }

    fn binding(self, binding: &'a Binding) -> Doc<'a> {
        let mut head = self.text(binding.keyword) + " ";
        if !binding.type_params.is_empty() {
            head = head + self.type_params(&binding.type_params) + " ";
        }
        head = head + self.list(binding.variables.iter().map(|v| self.variable(v))) + " ::";
        if !binding.trigger.is_empty() {
            head = head + " " + self.terms(&binding.trigger).braces();
        }
        (head + (self.0.line() + self.term(&binding.body)).nest(INDENT)).group().parens()
    }

    /// In parentheses, unless it binds more tightly than `level`.
    fn above(self, level: Level, term: &'a Term) -> Doc<'a> {
        if term.level() > level { self.term(term) } else { self.term(term).nest(INDENT).parens() }
    }

    fn terms(self, terms: &'a [Term]) -> Doc<'a> {
        self.list(terms.iter().map(|term| self.term(term)))
    }

    fn list(self, items: impl Iterator<Item = Doc<'a>>) -> Doc<'a> {
        self.0.intersperse(items, self.text(",") + self.0.softline()).nest(2 * INDENT)
    }

    fn text(self, text: &'a str) -> Doc<'a> {
        self.0.text(text)
    }
}
