//! Connectives, equality and `if`.

use itertools::Itertools;

use super::{Head, Sort, Store, Term};

impl Store {
    pub fn not(&mut self, term: Term) -> Term {
        if let Some(&known) = self.negations.get(&term) {
            return known;
        }
        let args = self.args(term);
        let negation = match self.head(term) {
            Head::Bool(value) => Term::bool(!value),
            Head::Not => args[0],
            head @ (Head::And | Head::Or) => {
                let parts: Vec<Term> = args.iter().map(|&arg| self.not(arg)).collect();
                if head == Head::And { self.or(parts) } else { self.and(parts) }
            }
            Head::Ite => {
                let (then, otherwise) = (self.not(args[1]), self.not(args[2]));
                self.ite(args[0], then, otherwise)
            }
            Head::Forall(sort) => self.dual(Head::Exists(sort), args[0]),
            Head::Exists(sort) => self.dual(Head::Forall(sort), args[0]),
            Head::OverTypes { count, existential } => {
                self.dual(Head::OverTypes { count, existential: !existential }, args[0])
            }
            _ => self.node(Head::Not, Sort::BOOL, &[term]),
        };
        self.negations.insert(term, negation);
        negation
    }

    fn dual(&mut self, head: Head, body: Term) -> Term {
        let body = self.not(body);
        self.node(head, Sort::BOOL, &[body])
    }

    pub fn and(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        self.junction(Head::And, parts)
    }

    pub fn or(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        self.junction(Head::Or, parts)
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let excuse = self.not(premise);
        self.or([excuse, conclusion])
    }

    fn junction(&mut self, head: Head, parts: impl IntoIterator<Item = Term>) -> Term {
        let (neutral, decisive) = (Term::bool(head == Head::And), Term::bool(head != Head::And));
        let mut flat = Vec::new();
        for part in parts {
            if part == decisive {
                return decisive;
            } else if self.head(part) == head {
                flat.extend(self.args(part).iter());
            } else if part != neutral {
                flat.push(part);
            }
        }
        flat.sort_unstable_by_key(|&part| self.rank(part));
        flat.dedup();
        let present = |term: Term| {
            flat.binary_search_by_key(&self.rank(term), |&part| self.rank(part)).is_ok()
        };
        if flat.iter().any(|&part| self.head(part) == Head::Not && present(self.arg(part, 0))) {
            return decisive;
        }
        match flat[..] {
            [] => neutral,
            [only] => only,
            _ => self.node(head, Sort::BOOL, &flat),
        }
    }

    /// The operands of a conjunction; none for `true`.
    pub fn conjuncts(&self, term: Term) -> Vec<Term> {
        match self.head(term) {
            Head::And => self.args(term).to_vec(),
            Head::Bool(true) => Vec::new(),
            _ => vec![term],
        }
    }

    pub fn ite(&mut self, condition: Term, mut then: Term, mut otherwise: Term) -> Term {
        match self.head(condition) {
            Head::Bool(value) => return if value { then } else { otherwise },
            Head::Not | Head::Or | Head::Exists(_) => {
                let positive = self.not(condition);
                if !matches!(self.head(positive), Head::Not | Head::Or | Head::Exists(_)) {
                    return self.ite(positive, otherwise, then);
                }
            }
            _ => {}
        }
        let sort = self.sort(then);
        if self.is_map(sort) {
            return self.ite_maps(condition, then, otherwise);
        }
        if let Some([same, inner, _]) = self.as_ite(then)
            && same == condition
        {
            then = inner;
        }
        if let Some([same, _, inner]) = self.as_ite(otherwise)
            && same == condition
        {
            otherwise = inner;
        }
        match (then, otherwise) {
            _ if then == otherwise => then,
            (Term::TRUE, _) => self.or([condition, otherwise]),
            (_, Term::FALSE) => self.and([condition, then]),
            (_, Term::TRUE) => self.implies(condition, then),
            (Term::FALSE, _) => {
                let unless = self.not(condition);
                self.and([unless, otherwise])
            }
            _ => self.node(Head::Ite, sort, &[condition, then, otherwise]),
        }
    }

    fn as_ite(&self, term: Term) -> Option<[Term; 3]> {
        (self.head(term) == Head::Ite).then(|| [0, 1, 2].map(|at| self.arg(term, at)))
    }

    /// Equality: pointwise on maps, and false between two sorts.
    pub fn eq(&mut self, left: Term, right: Term) -> Term {
        let sort = self.sort(left);
        let unique =
            |term| matches!(self.head(term), Head::Apply(symbol) if self.is_unique(symbol));
        if left == right {
            return Term::TRUE;
        } else if sort != self.sort(right)
            || (self.is_literal(left) && self.is_literal(right))
            || (unique(left) && unique(right))
        {
            return Term::FALSE;
        } else if self.is_map(sort) {
            return self.eq_maps(left, right);
        }
        for (one, other) in [(left, right), (right, left)] {
            match (self.head(one), self.as_ite(one)) {
                (Head::Bool(true), _) => return other,
                (Head::Bool(false), _) => return self.not(other),
                (_, Some([condition, then, otherwise])) if then == other || otherwise == other => {
                    let (then, otherwise) = (self.eq(then, other), self.eq(otherwise, other));
                    return self.ite(condition, then, otherwise);
                }
                _ => {}
            }
        }
        let pair = if self.rank(left) < self.rank(right) { [left, right] } else { [right, left] };
        self.node(Head::Eq, Sort::BOOL, &pair)
    }

    /// Whether two lists are equal place by place.
    pub fn eq_all(&mut self, left: &[Term], right: &[Term]) -> Term {
        let parts: Vec<Term> = left.iter().zip(right).map(|(&a, &b)| self.eq(a, b)).collect();
        self.and(parts)
    }

    pub fn distinct(&mut self, terms: &[Term]) -> Term {
        if terms.len() < 2 || terms.iter().all(|&term| self.is_literal(term)) {
            return Term::bool(terms.iter().all_unique());
        }
        self.node(Head::Distinct, Sort::BOOL, terms)
    }

    /// Marks `expansion` as that of a quantifier over `count` types, where that number matters.
    pub fn over_types(&mut self, count: u32, existential: bool, expansion: Term) -> Term {
        if count == 0 || !self.universe().separates_types() {
            return expansion;
        }
        self.node(Head::OverTypes { count, existential }, Sort::BOOL, &[expansion])
    }
}
