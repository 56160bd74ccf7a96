//! Patterns that now match a box. A name stays, and its uses change. Any other pattern cannot look
//! through a box, so it moves into a `let` at the start of the code that it guards.

use super::bindings::{self, uses_of};
use super::code::{Code, function_of, span_of};
use super::site::{Form, Mends, Site, around};
use crate::patch::text::{Edit, Node, Piece, trivia};

/// What a pattern can belong to, if code follows that a box can be opened in.
const OWNERS: [&str; 3] = ["match_arm", "let_condition", "let_declaration"];
const INDENT: &str = "    ";

/// A part of a pattern whose type gets the box.
#[derive(Clone)]
pub struct Pattern<'a> {
    /// One node, or the words of a shorthand such as `ref name`.
    pub parts: Vec<Node<'a>>,
}

impl<'a> Pattern<'a> {
    /// `parts` may start with the name of a field and a colon.
    pub fn of_field(parts: &[Node<'a>]) -> Self {
        let after_colon = parts.iter().position(|part| part.is(":")).map_or(0, |colon| colon + 1);
        Self { parts: parts[after_colon..].to_vec() }
    }

    fn tokens(&self) -> impl Iterator<Item = Node<'a>> {
        self.parts.iter().flat_map(|part| part.tokens())
    }

    /// The name, if that is all that the pattern has besides `ref` and `mut`.
    pub fn binding(&self) -> Option<Node<'a>> {
        let mut words = self.tokens().filter(|token| !["ref", "mut"].contains(&token.text()));
        let is_name = |word: &Node| {
            word.kind().ends_with("identifier") && !word.text().starts_with(char::is_uppercase)
        };
        words.next().filter(is_name).filter(|_| words.next().is_none())
    }

    /// How its own words, or else those of the matched expression, say that it binds.
    pub fn mode(&self) -> Mode {
        let mut refs = self.tokens().filter(|token| token.is("ref")).peekable();
        let is_mutable = |word: Node| {
            word.next_part().is_some_and(|next| next.is_any(&["mut_pattern", "mutable_specifier"]))
        };
        if refs.peek().is_some() {
            return if refs.any(is_mutable) { Mode::RefMut } else { Mode::Ref };
        }
        let owner =
            self.parts[0].enclosing(&["match_expression", "let_condition", "let_declaration"]);
        match owner.map_or("", |owner| owner.field_text("value")) {
            matched if matched.starts_with("&mut ") => Mode::LikelyMutable,
            matched if matched.starts_with('&') => Mode::LikelyShared,
            _ => Mode::Unknown,
        }
    }

    pub fn is_ignored(&self) -> bool {
        self.parts[0].text() == "_"
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Ref,
    RefMut,
    LikelyShared,
    LikelyMutable,
    Unknown,
}

/// Whether the pattern may take the whole box where it took only some parts of the value before.
pub fn may_drop_sooner(pattern: &Pattern) -> bool {
    let is_in_closure = |own: &Node| {
        own.role() == "value"
            && own.parent().is_some_and(|outer| outer.is("field_expression"))
            && own
                .enclosing(&["closure_expression", "async_block"])
                .is_some_and(|closure| closure.span().start > pattern.parts[0].span().start)
    };
    pattern.mode() == Mode::Unknown
        && !pattern.is_ignored()
        && pattern.binding().is_none_or(|name| uses_of(name).iter().any(is_in_closure))
}

/// The patterns that an expression is matched against.
pub fn matched_against(value: Node<'_>) -> Vec<Node<'_>> {
    let Some(outer) = value.parent().filter(|_| value.role() == "value") else { return Vec::new() };
    let is_refutable = outer.is("let_condition") || outer.field("alternative").is_some();
    if outer.is("match_expression") {
        outer.fields("body").flat_map(Node::children).filter_map(whole_pattern).collect()
    } else {
        outer.fields("pattern").filter(|_| is_refutable).collect()
    }
}

/// The pattern of an arm, a `let` or a loop, without a guard.
pub fn whole_pattern(owner: Node<'_>) -> Option<Node<'_>> {
    let pattern = owner.field("pattern")?;
    if pattern.is("match_pattern") { pattern.parts().next() } else { Some(pattern) }
}

/// The operands of `|`, or else the pattern itself.
pub fn alternatives(pattern: Node<'_>) -> Vec<Node<'_>> {
    if !pattern.is("or_pattern") {
        return vec![pattern];
    }
    pattern.parts().filter(|part| !part.is("|")).flat_map(alternatives).collect()
}

/// The sites of all of a type's patterns, each with the position of the pattern that it is for.
pub fn sites<'a>(code: &Code<'a>, patterns: &[Pattern<'a>]) -> Vec<(usize, Site<'a>)> {
    let owner = |pattern: &Pattern<'a>| pattern.parts[0].enclosing(&OWNERS);
    // A name has one type in all alternatives, so it stays only if each of them boxes it.
    let kept_name = |pattern: &Pattern<'a>| {
        let (name, whole) = (pattern.binding()?, owner(pattern).and_then(whole_pattern));
        let bound = whole
            .into_iter()
            .flat_map(Node::tokens)
            .filter(|own| bindings::binds(*own, name.text()));
        let is_boxed = |own: Node| patterns.iter().any(|other| other.binding() == Some(own));
        bound.into_iter().all(is_boxed).then_some(name)
    };
    let is_moved = |pattern: &&Pattern<'a>| !pattern.is_ignored() && kept_name(pattern).is_none();
    let mut sites = Vec::new();
    for (position, pattern) in patterns.iter().enumerate() {
        if let Some(name) = kept_name(pattern) {
            let own =
                uses_of(name).into_iter().map(|own| bindings::site(code, own, pattern.mode()));
            sites.extend(own.chain(by_reference(pattern, name)).map(|site| (position, site)));
        } else if is_moved(&pattern) {
            let moved = patterns.iter().filter(|other| owner(other) == owner(pattern));
            let moved: Vec<&Pattern> = moved.filter(is_moved).collect();
            let forms = owner(pattern).and_then(|owner| moved_forms(code, owner, &moved));
            let (anchor, forms) = (moved[0].parts[0], forms.unwrap_or_default());
            sites.push((position, Site { anchor, forms, mends: Mends::Both }));
        }
    }
    sites
}

/// A name that copied its value would move the box, so it may have to borrow it.
fn by_reference<'a>(pattern: &Pattern<'a>, name: Node<'a>) -> Option<Site<'a>> {
    let is_plain = pattern.tokens().count() == 1 && pattern.mode() == Mode::Unknown;
    let forms = vec![Form::new(), around(&[name], "ref ", "")];
    is_plain.then_some(Site { anchor: name, forms, mends: Mends::Moves })
}

/// The words before the name of a box, and the expression that opens it.
type Opening = (&'static str, &'static str);

fn openings(mode: Mode) -> Vec<Opening> {
    let (moved, copied) = (("", "*{}"), ("ref ", "**{}"));
    let (shared, mutable) = (("", "{}.as_ref()"), ("", "{}.as_mut()"));
    match mode {
        Mode::Ref => vec![copied, moved],
        Mode::RefMut => vec![("ref mut ", "**{}"), ("mut ", "*{}")],
        Mode::LikelyShared => vec![shared, copied],
        Mode::LikelyMutable => vec![mutable, copied],
        Mode::Unknown => vec![moved, shared, mutable, copied],
    }
}

/// Names for boxes that the function around `node` does not use.
pub fn fresh_names(node: Node, count: usize) -> Vec<String> {
    let taken: Vec<&str> = function_of(node).words().collect();
    let names =
        ["boxed".to_owned()].into_iter().chain((2..).map(|number| format!("boxed{number}")));
    names.filter(|name| !taken.contains(&name.as_str())).take(count).collect()
}

/// Names the box in place of each of the `moved` patterns of one arm or `let`, and opens it after.
fn moved_forms(code: &Code, owner: Node, moved: &[&Pattern]) -> Option<Vec<Form>> {
    let (file, whole) = (owner.tree.file, whole_pattern(owner)?);
    let text = &code.sources[file].text;
    let head = owner.parent().filter(|own| own.is("let_chain")).or(owner.field("pattern"))?;
    let names: Vec<&str> =
        moved.iter().flat_map(|own| &own.parts).flat_map(|own| own.words()).collect();
    let mut guard = head.tokens().filter(|token| token.span().start >= whole.span().end);
    if guard.any(|token| token.is("identifier") && names.contains(&token.text())) {
        return None;
    }
    let fresh = fresh_names(owner, moved.len());
    let form = |(binder, opened): Opening| {
        let (mut form, mut lets) = (Form::new(), Vec::new());
        for (pattern, name) in moved.iter().zip(&fresh) {
            let span = span_of(&pattern.parts);
            let shorthand = pattern.parts.iter().find(|own| own.is("shorthand_field_identifier"));
            let field = shorthand.map_or(String::new(), |own| format!("{}: ", own.text()));
            form.push(Edit::replace(file, span.clone(), format!("{field}{binder}{name}")));
            let old = String::from_utf8_lossy(&text[span.clone()]);
            lets.push((span.start, format!("let {old} = {};", opened.replace("{}", name))));
        }
        form.push(opened_after(owner, &lets, text)?);
        Some(form)
    };
    openings(moved[0].mode()).into_iter().map(form).collect()
}

/// Writes the statements in `lets`, each of which comes with the offset of its pattern.
fn opened_after(owner: Node, lets: &[(usize, String)], text: &[u8]) -> Option<Edit> {
    let (file, at) = (owner.tree.file, owner.span().start);
    let line = format!("{}{}", trivia::newline(text, at), trivia::indentation(text, at));
    let all = |line: &str| lets.iter().map(|(_, own)| format!("{line}{own}")).collect::<String>();
    match owner.kind() {
        "match_arm" => split_arm(owner, lets, &line),
        "let_declaration" => Some(Edit::insert(file, owner.span().end, all(&line))),
        _ => {
            let outer = owner.ancestors().find(|outer| !outer.is("let_chain"))?;
            let block = outer.field("consequence").or(outer.field("body"))?;
            Some(Edit::insert(file, block.span().start + 1, all(&format!("{line}{INDENT}"))))
        }
    }
}

/// An alternative that opens a box gets an arm of its own, with a copy of the body.
fn split_arm(arm: Node, lets: &[(usize, String)], line: &str) -> Option<Edit> {
    let (whole, arrow, body) = (whole_pattern(arm)?, arm.child("=>")?, arm.field("value")?);
    let opens = |own: &Node| -> String {
        let inside = lets.iter().filter(|(at, _)| own.span().contains(at));
        inside.map(|(_, own)| format!("{line}{INDENT}{own}")).collect()
    };
    let is_block = body.is("block") && body.text().starts_with('{');
    let mut pieces = Vec::new();
    for run in
        alternatives(whole).chunk_by(|one, next| opens(one).is_empty() && opens(next).is_empty())
    {
        let (opens, end) = (opens(&run[0]), body.span().end);
        pieces.extend((!pieces.is_empty()).then(|| Piece::text(line)));
        pieces.extend([Piece::Copy(span_of(run)), Piece::Copy(whole.span().end..arrow.span().end)]);
        // The copy of an expression starts at the space before it, so that it carries every edit.
        pieces.extend(match (opens.is_empty(), is_block) {
            (true, true) => vec![Piece::Copy(arrow.span().end..end)],
            (true, false) => vec![Piece::Copy(arrow.span().end..end), Piece::text(",")],
            (false, true) => {
                vec![Piece::text(format!(" {{{opens}")), Piece::Copy(body.span().start + 1..end)]
            }
            (false, false) => vec![
                Piece::text(format!(" {{{opens}{line}{}", &INDENT[1..])),
                Piece::Copy(arrow.span().end..end),
                Piece::text(format!("{line}}}")),
            ],
        });
    }
    Some(Edit { file: arm.tree.file, span: whole.span().start..arm.span().end, pieces })
}
