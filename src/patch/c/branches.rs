//! Conditional compilation. Every branch is read, since a patch must suit every configuration.

use std::ops::Range;

use super::lexer::{Directive, Lexed, Token};
use crate::patch::text::Span;

/// From an `#if` to its `#endif`.
pub struct Conditional {
    pub span: Span,
    /// The positions among the file's directives of the `#if`, each `#else`, and the `#endif`.
    directives: Vec<usize>,
}

/// Each conditional of a file but its include guard, outer ones after those that they hold.
pub fn conditionals(lexed: &Lexed) -> Vec<Conditional> {
    let (mut found, mut open) = (Vec::new(), Vec::<Vec<usize>>::new());
    for (index, directive) in lexed.directives.iter().enumerate() {
        if directive.opens() {
            open.push(vec![index]);
        } else if let Some(directives) = open.last_mut()
            && directive.is_alternative()
        {
            directives.push(index);
        } else if directive.closes()
            && let Some(mut directives) = open.pop()
        {
            let first = &lexed.directives[directives[0]];
            let is_guard = first.position == 0
                && directive.position == lexed.tokens.len()
                && first.name == "ifndef"
                && lexed.directives[directives[0] + 1].subject() == first.subject();
            directives.push(index);
            if !is_guard {
                found.push(Conditional { span: first.span.start..directive.span.end, directives });
            }
        }
    }
    found
}

/// The stretches of the file to leave unread, and how many readings it takes to read them all.
///
/// Branches are read one after the other, unless they leave a bracket open: then `variant` picks one.
pub fn unread(lexed: &Lexed, is_cpp: bool, variant: usize) -> (Vec<Span>, usize) {
    let (mut unread, mut variants) = (Vec::<Span>::new(), 1);
    for conditional in conditionals(lexed) {
        let mut live: Vec<(Span, Range<usize>)> = Vec::new();
        for pair in conditional.directives.windows(2) {
            let (from, to) = (&lexed.directives[pair[0]], &lexed.directives[pair[1]]);
            let span = from.span.end..to.span.start;
            if is_never_taken(from, is_cpp) {
                unread.push(span);
            } else {
                live.push((span, from.position..to.position));
            }
        }
        let is_read =
            |token: &&Token| !unread.iter().any(|span| span.contains(&token.origin.span.start));
        let is_whole = |tokens: &Range<usize>| {
            let tokens = &lexed.tokens[tokens.clone()];
            let brackets = tokens.iter().filter(|token| token.nesting() != 0);
            brackets.filter(is_read).map(Token::nesting).sum::<isize>() == 0
        };
        if live.len() > 1 && !live.iter().all(|(_, tokens)| is_whole(tokens)) {
            variants = variants.max(live.len());
            live.remove(variant.min(live.len() - 1));
            unread.extend(live.into_iter().map(|(span, _)| span));
        }
    }
    (unread, variants)
}

fn is_never_taken(directive: &Directive, is_cpp: bool) -> bool {
    let condition: String = directive.arguments.iter().map(|token| &*token.text).collect();
    let needs_cpp =
        ["__cplusplus", "defined__cplusplus", "defined(__cplusplus)"].contains(&&*condition);
    match &*directive.name {
        "if" | "ifdef" => condition == "0" || (needs_cpp && !is_cpp),
        _ => false,
    }
}
