//! A name must be declared before a member's type uses it, and a member before a type uses that.

use foldhash::HashSet;

use crate::patch::c::facts::{Outline, Record, Role};
use crate::patch::c::punctuation::{directive_words, tokens};
use crate::patch::study::{Cause, Rule, Study};
use crate::patch::text::{Span, Statement, trivia};

/// The words through which a type can depend on a member.
const QUERIES: [&str; 5] = ["decltype", "sizeof", "typeof", "__typeof__", "alignof"];

pub fn order_by_names(study: &mut Study, text: &[u8], record: &Record, outline: &Outline) {
    let words_in = |span: Span| -> HashSet<String> {
        let code = tokens(text, span).flat_map(|token| std::str::from_utf8(&text[token.span]));
        code.flat_map(trivia::words).map(str::to_owned).collect()
    };
    // What is no member: its extent, the names that it declares, and the words of its head.
    let mut others: Vec<(Span, Vec<String>, HashSet<String>)> = Vec::new();
    for part in &outline.parts {
        if let Role::Other { provides, head_end } = &part.role {
            let span = part.extent.span();
            others.push((span.clone(), provides.clone(), words_in(span.start..*head_end as usize)));
        }
    }
    for directive in
        tokens(text, study.body.head.end..study.body.close).filter(|token| token.first == b'#')
    {
        let [name, subject] = directive_words(text, &directive);
        others.extend(
            (name == "define").then(|| (directive.span, vec![subject], HashSet::default())),
        );
    }
    for index in 0..study.body.statements.len() {
        let Statement { code, members, .. } = study.body.statements[index].clone();
        let (words, place) = (words_in(code.clone()), study.body.place(code.start));
        let is_used = |names: &[String]| names.iter().any(|name| words.contains(name));
        for (span, ..) in
            others.iter().filter(|(span, names, _)| span.end <= code.start && is_used(names))
        {
            follow_declaration(study, index, span);
        }
        // In C++, a member's name may also be that of a type, or be used in one.
        let is_named = |other: &usize| {
            !members.contains(other) && words.contains(&study.body.members[*other].name)
        };
        let named: Vec<usize> =
            (0..study.body.members.len()).filter(|_| record.is_cpp).filter(is_named).collect();
        let is_query = QUERIES.iter().any(|query| words.contains(*query));
        for other in named.into_iter().filter(|&other| other > members.start || is_query) {
            study.restrict(Rule::InOrder(other, members.start), Cause::NeedsDeclaration.at(place));
        }
        let inside = others.iter().filter(|(span, ..)| code.contains(&span.start));
        let provided: Vec<&String> = inside.flat_map(|(_, names, _)| names).collect();
        let needs_it = |head: &HashSet<String>| {
            let own = &study.body.members[members.clone()];
            let names_member = own.iter().any(|member| head.contains(&member.name));
            provided.iter().any(|&name| head.contains(name))
                || (names_member && QUERIES.iter().any(|query| head.contains(*query)))
        };
        if let Some((span, ..)) =
            others.iter().find(|(span, _, head)| span.start >= code.end && needs_it(head))
        {
            let obstacle = Cause::NeedsDeclaration.at(study.body.place(span.start));
            study.restrict(Rule::Stay(members), obstacle);
            study.body.statements[index].is_pinned = true;
        }
    }
}

/// The statement at `index` stays after what `span` declares.
fn follow_declaration(study: &mut Study, index: usize, span: &Span) {
    let obstacle = Cause::NeedsDeclaration.at(study.body.place(span.start));
    let statements = &mut study.body.statements;
    let user = statements[index].members.start;
    let earlier = statements.partition_point(|statement| statement.code.start < span.end);
    if let Some(provider) = statements[..earlier].last().filter(|last| last.code.end >= span.end) {
        let provider = provider.members.end - 1;
        return study.restrict(Rule::InOrder(provider, user), obstacle);
    }
    statements[index].earliest = statements[index].earliest.max(span.end);
    for other in 0..statements[earlier].members.start {
        study.restrict(Rule::InOrder(other, user), obstacle.clone());
    }
}
