//! What a declaration's own text asks for: `padscan: keep`, and comments about the order.

use super::study::{Cause, Rule, Study};
use super::text::{Span, trivia};

/// A heuristic: phrases by which authors say that a member has its place for a reason.
const ABOUT_A_MEMBER: [&str; 16] = [
    "must be first",
    "must be the first",
    "must come first",
    "must stay first",
    "must remain first",
    "keep first",
    "keep this first",
    "must be last",
    "must be the last",
    "must come last",
    "must stay last",
    "must remain last",
    "keep last",
    "keep this last",
    "must be at the",
    "do not move",
];

/// The same for the order as a whole.
const ABOUT_THE_TYPE: [&str; 8] = [
    "do not reorder",
    "don't reorder",
    "not be reordered",
    "do not change the order",
    "order matters",
    "order is important",
    "order is significant",
    "layout must match",
];

/// In lower case, on one line, and without the marks that continue a comment.
fn prose(text: &[u8], span: Span) -> String {
    let text = String::from_utf8_lossy(&text[span]).to_lowercase().replace(['*', '/'], " ");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn says_keep(prose: &str) -> bool {
    prose.contains("padscan: keep") || prose.contains("padscan:keep")
}

/// The comment stands above the type, on the line of its opening brace, or after its closing one.
/// `head` runs from the declaration's start to its first item.
pub fn is_type_kept(text: &[u8], head: Span, close: usize) -> bool {
    let brace = memchr::memchr(b'{', &text[head.clone()]).map_or(head.start, |at| head.start + at);
    let opening =
        trivia::comments_above(text, head.start).start..trivia::line_end(text, brace).min(head.end);
    [opening, close..trivia::line_end(text, close)]
        .into_iter()
        .any(|span| says_keep(&prose(text, span)))
}

pub fn obey_comments(study: &mut Study, text: &[u8]) {
    let body = study.body.clone();
    let start = trivia::comments_above(text, body.head.start).start;
    let first = body.ceiling(body.head.end);
    let at_head = body.place(body.head.start);
    if is_type_kept(text, body.head.start..first, body.close)
        || says_keep(&prose(text, body.head.end..first))
    {
        study.restrict(Rule::Frozen, Cause::Kept.at(at_head));
    }
    let everything = prose(text, start..first)
        + &body
            .statements
            .iter()
            .map(|statement| prose(text, statement.whole.clone()))
            .collect::<String>();
    if ABOUT_THE_TYPE.iter().any(|phrase| everything.contains(phrase)) {
        study.restrict(Rule::Stay(0..body.members.len()), Cause::CommentOnOrder.at(at_head));
    }
    for statement in &body.statements {
        let start = body
            .floor(statement.whole.start)
            .max(trivia::comments_above(text, statement.code.start).start);
        let (said, place) = (
            prose(text, start.min(statement.whole.start)..statement.whole.end),
            body.place(statement.code.start),
        );
        if says_keep(&said) {
            study.restrict(Rule::Stay(statement.members.clone()), Cause::Kept.at(place));
        } else if ABOUT_A_MEMBER.iter().any(|phrase| said.contains(phrase)) {
            study.restrict(Rule::Stay(statement.members.clone()), Cause::CommentOnOrder.at(place));
        }
    }
}
