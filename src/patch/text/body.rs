//! A type's declaration as text: its statements, the members in each, and their comments.

use std::ops::Range;

use super::{FileId, Place, Span, trivia};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub enum Access {
    Public,
    Protected,
    Private,
}

impl Access {
    pub fn label(self) -> &'static str {
        match self {
            Self::Public => "public:",
            Self::Protected => "protected:",
            Self::Private => "private:",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    /// Its own part of its statement, such as `*b = 0` in `int a, *b = 0;`.
    pub declarator: Span,
    /// Some configurations of the program do not have it.
    pub is_conditional: bool,
}

/// One declaration of members. A whole `#if` block, or a macro's use, is one too.
#[derive(Clone, Debug)]
pub struct Statement {
    pub code: Span,
    /// The code with its comments.
    pub whole: Span,
    pub members: Range<usize>,
    pub access: Access,
    /// Its text may not move, though other members may pass it.
    pub is_pinned: bool,
    pub can_split: bool,
    /// It needs something that is declared before this offset.
    pub earliest: usize,
    /// What it lacks to be followed by another, as a Rust struct's last field may.
    pub missing_separator: &'static str,
}

impl Statement {
    pub fn new(code: Span, members: Range<usize>) -> Self {
        Self {
            whole: code.clone(),
            code,
            members,
            access: Access::Public,
            is_pinned: false,
            can_split: true,
            earliest: 0,
            missing_separator: "",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Body {
    pub file: FileId,
    /// From the start of the declaration, with its attributes, to the opening brace.
    pub head: Span,
    /// Just after `struct` or `class`, where a C++ class takes its attributes.
    pub keyword_end: Option<usize>,
    /// Where the closing brace is.
    pub close: usize,
    pub members: Vec<Member>,
    pub statements: Vec<Statement>,
    /// Methods, nested types, directives and the like.
    pub others: Vec<Span>,
    /// `public:` and its kin.
    pub labels: Vec<Span>,
}

impl Body {
    pub fn new(file: FileId, head: Span, close: usize) -> Self {
        let (members, statements) = (Vec::new(), Vec::new());
        Self {
            file,
            head,
            keyword_end: None,
            close,
            members,
            statements,
            others: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub fn place(&self, offset: usize) -> Place {
        Place { file: self.file, offset }
    }

    pub fn statement_of(&self, member: usize) -> usize {
        self.statements.partition_point(|statement| statement.members.end <= member)
    }

    fn items(&self) -> impl Iterator<Item = &Span> {
        let statements = self.statements.iter().map(|statement| &statement.whole);
        statements.chain(&self.others).chain(&self.labels)
    }

    /// Where the last thing before `offset` ends.
    pub fn floor(&self, offset: usize) -> usize {
        self.items()
            .map(|item| item.end)
            .filter(|&end| end <= offset)
            .max()
            .unwrap_or(self.head.end)
    }

    /// Where the first thing from `offset` on starts.
    pub fn ceiling(&self, offset: usize) -> usize {
        let starts = self.items().map(|item| item.start);
        starts.filter(|&start| start >= offset).min().unwrap_or(self.close)
    }

    /// Gives each statement the comments that a reader would take to be about it.
    pub fn attach_comments(&mut self, text: &[u8]) {
        for index in 0..self.statements.len() {
            let code = self.statements[index].code.clone();
            let start = leading(text, self.floor(code.start)..code.start);
            let ceiling = self.ceiling(code.end);
            let end = trailing(text, &code, ceiling, ceiling == self.close);
            self.statements[index].whole = start..end;
        }
        for index in 0..self.statements.len() {
            if self.has_heading(index, text) {
                self.statements[index].whole.start = self.statements[index].code.start;
            }
        }
    }

    /// A heuristic: a plain comment that opens a paragraph of members, and does not name the first
    /// of them, is about them all.
    fn has_heading(&self, index: usize, text: &[u8]) -> bool {
        let Statement { whole, code, members, .. } = &self.statements[index];
        let comment = String::from_utf8_lossy(&text[whole.start..code.start]).to_lowercase();
        let is_own = |member: &Member| {
            member
                .name
                .split('_')
                .any(|word| !word.is_empty() && comment.contains(&word.to_lowercase()))
        };
        let follows_bare = |pair: &[Statement]| {
            pair[1].whole.start == pair[1].code.start
                && trivia::newlines(text, pair[0].whole.end..pair[1].code.start) == 1
        };
        let opens_paragraph = trivia::newlines(text, self.floor(whole.start)..whole.start) > 1;
        opens_paragraph
            && comment.ends_with(char::is_whitespace)
            && trivia::starts_line(text, code.start)
            && !["/**", "///", "/*!", "//!"].iter().any(|mark| comment.starts_with(mark))
            && !self.members[members.clone()].iter().any(is_own)
            && self.statements[index..].windows(2).take_while(|pair| follows_bare(pair)).count()
                >= 2
    }
}

/// Where the comments start that lead up to the end of `gap`.
fn leading(text: &[u8], gap: Span) -> usize {
    let mut start = gap.end;
    for comment in trivia::comments(text, gap.clone()).0.into_iter().rev() {
        let lines = trivia::newlines(text, comment.end..start);
        let trails_another = lines > 0 && trivia::newlines(text, gap.start..comment.start) == 0;
        if lines > 1 || trails_another || is_banner(&text[comment.clone()]) {
            break;
        }
        start = comment.start;
    }
    start
}

/// A ruled comment heads a whole section.
fn is_banner(comment: &[u8]) -> bool {
    [b"---", b"==="].iter().any(|rule| memchr::memmem::find(comment, *rule).is_some())
}

/// Where the comments end that follow `code`: on its line, continued under that, or below it alone.
fn trailing(text: &[u8], code: &Span, ceiling: usize, is_last: bool) -> usize {
    let comments = trivia::comments(text, code.end..ceiling).0;
    let column = |at: usize| at - trivia::line_start(text, at);
    let depth = trivia::indentation(text, code.start).len();
    let mut end = code.end;
    for (index, comment) in comments.iter().enumerate() {
        let belongs = match trivia::newlines(text, end..comment.start) {
            0 => true,
            1 => {
                let points_back = text.get(comment.start + 3) == Some(&b'<');
                let starts = comments[index + 1..].iter().map(|next| next.start).chain([ceiling]);
                let mut gaps = comments[index..].iter().zip(starts);
                let leads_nothing = is_last
                    || gaps.any(|(above, below)| trivia::newlines(text, above.end..below) > 1);
                points_back || column(comment.start) > depth || leads_nothing
            }
            _ => false,
        };
        if !belongs {
            break;
        }
        end = comment.end;
    }
    end
}
