//! Where each name is declared and used, for an editor.

use crate::text::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Library,
    Type,
    TypeParameter,
    Constant,
    Function,
    Variable,
    /// Of a datatype.
    Field,
    Operation,
    /// Of an operation or a function.
    Parameter,
    /// A bound variable, a `let`, or a name in an example.
    Local,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub kind: DeclarationKind,
    /// The name where it is declared, in the spec or in a library.
    pub span: Span,
    pub signature: String,
    pub doc: String,
}

#[derive(Clone, Debug, Default)]
pub struct Index {
    /// In source order.
    pub declarations: Vec<Declaration>,
    /// Each use of a name, in source order, with the place of its declaration in `declarations`.
    pub references: Vec<(Span, usize)>,
}

impl Index {
    /// `uses` pairs each use with the span of its declaration. Either list may repeat itself.
    pub(super) fn new(mut declarations: Vec<Declaration>, mut uses: Vec<(Span, Span)>) -> Index {
        declarations.sort_by_key(|declaration| declaration.span);
        declarations.dedup_by_key(|declaration| declaration.span);
        uses.sort_unstable();
        uses.dedup();
        let place = |span| declarations.binary_search_by_key(&span, |found| found.span).ok();
        let references =
            uses.into_iter().filter_map(|(span, target)| Some((span, place(target)?))).collect();
        Index { declarations, references }
    }
}
