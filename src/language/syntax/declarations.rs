//! Builds declarations, operations and examples.

use super::parser::{Pair, Parsed, Parser, Rule, child, children, optional};
use super::tree::{
    Attribute, AttributeSite, Binding, Clause, ClauseKind, Constructor, Datatype, Declaration,
    DeclarationKind, Equals, Example, Expr, Function, Lock, Name, Outcome, Procedure, Type,
    TypeKind,
};

impl Parser<'_> {
    /// `type A, B;` gives two.
    pub fn declarations(&self, pair: &Pair) -> Parsed<Vec<Declaration>> {
        let kinds = match pair.as_rule() {
            Rule::types => children(pair, Rule::type_definition)
                .map(|definition| self.type_definition(&definition))
                .collect::<Parsed<_>>()?,
            Rule::datatype => vec![DeclarationKind::Datatype(self.datatype(pair)?)],
            Rule::axiom => vec![DeclarationKind::Axiom(self.expression_in(pair)?)],
            Rule::function => vec![DeclarationKind::Function(Box::new(self.function(pair)?))],
            _ => vec![DeclarationKind::Constants {
                unique: optional(pair, Rule::unique).is_some(),
                bindings: self.bindings(pair)?,
            }],
        };
        let (mut doc, span) = (self.doc(pair), self.span(pair));
        let declare = |kind| Declaration { kind, doc: std::mem::take(&mut doc), span };
        Ok(kinds.into_iter().map(declare).collect())
    }

    fn type_definition(&self, pair: &Pair) -> Parsed<DeclarationKind> {
        let params = children(pair, Rule::type_names).flat_map(Pair::into_inner);
        Ok(DeclarationKind::Type {
            name: self.name_in(pair),
            params: params.map(|param| self.name(&param)).collect(),
            synonym: optional(pair, Rule::type_).map(|_| self.type_in(pair)).transpose()?,
        })
    }

    fn datatype(&self, pair: &Pair) -> Parsed<Datatype> {
        let doc = self.doc(pair);
        let constructor = |pair: Pair| {
            let fields = optional(&pair, Rule::parameters);
            Ok(Constructor {
                name: self.name_in(&pair),
                fields: fields.map_or(Ok(Vec::new()), |fields| self.bindings(&fields))?,
                doc: Some(self.doc(&pair)).filter(|own| !own.is_empty()).unwrap_or(doc.clone()),
            })
        };
        Ok(Datatype {
            name: self.name_in(pair),
            params: self.type_parameters(pair),
            constructors: children(pair, Rule::constructor)
                .map(constructor)
                .collect::<Parsed<_>>()?,
        })
    }

    fn function(&self, pair: &Pair) -> Parsed<Function> {
        let result = child(pair, Rule::result);
        Ok(Function {
            attributes: self.attributes(pair),
            name: self.name_in(pair),
            type_params: self.type_parameters(pair),
            params: self.formals(&child(pair, Rule::formals))?,
            result: self.type_in(&optional(&result, Rule::formal).unwrap_or(result))?,
            body: optional(pair, Rule::body).map(|body| self.expression_in(&body)).transpose()?,
        })
    }

    /// A lone word is a type in `(A, B)`, and a name in `(a, b: T)`.
    fn formals(&self, pair: &Pair) -> Parsed<Vec<(Option<Name>, Type)>> {
        let mut formals = Vec::new();
        let mut shared = None;
        for formal in children(pair, Rule::formal).collect::<Vec<_>>().into_iter().rev() {
            let ty = self.type_in(&formal)?;
            match (optional(&formal, Rule::name), &ty.kind, &shared) {
                (Some(name), ..) => {
                    formals.push((Some(self.name(&name)), ty));
                    shared = Some(formal);
                }
                (None, TypeKind::Named(name, arguments), Some(next)) if arguments.is_empty() => {
                    self.count_copies(next, 1)?;
                    formals.push((Some(name.clone()), self.type_in(next)?));
                }
                _ => {
                    formals.push((None, ty));
                    shared = None;
                }
            }
        }
        formals.reverse();
        Ok(formals)
    }

    /// The `bindings` child of `pair`, if it has one.
    pub fn bindings(&self, pair: &Pair) -> Parsed<Vec<Binding>> {
        self.bindings_with(pair, |clause| self.expression_in(clause))
    }

    /// In `a, b: T where e`, the condition goes to the last name alone, so it is stated once.
    pub fn bindings_with(
        &self,
        pair: &Pair,
        mut condition: impl FnMut(&Pair) -> Parsed<Expr>,
    ) -> Parsed<Vec<Binding>> {
        let mut bindings = Vec::new();
        for group in children(pair, Rule::bindings).flat_map(|all| children(&all, Rule::binding)) {
            let names = self.names(&group);
            for shared in children(&group, Rule::attribute).chain(children(&group, Rule::type_)) {
                self.count_copies(&shared, names.len() - 1)?;
            }
            let (attributes, ty) = (self.attributes(&group), self.type_in(&group)?);
            bindings.extend(names.into_iter().map(|name| Binding {
                attributes: attributes.clone(),
                name,
                ty: ty.clone(),
                condition: None,
            }));
            if let (Some(clause), Some(last)) =
                (optional(&group, Rule::where_), bindings.last_mut())
            {
                let keyword = self.tokens.span(self.first_token(&clause));
                last.condition = Some((keyword, condition(&clause)?));
            }
        }
        Ok(bindings)
    }

    pub fn attributes(&self, pair: &Pair) -> Vec<Attribute> {
        let attribute = |pair: Pair| Attribute {
            name: self.name(&child(&pair, Rule::word)),
            strings: children(&pair, Rule::string)
                .map(|string| unquoted(self.tokens.written(self.first_token(&string))))
                .collect(),
        };
        children(pair, Rule::attribute).map(attribute).collect()
    }

    /// Every attribute within `pair`, also those that the tree has no place for.
    pub fn all_attributes(&self, pair: &Pair) -> Vec<(Name, AttributeSite)> {
        let mut found = Vec::new();
        self.collect_attributes(pair.clone(), AttributeSite::Other, &mut found);
        found
    }

    /// `around` is the site that a binding or a condition here would be.
    fn collect_attributes(
        &self,
        pair: Pair,
        around: AttributeSite,
        found: &mut Vec<(Name, AttributeSite)>,
    ) {
        let site = match (pair.as_rule(), around) {
            (Rule::function, _) => AttributeSite::Function,
            (Rule::binding, AttributeSite::Parameter) | (Rule::condition, _) => around,
            (Rule::binding, _) => AttributeSite::Binding,
            (Rule::requires | Rule::let_, _) => AttributeSite::Requires,
            (Rule::acquires, _) => AttributeSite::Acquires,
            _ => AttributeSite::Other,
        };
        let around = match pair.as_rule() {
            Rule::signature => AttributeSite::Parameter,
            Rule::section if self.tokens.word(self.first_token(&pair)) == "@invariant" => {
                AttributeSite::Invariant
            }
            Rule::expression => AttributeSite::Other,
            _ => around,
        };
        for part in pair.into_inner() {
            if part.as_rule() == Rule::attribute {
                found.push((self.name(&child(&part, Rule::word)), site));
            } else {
                self.collect_attributes(part, around, found);
            }
        }
    }

    pub fn name_in(&self, pair: &Pair) -> Name {
        self.name(&child(pair, Rule::name))
    }

    pub fn equals(&self, pair: &Pair) -> Parsed<Equals> {
        let (ty, body) = (self.type_in(pair)?, self.expression_in(pair)?);
        Ok(Equals { ty, body })
    }

    /// A procedure that has no clauses yet.
    pub fn signature(&self, pair: &Pair) -> Parsed<Procedure> {
        Ok(Procedure {
            name: self.name_in(pair),
            params: self.bindings(&child(pair, Rule::parameters))?,
            clauses: Vec::new(),
            body: None,
            doc: self.doc(pair),
            header: self.span(pair),
            span: self.span(pair),
        })
    }

    pub fn clause(&self, pair: &Pair) -> Parsed<Clause> {
        let kind = match pair.as_rule() {
            Rule::modifies => ClauseKind::Modifies(self.names(pair)),
            Rule::requires => {
                ClauseKind::Requires(self.attributes(pair), self.expression_in(pair)?)
            }
            Rule::ensures => ClauseKind::Ensures(self.expression_in(pair)?),
            Rule::isolation => ClauseKind::Isolation(self.hyphened_in(pair)),
            Rule::acquires => {
                let locks = children(pair, Rule::lock).map(|lock| self.lock(&lock));
                ClauseKind::Acquires(self.attributes(pair), locks.collect::<Parsed<_>>()?)
            }
            _ => ClauseKind::Let(
                self.attributes(pair),
                self.name_in(pair),
                self.expression_in(pair)?,
            ),
        };
        Ok(Clause { kind, span: self.span(pair) })
    }

    /// `read-committed` as one name.
    pub fn hyphened_in(&self, pair: &Pair) -> Name {
        let whole = child(pair, Rule::hyphened);
        let words: Vec<_> = children(&whole, Rule::name).map(|it| self.name(&it).text).collect();
        Name { text: words.join("-"), span: self.span(&whole) }
    }

    fn lock(&self, pair: &Pair) -> Parsed<Lock> {
        let key_set = |set: Pair| -> Parsed<_> {
            let (name, ty) = (self.name_in(&set), self.type_in(&set)?);
            let binding = Binding { attributes: Vec::new(), name, ty, condition: None };
            Ok((binding, self.expression_in(&child(&set, Rule::where_))?))
        };
        let mode = optional(pair, Rule::lock_mode);
        Ok(Lock {
            is_shared: mode.is_some_and(|it| self.tokens.word(self.first_token(&it)) == "shared"),
            name: self.name_in(pair),
            key: optional(pair, Rule::arguments)
                .map_or(Ok(vec![]), |it| self.expressions_in(&it))?,
            each: optional(pair, Rule::key_set).map(key_set).transpose()?,
            span: self.span(pair),
        })
    }

    pub fn example(&self, pair: &Pair) -> Parsed<Example> {
        let conditions = |rule| -> Parsed<Vec<Expr>> {
            children(pair, rule).map(|line| self.expression_in(&line)).collect()
        };
        let (mut calls, mut alongside) = (Vec::new(), Vec::new());
        for line in children(pair, Rule::call) {
            let parts = children(&line, Rule::name).zip(children(&line, Rule::arguments));
            for (at, (name, arguments)) in parts.enumerate() {
                alongside.extend((at > 0).then_some(calls.len()));
                calls.push((self.name(&name), self.expressions_in(&arguments)?));
            }
        }
        Ok(Example {
            names: optional(pair, Rule::parameters).map_or(Ok(vec![]), |it| self.bindings(&it))?,
            given: conditions(Rule::given)?,
            calls,
            alongside,
            outcome: match (optional(pair, Rule::refused), optional(pair, Rule::blank)) {
                (Some(_), _) => Outcome::Refused,
                (_, Some(_)) => Outcome::Blank,
                _ => Outcome::Expect(conditions(Rule::expect)?),
            },
            span: self.span(pair),
        })
    }
}

fn unquoted(string: &str) -> String {
    let mut inside = string.chars();
    inside.next();
    inside.next_back();
    inside.as_str().replace("\\\"", "\"")
}
