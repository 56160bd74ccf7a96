//! Cuts the text between a record's braces into statements, along the parts that its outline has.

use crate::patch::c::facts::{Outline, Part, Role};
use crate::patch::c::punctuation::{Token, closing, directive_words, tokens};
use crate::patch::study::{Cause, Obstacle, Wanted};
use crate::patch::text::{Access, Body, FileId, Member, Place, Span, Statement, trivia};

/// Stands for the members that a block under `#if` may have in other configurations.
const UNKNOWN_MEMBERS: &str = "#if";

/// A declaration, a macro's use, a directive or a whole block under `#if`, with the parts in it.
struct Piece<'a> {
    span: Span,
    parts: Vec<&'a Part>,
    is_block: bool,
}

pub fn read(
    file: FileId,
    text: &[u8],
    outline: &Outline,
    wanted: &Wanted,
) -> Result<Body, Obstacle> {
    let at = |cause: Cause, offset: usize| cause.at(Place { file, offset });
    let whole = outline.extent.span();
    let first_part = outline.parts.first().map_or(whole.end, |part| part.extent.span().start);
    let head: Vec<Token> =
        tokens(text, whole.start..first_part.clamp(whole.start, whole.end)).collect();
    let open = head.iter().find(|token| token.first == b'{' && token.depth == 1);
    let open = open
        .filter(|_| text[whole.clone()].ends_with(b"}"))
        .ok_or(at(Cause::MacroMadeType, whole.start))?;
    let keyword = head.iter().rfind(|token| {
        token.span.end <= open.span.start
            && [&b"struct"[..], b"class"].contains(&&text[token.span.clone()])
    });
    let start = typedef_start(text, whole.start);
    let mut body = Body::new(file, start..open.span.end, whole.end - 1);
    body.keyword_end = keyword.map(|keyword| keyword.span.end);
    let inside = body.head.end..body.close;
    if outline.parts.iter().any(|part| {
        part.extent.start.file != outline.extent.start.file
            || !inside.contains(&part.extent.span().start)
    }) {
        return Err(at(Cause::Unparsed, whole.start));
    }
    let is_class = keyword.is_some_and(|keyword| keyword.first == b'c');
    let mut access = if is_class { Access::Private } else { Access::Public };
    let mut conditional_label = None;
    let pieces = pieces(text, inside, &outline.parts);
    for piece in pieces.map_err(|offset| at(Cause::Unparsed, offset))? {
        let members = members_in(text, &piece, outline, wanted);
        let label = label_in(text, &piece);
        match (label, piece.is_block) {
            (Some(_), true) => conditional_label = Some(piece.span.start),
            (Some(_), false) => conditional_label = None,
            (None, _) => {}
        }
        // After a label under `#if`, a member's access depends on the configuration.
        let unclear = conditional_label.or(piece.has_label().then_some(piece.span.start));
        if let Some(offset) = unclear.filter(|_| !members.is_empty()) {
            return Err(at(Cause::Unparsed, offset));
        }
        access = label.unwrap_or(access);
        match (members.is_empty(), label.is_some() && !piece.is_block && piece.parts.len() == 1) {
            (true, true) => body.labels.push(piece.span),
            (true, false) => body.others.push(piece.span),
            (false, _) => {
                let numbers = body.members.len()..body.members.len() + members.len();
                body.statements.push(statement(text, &piece, &members, numbers, access));
                body.members.extend(members);
            }
        }
    }
    body.attach_comments(text);
    Ok(body)
}

/// A comment about the type stands above the `typedef` that holds it.
fn typedef_start(text: &[u8], start: usize) -> usize {
    text[..start].trim_ascii_end().strip_suffix(b"typedef").map_or(start, <[u8]>::len)
}

impl Piece<'_> {
    fn has_label(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.role, Role::Label))
    }

    fn fields(&self) -> impl Iterator<Item = (&str, usize, &Part)> {
        self.parts
            .iter()
            .filter_map(|&part| part.field().map(|(name, at)| (name, at as usize, part)))
    }
}

/// The error is the offset of something that could change what the members around it mean.
fn pieces<'a>(text: &[u8], inside: Span, parts: &'a [Part]) -> Result<Vec<Piece<'a>>, usize> {
    let mut parts: Vec<&Part> = parts.iter().collect();
    parts.sort_by_key(|part| part.extent.start);
    let (mut pieces, mut at, mut parts) = (Vec::new(), inside.start, &parts[..]);
    while let Some(first) = tokens(text, at..inside.end).next() {
        let (start, name) = (first.span.start, directive_words(text, &first));
        let is_block = first.first == b'#' && name[0].starts_with("if");
        let end = match first.first {
            _ if is_block => block_end(text, start..inside.end),
            b'#' => {
                ["define", "error", "warning"].contains(&name[0].as_str()).then_some(first.span.end)
            }
            _ => declaration_end(text, start..inside.end, parts),
        };
        let end = end.ok_or(start)?;
        let (own, rest) =
            parts.split_at(parts.partition_point(|part| part.extent.span().start < end));
        if own.iter().any(|part| part.extent.span().end > end) {
            return Err(start);
        }
        pieces.push(Piece { span: start..end, parts: own.to_vec(), is_block });
        (at, parts) = (end, rest);
    }
    Ok(pieces)
}

fn block_end(text: &[u8], span: Span) -> Option<usize> {
    let mut depth = 0;
    for directive in tokens(text, span).filter(|token| token.first == b'#') {
        match directive_words(text, &directive)[0].as_str() {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "endif" if depth == 1 => return Some(directive.span.end),
            "endif" => depth -= 1,
            "include" | "undef" => return None,
            _ => {}
        }
    }
    None
}

/// A declaration ends at its `;`. A method's body, a label or a macro may end it without one.
fn declaration_end(text: &[u8], span: Span, parts: &[&Part]) -> Option<usize> {
    let (mut end, mut covered, mut parts) = (span.start, None::<usize>, parts.iter().peekable());
    let mut is_field = false;
    for token in tokens(text, span) {
        let is_past = covered.is_none_or(|covered| token.span.start >= covered);
        let starts_part =
            parts.peek().is_some_and(|part| part.extent.span().start < token.span.end);
        let was_outside = token.depth == isize::from(b"([{".contains(&token.first));
        // What follows a member's declarator on its line, such as an attribute, still belongs to it.
        let is_new = starts_part
            || token.first == b'#'
            || (!is_field && token.first != b';' && text[..end].ends_with(b"}"));
        let is_new = is_new || (!is_field && text[..end].ends_with(b":"));
        if was_outside && is_past && is_new && (covered.is_some() || token.first == b'#') && end > 0
        {
            return Some(end);
        }
        while let Some(part) = parts.next_if(|part| part.extent.span().start < token.span.end) {
            covered = covered.max(Some(part.extent.span().end));
            is_field |= matches!(part.role, Role::Field { .. });
        }
        end = token.span.end;
        if token.is(b';') && covered.is_none_or(|covered| end >= covered) {
            return Some(end);
        }
    }
    Some(end)
}

fn label_in(text: &[u8], piece: &Piece) -> Option<Access> {
    let words: Vec<Token> =
        tokens(text, piece.span.clone()).filter(|token| token.depth == 0).collect();
    let is_label = |access: &Access| {
        let spelled = |pair: &[Token]| [&text[pair[0].span.clone()], &[pair[1].first][..]].concat();
        words.windows(2).any(|pair| spelled(pair) == access.label().as_bytes())
    };
    [Access::Public, Access::Protected, Access::Private].into_iter().find(is_label)
}

fn members_in(text: &[u8], piece: &Piece, outline: &Outline, wanted: &Wanted) -> Vec<Member> {
    let member = |name: &str, declarator| Member {
        name: name.to_owned(),
        declarator,
        is_conditional: piece.is_block,
    };
    let mut members: Vec<Member> =
        piece.fields().map(|(name, at, _)| member(name, at..at)).collect();
    if !piece.is_block {
        for (member, span) in members.iter_mut().zip(declarators(text, piece).unwrap_or_default()) {
            member.declarator = span;
        }
        return members;
    }
    let is_seen =
        |name: &str| outline.parts.iter().filter_map(Part::field).any(|(own, _)| own == name);
    let code: Vec<Token> =
        tokens(text, piece.span.clone()).filter(|token| token.first != b'#').collect();
    for built in wanted.members.iter().filter(|built| !is_seen(&built.name)) {
        let word = code.iter().find(|token| text[token.span.clone()] == *built.name.as_bytes());
        members.extend(word.map(|word| member(&built.name, word.span.clone())));
    }
    members.sort_by_key(|member| member.declarator.start);
    // What is compiled and declares no member is a method or a type.
    let is_compiled = |token: &Token| {
        piece.parts.iter().any(|part| {
            (part.extent.span().start..=part.extent.span().end).contains(&token.span.start)
        })
    };
    let ends_member = |pair: &[Token]| {
        pair[1].is(b';') && !is_compiled(&pair[1]) && !is_method_end(text, &pair[0])
    };
    let is_lone_macro = code.first().is_some_and(|first| !is_compiled(first))
        && code.iter().all(|token| token.first != b';');
    if members.is_empty() && (is_lone_macro || code.windows(2).any(ends_member)) {
        members.push(member(UNKNOWN_MEMBERS, piece.span.clone()));
    }
    members
}

fn is_method_end(text: &[u8], last: &Token) -> bool {
    [&b"const"[..], b"override", b"default", b"delete", b"noexcept"]
        .contains(&&text[last.span.clone()])
}

/// Each member's own part of its statement. It is `None` unless commas alone lie between them.
fn declarators(text: &[u8], piece: &Piece) -> Option<Vec<Span>> {
    let code: Vec<Token> = tokens(text, piece.span.clone()).collect();
    let (names, mut spans): (Vec<usize>, Vec<Span>) =
        (piece.fields().map(|(_, at, _)| at).collect(), Vec::new());
    let name = code.iter().position(|token| Some(&token.span.start) == names.first())?;
    // Stars, and the parenthesis of a pointer to a function, are part of the first declarator.
    let is_prefix = |token: &&Token| {
        b"*&(".contains(&token.first)
            || [&b"const"[..], b"volatile", b"restrict"].contains(&&text[token.span.clone()])
    };
    let prefix = &code[name - code[..name].iter().rev().take_while(is_prefix).count()..=name];
    let first =
        prefix.iter().find(|token| b"*&(".contains(&token.first)).unwrap_or(&code[name]).span.start;
    let (_, before_end) = code.split_last().filter(|(last, _)| last.is(b';'))?;
    let own = &before_end[before_end.partition_point(|token| token.span.start < first)..];
    for part in own.split(|token| token.is(b',') && names.len() > 1) {
        spans.push(part.first()?.span.start..part.last()?.span.end);
    }
    let is_plain =
        spans.windows(2).all(|pair| text[pair[0].end..pair[1].start].trim_ascii() == b",");
    let has_each_name = spans.iter().zip(&names).all(|(span, name)| span.contains(name));
    (is_plain && spans.len() == names.len() && has_each_name).then_some(spans)
}

fn statement(
    text: &[u8],
    piece: &Piece,
    members: &[Member],
    numbers: std::ops::Range<usize>,
    access: Access,
) -> Statement {
    let is_written = |(name, at, _): (&str, usize, &Part)| text[at..].starts_with(name.as_bytes());
    let first_part = piece.parts.first().map_or(piece.span.start, |part| part.extent.span().start);
    // A macro on a line of its own, before a member, may be anything.
    let lead = &text[piece.span.start..first_part];
    let is_attribute =
        [&b"__"[..], b"[[", b"alignas", b"_Alignas"].iter().any(|start| lead.starts_with(start));
    let has_strange_lead = lead.contains(&b'\n') && !is_attribute;
    let is_macro_call =
        tokens(text, piece.span.clone()).nth(1).is_some_and(|second| second.first == b'(')
            && closing(text, piece.span.start)
                .is_some_and(|end| trivia::is_trivia(text, end..piece.span.end - 1));
    let is_pinned = piece.is_block
        || has_strange_lead
        || is_macro_call
        || !text[piece.span.clone()].ends_with(b";")
        || !piece.fields().all(is_written);
    let own_access = piece.parts.iter().find_map(|part| {
        if let Role::Field { access, .. } = part.role { Some(access) } else { None }
    });
    Statement {
        access: own_access.unwrap_or(access),
        is_pinned,
        can_split: !is_pinned
            && piece.parts.len() == members.len()
            && members.iter().all(|member| !member.declarator.is_empty()),
        ..Statement::new(piece.span.clone(), numbers)
    }
}
