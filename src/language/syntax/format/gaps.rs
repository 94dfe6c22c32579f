//! The space between two tokens, with the comments and blank lines that the user put there.

use std::ops::Range;

use pretty::DocAllocator;

use super::{Doc, INDENT, Printer};

/// What separates two tokens when no comment does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Nothing,
    Space,
    /// A new line if the group does not fit on one.
    NothingOrLine,
    SpaceOrLine,
    /// A new line only if the next piece does not fit on this one.
    Fill,
    Line,
    BlankLine,
}

struct Comment<'a> {
    text: &'a str,
    /// The white space before it.
    before: &'a str,
}

impl Comment<'_> {
    fn ends_line(&self) -> bool {
        self.text.starts_with("//")
    }

    fn is_indented(&self) -> bool {
        self.before.ends_with([' ', '\t'])
    }
}

fn has_line(space: &str) -> bool {
    space.contains('\n')
}

fn has_blank_line(space: &str) -> bool {
    space.matches('\n').nth(1).is_some()
}

impl<'a> Printer<'a> {
    /// The space before the token `at`.
    pub fn gap(&self, at: usize, gap: Gap) -> Doc<'a> {
        let (comments, after) = self.comments(at);
        self.fill_gap(&comments, after, gap, self.tokens.word_before(at))
    }

    /// The comments after the last token. The file's own last blank lines count for nothing.
    pub fn last_gap(&self) -> Doc<'a> {
        let (comments, _) = self.comments(self.tokens.len());
        let hangs = comments.last().is_some_and(Comment::is_indented);
        self.fill_gap(&comments, if hangs { "\n\n" } else { "\n" }, Gap::BlankLine, "")
    }

    /// The spaces before and after an operator. An operator that ended a line now starts the next,
    /// so it moves past the comments that followed it.
    pub fn gaps_around(&self, operator: usize) -> (Doc<'a>, Doc<'a>) {
        let (following, after) = self.comments(operator + 1);
        if !following.iter().any(|comment| comment.ends_line() || has_line(comment.before)) {
            return (self.gap(operator, Gap::SpaceOrLine), self.gap(operator + 1, Gap::Space));
        }
        let (mut comments, _) = self.comments(operator);
        comments.extend(following);
        (self.fill_gap(&comments, after, Gap::SpaceOrLine, ""), self.arena.space())
    }

    /// The comments before a token, and the white space after the last of them.
    fn comments(&self, at: usize) -> (Vec<Comment<'a>>, &'a str) {
        let text = self.tokens.text;
        let Range { mut start, end } = self.tokens.space_before(at);
        let mut comments = Vec::new();
        for comment in self.tokens.comments_before(at) {
            let before = if start == 0 { "\n" } else { &text[start..comment.start] };
            comments.push(Comment { text: text[comment.clone()].trim_ascii_end(), before });
            start = comment.end;
        }
        (comments, &text[start..end])
    }

    fn fill_gap(&self, comments: &[Comment<'a>], after: &str, gap: Gap, previous: &str) -> Doc<'a> {
        let blank_at = comments.iter().map(|it| it.before).chain([after]).position(has_blank_line);
        let mut owes_blank = gap == Gap::BlankLine && blank_at.is_none();
        let mut new_line = |space: &str| {
            let blank = std::mem::take(&mut owes_blank) || has_blank_line(space);
            self.arena.hardline().append(blank.then(|| self.arena.hardline())) + self.anchor()
        };
        let mut doc = self.arena.nil();
        let (mut line_is_over, mut left_first_line) = (false, false);
        for (index, comment) in comments.iter().enumerate() {
            if line_is_over || has_line(comment.before) {
                // An indented comment just under an operation stays with it.
                let hangs = gap == Gap::BlankLine
                    && comment.is_indented()
                    && blank_at.is_some_and(|blank_at| index < blank_at);
                doc += new_line(comment.before).nest(if hangs { INDENT } else { 0 });
                left_first_line = true;
            } else if index > 0 || comment.ends_line() || !matches!(previous, "(" | "[") {
                doc += self.unmeasured(" ");
            }
            doc += match comment.ends_line() || has_line(comment.text) {
                true => self.unmeasured(comment.text),
                false => self.arena.text(comment.text),
            };
            line_is_over = comment.ends_line();
        }
        let keeps_blank = gap == Gap::SpaceOrLine && has_blank_line(after);
        doc + match gap {
            _ if line_is_over || keeps_blank || left_first_line && has_line(after) => {
                new_line(after)
            }
            _ if left_first_line => self.arena.space(),
            Gap::Line | Gap::BlankLine => new_line(after),
            Gap::Nothing => self.arena.nil(),
            Gap::Space => self.arena.space(),
            Gap::NothingOrLine if comments.is_empty() => self.arena.line_(),
            Gap::NothingOrLine if !matches!(previous, "(" | "[") => self.arena.line_(),
            Gap::NothingOrLine | Gap::SpaceOrLine => self.arena.line(),
            Gap::Fill => self.arena.softline() + self.anchor(),
        }
    }

    /// `pretty` indents a new line as it does the text that follows. This is such text, but empty.
    fn anchor(&self) -> Doc<'a> {
        self.unmeasured("")
    }

    /// Text that takes no room, so that a long remark does not break up the code before it.
    fn unmeasured(&self, text: &'a str) -> Doc<'a> {
        let text = self.arena.alloc(pretty::Doc::BorrowedText(text));
        pretty::DocBuilder(self.arena, pretty::Doc::RenderLen(0, text).into())
    }
}
