//! The declaration of a Rust or Go struct, which holds nothing but its fields.

use super::{Body, Member, Node, Span, Statement, trivia};

/// One declaration of fields, as its grammar has it.
pub struct Fields<'a> {
    /// With its attributes and its separator.
    pub code: Span,
    pub names: Vec<Node<'a>>,
    pub missing_separator: &'static str,
    pub is_conditional: bool,
}

impl Body {
    /// `list` runs from brace to brace. None if anything else than comments lies between the fields.
    pub fn of_fields(start: usize, list: Node, all: Vec<Fields>, text: &[u8]) -> Option<Self> {
        let braces = list.span();
        let mut body = Self::new(list.tree.file, start..braces.start + 1, braces.end - 1);
        let mut done = body.head.end;
        for Fields { code, names, missing_separator, is_conditional } in all {
            if !trivia::is_trivia(text, done..code.start) {
                return None;
            }
            done = code.end;
            let first = body.members.len();
            body.members.extend(names.iter().map(|name| Member {
                name: name.text().trim_start_matches("r#").to_owned(),
                declarator: name.span(),
                is_conditional,
            }));
            let statement = Statement::new(code, first..body.members.len());
            body.statements.push(Statement {
                missing_separator,
                is_pinned: is_conditional,
                ..statement
            });
        }
        if list.has_error() || !trivia::is_trivia(text, done..body.close) {
            return None;
        }
        body.attach_comments(text);
        Some(body)
    }
}
