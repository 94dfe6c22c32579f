//! The edits that change one operator, literal or name of an expression.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::Zero;

use super::edit::{Edit, Nature, Splice, apply, insertion, weight};
use crate::language::syntax::tree::{BinaryOp, Binder, Expr, ExprKind, UnaryOp};
use crate::spec::{self, Parameter, Spec, Time, Type, VariableId};
use crate::text::source::{FileId, Span};

/// A summary quotes the expression around a change, if that is no longer than this.
const MOST_QUOTED: usize = 44;
const MOST_REPLACEMENTS: usize = 8;

pub struct Mutator<'a> {
    spec: &'a Spec,
    text: &'a str,
    /// The typed form of each piece of the text.
    typed: BTreeMap<Span, &'a spec::Expr>,
    /// The parameters, then the bound variables, that can be named here.
    scope: Vec<(&'a str, &'a Type)>,
    /// The variables that may replace another.
    pub variables: Vec<VariableId>,
    /// What may replace an operand of its type, each with its text.
    pub terms: Vec<(&'a spec::Expr, String)>,
    /// Whether `old` may be written here.
    has_old: bool,
    /// The innermost operation or call around what is being mutated.
    context: Range<usize>,
    edits: Vec<Edit>,
}

/// The operators that may have been meant in place of `op`.
fn alternatives(op: BinaryOp, is_of_numbers: bool) -> Vec<(&'static str, u32)> {
    use weight::{ARITHMETIC, COMPARATIVE, LOGICAL, NUMBER, SLIP};
    let order = |near, reversed: [&'static str; 2]| {
        vec![
            (near, COMPARATIVE),
            (reversed[0], SLIP),
            (reversed[1], SLIP),
            ("==", NUMBER),
            ("!=", NUMBER),
        ]
    };
    let orders = ["<", "<=", ">", ">="].map(|it| (it, SLIP)).into_iter().filter(|_| is_of_numbers);
    match op {
        BinaryOp::Lt => order("<=", [">", ">="]),
        BinaryOp::Le => order("<", [">=", ">"]),
        BinaryOp::Gt => order(">=", ["<", "<="]),
        BinaryOp::Ge => order(">", ["<=", "<"]),
        BinaryOp::Eq => [("!=", COMPARATIVE)].into_iter().chain(orders).collect(),
        BinaryOp::Ne => [("==", COMPARATIVE)].into_iter().chain(orders).collect(),
        BinaryOp::Iff => vec![("==>", LOGICAL), ("<==", LOGICAL)],
        BinaryOp::Implies => ["==>", "<==", "<==>", "&&", "||"].map(|it| (it, LOGICAL)).into(),
        BinaryOp::Add => vec![("-", ARITHMETIC)],
        BinaryOp::Sub | BinaryOp::Mul => vec![("+", ARITHMETIC)],
        BinaryOp::Div => vec![("mod", ARITHMETIC), ("*", ARITHMETIC)],
        BinaryOp::Mod => vec![("div", ARITHMETIC)],
        BinaryOp::RealDiv => vec![("*", ARITHMETIC)],
    }
}

impl<'a> Mutator<'a> {
    /// `typed` holds the typed form of all that is to be mutated.
    pub fn new(
        spec: &'a Spec,
        params: &'a [Parameter],
        typed: impl IntoIterator<Item = &'a spec::Expr>,
    ) -> Mutator<'a> {
        let mut by_span = BTreeMap::new();
        for root in typed {
            root.walk(&mut |part| _ = by_span.insert(part.span, part));
        }
        let scope = params.iter().map(|param| (param.name.as_str(), &param.ty)).collect();
        let text = &spec.sources.file(FileId::default()).text;
        Mutator {
            spec,
            text,
            typed: by_span,
            scope,
            variables: spec.variables.keys().collect(),
            terms: Vec::new(),
            has_old: false,
            context: 0..0,
            edits: Vec::new(),
        }
    }

    pub fn edits_of(&mut self, expr: &Expr, has_old: bool) -> Vec<Edit> {
        (self.has_old, self.context) = (has_old, expr.span.range());
        self.visit(expr);
        std::mem::take(&mut self.edits)
    }

    /// The edits that each take one conjunct or disjunct out of a chain.
    pub fn deletions_in(&self, expr: &Expr) -> Vec<Edit> {
        let (ExprKind::And(parts) | ExprKind::Or(parts)) = &expr.kind else { return Vec::new() };
        let operators = self.operators(parts);
        let after =
            |range: &Range<usize>| self.text.len() - self.text[range.end..].trim_start().len();
        let before = |range: &Range<usize>| self.text[..range.start].trim_end().len();
        let cuts = operators.iter().map(before).chain([expr.span.range().end]).tuple_windows();
        let first = operators.first().map(|first| (expr.span.range().start, after(first)));
        let deletion = |((start, end), part): ((usize, usize), &Expr)| {
            let summary = format!("drop `{}`", self.written(part));
            Edit::new(weight::DELETION, summary, vec![(start..end, String::new())])
        };
        first.into_iter().chain(cuts).zip(parts).map(deletion).collect()
    }

    fn written(&self, expr: &Expr) -> String {
        self.text[expr.span.range()].split_whitespace().join(" ")
    }

    fn add(&mut self, weight: u32, summary: String, splices: Vec<Splice>) {
        self.edits.push(Edit::new(weight, summary, splices));
    }

    fn note_negations(&mut self, from: usize) {
        self.edits[from..].iter_mut().for_each(|edit| edit.nature = Nature::Negation);
    }

    /// Writes `new` in each of the `places`, which hold the same word.
    fn change(&mut self, places: &[Range<usize>], new: &str, weight: u32) {
        let Some(first) = places.first().filter(|&it| self.text[it.clone()] != *new) else {
            return;
        };
        let splices = places.iter().map(|place| (place.clone(), new.into())).collect();
        let mut edit = Edit::new(weight, String::new(), splices);
        let [before, after] = if self.context.len() <= MOST_QUOTED {
            [None, Some(&edit)].map(|edit| apply(self.text, self.context.clone(), edit))
        } else if first.start - self.context.start <= MOST_QUOTED / 2 {
            let lead = &self.text[self.context.start..first.start];
            [&self.text[first.clone()], new].map(|word| format!("{lead}{word} …"))
        } else {
            [self.text[first.clone()].to_owned(), new.to_owned()]
        }
        .map(|text| text.split_whitespace().join(" "));
        edit.summary = format!("change `{before}` to `{after}`");
        self.edits.push(edit);
    }

    /// The operator between two operands, past their parentheses and any comments.
    fn operator(&self, one: &Expr, other: &Expr) -> Option<Range<usize>> {
        let (left, right) = (one.span.min(other.span).range(), one.span.max(other.span).range());
        let mut gap = self.text.get(left.end..right.start)?;
        loop {
            gap = gap.trim_start_matches(|c: char| c == ')' || c.is_whitespace());
            let comments = [("//", "\n"), ("/*", "*/")];
            let Some((_, close)) = comments.iter().find(|it| gap.starts_with(it.0)) else { break };
            gap = gap.split_once(close)?.1;
        }
        let length = gap.find(|c: char| c == '(' || c.is_whitespace()).unwrap_or(gap.len());
        let start = right.start - gap.len();
        Some(start..start + length)
    }

    fn operators(&self, parts: &[Expr]) -> Vec<Range<usize>> {
        parts
            .iter()
            .tuple_windows()
            .filter_map(|(left, right)| self.operator(left, right))
            .collect()
    }

    /// The word or sign with which an expression begins.
    fn first_word(&self, expr: &Expr) -> Range<usize> {
        let (start, text) = (expr.span.range().start, &self.text[expr.span.range()]);
        let letters = text.chars().take_while(char::is_ascii_alphabetic).count();
        start..start + letters.max(text.chars().next().map_or(0, char::len_utf8))
    }

    fn type_of(&self, expr: &Expr) -> Option<&'a Type> {
        self.typed.get(&expr.span).map(|typed| &typed.ty)
    }

    fn visit(&mut self, expr: &Expr) {
        let outer = self.context.clone();
        if !matches!(expr.kind, ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Name(_)) {
            self.context = expr.span.range();
        }
        self.mutate(expr);
        self.context = outer;
    }

    fn mutate(&mut self, expr: &Expr) {
        let whole = [expr.span.range()];
        match &expr.kind {
            ExprKind::Bool(value) => self.change(&whole, &(!value).to_string(), weight::LOGICAL),
            ExprKind::Int(number) => self.number(expr, number),
            ExprKind::Real(_) | ExprKind::This | ExprKind::Other | ExprKind::Position(_) => {}
            ExprKind::Name(_) => self.operand(expr, true),
            ExprKind::Old(inner) => self.old(expr, inner),
            ExprKind::Let(bindings, body) => bindings
                .iter()
                .map(|(_, value)| value)
                .chain([&**body])
                .for_each(|it| self.visit(it)),
            ExprKind::Call(..)
            | ExprKind::Select(..)
            | ExprKind::Update(..)
            | ExprKind::Field(..)
            | ExprKind::FieldUpdate(..)
            | ExprKind::Is(..) => self.operand(expr, true),
            ExprKind::Unary(op @ (UnaryOp::Not | UnaryOp::Negate), operand) => {
                let weight = if *op == UnaryOp::Not { weight::LOGICAL } else { weight::ARITHMETIC };
                let sign = self.first_word(expr);
                let summary = match self.written(operand) {
                    short if short.len() <= MOST_QUOTED => {
                        format!("drop the `{}` before `{short}`", &self.text[sign.clone()])
                    }
                    _ => format!("drop the `{}`", &self.text[sign.clone()]),
                };
                self.add(weight, summary, vec![(sign, String::new())]);
                self.note_negations(self.edits.len() - 1);
                self.operand(operand, false);
            }
            ExprKind::Unary(_, inner) | ExprKind::Ascribe(inner, _) => self.visit(inner),
            ExprKind::Binary(op, left, right) => {
                let operator = Vec::from_iter(self.operator(left, right));
                let is_of_numbers = self.type_of(left).or(self.type_of(right));
                for (new, weight) in alternatives(*op, is_of_numbers.is_none_or(Type::is_number)) {
                    let known = self.edits.len();
                    self.change(&operator, new, weight);
                    let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
                    if weight == if is_equality { weight::COMPARATIVE } else { weight::SLIP } {
                        self.note_negations(known);
                    }
                }
                [left, right].into_iter().for_each(|side| self.visit(side));
            }
            ExprKind::And(parts) | ExprKind::Or(parts) => {
                let operators = self.operators(parts);
                let dual = if matches!(expr.kind, ExprKind::And(_)) { "||" } else { "&&" };
                self.change(&operators, dual, weight::LOGICAL);
                self.change(&operators[operators.len().saturating_sub(1)..], "==>", weight::SLIP);
                parts.iter().for_each(|part| self.visit(part));
            }
            ExprKind::If(condition, then, otherwise) => {
                [condition, then, otherwise].into_iter().for_each(|part| self.visit(part))
            }
            ExprKind::Bind { binder, body, .. } => self.binder(expr, *binder, body),
        }
    }

    fn number(&mut self, expr: &Expr, number: &BigInt) {
        let below = (!number.is_zero()).then(|| number - 1);
        for near in below.into_iter().chain([number + 1]) {
            let near: BigInt = near;
            self.change(&[expr.span.range()], &near.to_string(), weight::NUMBER);
        }
        if let Some(&typed) = self.typed.get(&expr.span) {
            self.replace(expr, typed);
        }
    }

    fn old(&mut self, expr: &Expr, inner: &Expr) {
        let (outer, within) = (expr.span.range(), inner.span.range());
        let cuts = match inner.kind {
            ExprKind::Name(_) => vec![outer.start..within.start, within.end..outer.end],
            _ => vec![self.first_word(expr)],
        };
        let summary = format!("read `{}` in the new state", self.written(inner));
        self.add(weight::SLIP, summary, cuts.into_iter().map(|cut| (cut, String::new())).collect());
        let outside = std::mem::replace(&mut self.has_old, false);
        self.visit(inner);
        self.has_old = outside;
    }

    fn binder(&mut self, expr: &Expr, binder: Binder, body: &Expr) {
        let keyword = [self.first_word(expr)];
        match binder {
            Binder::Forall => self.change(&keyword, "exists", weight::QUANTIFIER),
            Binder::Exists => self.change(&keyword, "forall", weight::QUANTIFIER),
            Binder::Lambda => {}
        }
        let outer = self.scope.len();
        if let Some(spec::ExprKind::Bind { locals, .. }) =
            self.typed.get(&expr.span).map(|it| &it.kind)
        {
            self.scope.extend(locals.iter().map(|local| (local.name.as_str(), &local.ty)));
        }
        self.visit(body);
        self.scope.truncate(outer);
    }

    /// What a sign may stand before. `may_negate` is false if one does already.
    fn operand(&mut self, expr: &Expr, may_negate: bool) {
        let parts: Vec<&Expr> = match &expr.kind {
            ExprKind::Name(_) => Vec::new(),
            ExprKind::Call(_, arguments) => arguments.iter().collect(),
            ExprKind::Select(map, keys) => [&**map].into_iter().chain(keys).collect(),
            ExprKind::Update(map, keys, value) => {
                [&**map].into_iter().chain(keys).chain([&**value]).collect()
            }
            ExprKind::Field(value, _) | ExprKind::Is(value, _) => vec![value],
            ExprKind::FieldUpdate(value, _, new) => vec![value, new],
            _ => return self.visit(expr),
        };
        if let Some(&typed) = self.typed.get(&expr.span) {
            if may_negate && typed.ty == Type::Bool {
                self.prefix(expr, "!", weight::LOGICAL);
                self.note_negations(self.edits.len() - 1);
            }
            self.add_old(expr, typed);
            self.rename(expr, typed);
            self.rename_member(expr);
            self.replace(expr, typed);
        }
        if let ExprKind::Call(_, arguments) = &expr.kind {
            self.arguments(arguments);
        }
        parts.into_iter().for_each(|part| self.visit(part));
    }

    fn prefix(&mut self, expr: &Expr, sign: &str, weight: u32) {
        let summary = format!("negate `{}`", self.written(expr));
        self.add(weight, summary, vec![insertion(expr.span.range().start, sign)]);
    }

    fn arguments(&mut self, arguments: &[Expr]) {
        for argument in arguments {
            let is_atom = matches!(
                argument.kind,
                ExprKind::Name(_)
                    | ExprKind::Int(_)
                    | ExprKind::Call(..)
                    | ExprKind::Select(..)
                    | ExprKind::Old(_)
            );
            if is_atom && self.type_of(argument).is_some_and(Type::is_number) {
                self.prefix(argument, "-", weight::ARITHMETIC);
            }
        }
        for [one, other] in arguments.iter().array_combinations() {
            if self.type_of(one).is_some() && self.type_of(one) == self.type_of(other) {
                let summary = format!("swap `{}` and `{}`", self.written(one), self.written(other));
                let splice = |to: &Expr, from: &Expr| {
                    (to.span.range(), self.text[from.span.range()].to_owned())
                };
                self.add(weight::NAME, summary, vec![splice(one, other), splice(other, one)]);
            }
        }
    }

    /// Around a variable, or around an expression that reads several.
    fn add_old(&mut self, expr: &Expr, typed: &spec::Expr) {
        let mut reads = 0;
        typed.walk(&mut |part| {
            reads += usize::from(matches!(part.kind, spec::ExprKind::Variable(_, Time::Now)))
        });
        if self.has_old && reads > usize::from(!matches!(expr.kind, ExprKind::Name(_))) {
            let Range { start, end } = expr.span.range();
            let summary = format!("read `{}` in the old state", self.written(expr));
            self.add(
                weight::OMISSION,
                summary,
                vec![insertion(start, "old("), insertion(end, ")")],
            );
        }
    }

    /// Another term of the same type, such as a look-up in place of a parameter.
    fn replace(&mut self, expr: &Expr, typed: &spec::Expr) {
        let fits =
            |term: &spec::Expr| term.ty == typed.ty && !term.same_as(&typed.read_at(Time::Now));
        let terms = self.terms.iter().filter(|(term, _)| fits(term)).take(MOST_REPLACEMENTS);
        let texts = terms.map(|(term, text)| match self.has_old && !term.variables().is_empty() {
            true => format!("old({text})"),
            false => text.clone(),
        });
        for text in texts.collect_vec() {
            let summary = format!("change `{}` to `{text}`", self.written(expr));
            let edit = Edit::new(weight::INVENTION, summary, vec![(expr.span.range(), text)]);
            self.edits.push(Edit { nature: Nature::Addition, ..edit });
        }
        // And a parameter in place of a key that is looked up.
        if typed.ty.is_opaque() && matches!(expr.kind, ExprKind::Select(..) | ExprKind::Field(..)) {
            let names = self.scope.iter().filter(|(_, ty)| **ty == typed.ty).map(|(name, _)| *name);
            for name in names.unique().collect_vec() {
                self.change(&[expr.span.range()], name, weight::TARGET);
            }
        }
    }

    /// Another constructor after `is`, or another field of the same type.
    fn rename_member(&mut self, expr: &Expr) {
        let (ExprKind::Is(value, name) | ExprKind::Field(value, name)) = &expr.kind else { return };
        let (Some(ty), spec) = (self.type_of(value), self.spec) else { return };
        let names: Vec<&String> = match (&expr.kind, ty.as_datatype()) {
            (_, None) => {
                spec.constants.iter().filter(|it| it.ty == *ty).map(|it| &it.name).collect()
            }
            (ExprKind::Is(..), Some(datatype)) => datatype.layout.constructors.iter().collect(),
            (_, Some(datatype)) => {
                let fields = datatype.layout.fields.iter().zip(datatype.field_types());
                let alike = fields.filter(|(_, ty)| Some(*ty) == self.type_of(expr));
                alike.map(|(field, _)| &field.name).unique().collect()
            }
        };
        names.into_iter().for_each(|new| self.change(&[name.span.range()], new, weight::NAME));
    }

    /// Another name of the same sort and type.
    fn rename(&mut self, expr: &Expr, typed: &spec::Expr) {
        let (ExprKind::Name(name) | ExprKind::Call(name, _)) = &expr.kind else { return };
        let of_type = |(name, ty): (&'a str, &Type)| (*ty == typed.ty).then_some(name);
        let names: Vec<&str> = match &typed.kind {
            spec::ExprKind::Variable(..) => {
                let variables = self.variables.iter().map(|&id| &self.spec.variables[id]);
                variables.filter_map(|it| of_type((&it.name, &it.ty))).collect()
            }
            spec::ExprKind::Constant(_) => {
                self.spec.constants.iter().filter_map(|it| of_type((&it.name, &it.ty))).collect()
            }
            spec::ExprKind::Call { function, .. } => {
                let signature = |function: &spec::Function| {
                    function
                        .declared_params()
                        .iter()
                        .map(|it| &it.ty)
                        .chain([&function.result])
                        .join(",")
                };
                let wanted = signature(&self.spec.functions[*function]);
                let alike = self.spec.functions.iter().filter(|it| {
                    use spec::{Member::Primitive, Primitive::Construct};
                    matches!(it.member, None | Some(Primitive(Construct(_))))
                        && signature(it) == wanted
                });
                alike.map(|function| function.name.as_str()).collect()
            }
            _ => self.scope.iter().copied().filter_map(of_type).unique().collect(),
        };
        names.into_iter().for_each(|new| self.change(&[name.span.range()], new, weight::NAME));
    }
}
