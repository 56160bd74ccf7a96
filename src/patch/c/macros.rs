//! Expands the project's own macros, so that what they write is parsed like any other code.

use std::cell::Cell;

use foldhash::HashMap;

use super::lexer::{Directive, Token};
use crate::patch::text::Origin;

/// Past these, expansion stops.
const MOST_NESTING: usize = 200;
const MOST_TOKENS: usize = 4_000_000;

/// Projects define these for old compilers, and the parser knows their real meaning.
const NEVER_EXPANDED: [&str; 24] = [
    "offsetof",
    "const",
    "inline",
    "static",
    "volatile",
    "signed",
    "void",
    "class",
    "struct",
    "private",
    "protected",
    "public",
    "bool",
    "true",
    "false",
    "NULL",
    "nullptr",
    "typeof",
    "__attribute__",
    "static_assert",
    "_Static_assert",
    "assert",
    "new",
    "sizeof",
];

pub struct Macro<'a> {
    /// None for an object-like macro.
    parameters: Option<Vec<&'a str>>,
    is_variadic: bool,
    body: &'a [Token<'a>],
}

impl<'a> Macro<'a> {
    pub fn defined_by(directive: &'a Directive<'a>) -> Option<Self> {
        if directive.name != "define" || NEVER_EXPANDED.contains(&directive.subject()) {
            return None;
        }
        let rest = directive.arguments.get(1..)?;
        if !rest.first().is_some_and(|first| first.is("(") && !first.follows_space) {
            return Some(Self { parameters: None, is_variadic: false, body: rest });
        }
        let close = rest.iter().position(|token| token.is(")"))?;
        let name = |tokens: &'a [Token<'a>]| {
            tokens.first().map(|first| if first.is_word() { &*first.text } else { "__VA_ARGS__" })
        };
        let parameters = rest[1..close].split(|token| token.is(",")).filter_map(name).collect();
        let is_variadic = rest[close - 1].is(".");
        Some(Self { parameters: Some(parameters), is_variadic, body: &rest[close + 1..] })
    }

    /// Whether it may write something that depends on a member order.
    fn is_telling(&self) -> bool {
        let has = |text: &str| self.body.iter().any(|token| token.is(text));
        (has("{") && has(",") && !has("while")) || has("offsetof") || has("struct")
    }
}

/// The macros in force. A name has several definitions where `#if` chooses between them.
#[derive(Default)]
pub struct Macros<'a> {
    included: HashMap<&'a str, Vec<Macro<'a>>>,
    own: HashMap<&'a str, Vec<Macro<'a>>>,
    /// Which of several telling definitions to take.
    pub variant: usize,
    /// The most telling definitions that any used macro had.
    pub variants: Cell<usize>,
    made: Cell<usize>,
    /// The uses that are being expanded, one in the body or an argument of the other.
    depth: Cell<usize>,
}

impl<'a> Macros<'a> {
    pub fn include(&mut self, directive: &'a Directive<'a>) {
        if let Some(definition) = Macro::defined_by(directive) {
            self.included.entry(directive.subject()).or_default().push(definition);
        }
    }

    /// Obeys a directive of the file that is being expanded.
    pub fn obey(&mut self, directive: &'a Directive<'a>) {
        if let Some(definition) = Macro::defined_by(directive) {
            self.own.entry(directive.subject()).or_default().push(definition);
        } else if directive.name == "undef" {
            self.own.remove(directive.subject());
            self.included.remove(directive.subject());
        }
    }

    /// A limit was reached, so what the remaining uses write is unknown.
    pub fn is_exhausted(&self) -> bool {
        self.made.get() >= MOST_TOKENS
    }

    fn find(&self, name: &str) -> Option<&Macro<'a>> {
        let all = self.own.get(name).or_else(|| self.included.get(name))?;
        let telling: Vec<&Macro> =
            all.iter().filter(|definition| definition.is_telling()).collect();
        self.variants.set(self.variants.get().max(telling.len()));
        let chosen = telling.get(self.variant).or(telling.first()).copied();
        chosen.or_else(|| all.iter().max_by_key(|definition| definition.body.len()))
    }

    /// Appends `tokens` to `out`, expanded. `active` holds the macros that are being expanded.
    pub fn expand(&self, tokens: &[Token<'a>], active: &mut Vec<String>, out: &mut Vec<Token<'a>>) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            at += 1;
            let may_expand = token.is_word()
                && !self.is_exhausted()
                && !active.iter().any(|name| token.is(name));
            let definition = if may_expand { self.find(&token.text) } else { None };
            let Some((definition, arguments, length)) =
                definition.and_then(|definition| self.call(definition, &tokens[at..]))
            else {
                out.push(token.clone());
                continue;
            };
            at += length;
            let (first, last) = (&token.origin, &tokens[at - 1].origin);
            let span = first.span.start.min(last.span.start)..first.span.end.max(last.span.end);
            let span = if first.file == last.file { span } else { first.span.clone() };
            let origin = Origin { file: first.file, span, is_written: false };
            self.depth.set(self.depth.get() + 1);
            if self.depth.get() > MOST_NESTING {
                self.made.set(MOST_TOKENS);
            }
            let mut made = self.substitute(definition, &arguments, &origin, active);
            if let Some(first) = made.first_mut() {
                first.follows_space = true;
            }
            self.made.set(self.made.get() + made.len());
            active.push(token.text.to_string());
            self.expand(&made, active, out);
            active.pop();
            self.depth.set(self.depth.get() - 1);
        }
    }

    /// The macro that is really called, its arguments, and how many of `rest` those take.
    fn call<'m, 't>(
        &'m self,
        definition: &'m Macro<'a>,
        rest: &'t [Token<'a>],
    ) -> Option<(&'m Macro<'a>, Vec<&'t [Token<'a>]>, usize)> {
        let has_arguments = rest.first().is_some_and(|next| next.is("("));
        let aliased = match (&definition.parameters, definition.body) {
            (None, [name]) if has_arguments => self.find(&name.text),
            _ => None,
        };
        let definition = aliased.filter(|other| other.parameters.is_some()).unwrap_or(definition);
        let Some(parameters) = &definition.parameters else {
            return Some((definition, Vec::new(), 0));
        };
        if !has_arguments {
            return None;
        }
        let (mut arguments, mut start, mut depth) = (Vec::new(), 1, 0);
        for (at, token) in rest.iter().enumerate() {
            depth += isize::from(token.is("(")) - isize::from(token.is(")"));
            let takes_the_rest = definition.is_variadic && arguments.len() + 1 == parameters.len();
            if depth == 0 || (depth == 1 && token.is(",") && !takes_the_rest) {
                arguments.push(&rest[start..at]);
                start = at + 1;
            }
            if depth == 0 {
                return Some((definition, arguments, at + 1));
            }
        }
        None
    }

    /// An argument's tokens keep their own origin, so an initialiser in one can still be edited.
    fn substitute(
        &self,
        definition: &Macro<'a>,
        arguments: &[&[Token<'a>]],
        origin: &Origin,
        active: &mut Vec<String>,
    ) -> Vec<Token<'a>> {
        let argument = |token: &Token| {
            let position =
                definition.parameters.as_ref()?.iter().position(|name| token.is(name))?;
            Some(arguments.get(position).copied().unwrap_or_default())
        };
        let is_paste =
            |tokens: &[Token]| matches!(tokens, [one, two, ..] if one.is("#") && two.is("#"));
        let (mut made, mut rest, mut is_glued) = (Vec::<Token>::new(), definition.body, false);
        while let [token, after @ ..] = rest {
            if is_paste(rest) {
                (rest, is_glued) = (&rest[2..], true);
                continue;
            }
            rest = after;
            let own = Token { origin: origin.clone(), ..token.clone() };
            let start = made.len();
            match argument(token) {
                None if token.is("#") && !after.is_empty() => {
                    made.push(own.respelled("\"C\""));
                    rest = &after[1..];
                }
                None => made.push(own),
                Some(tokens) if is_glued || is_paste(after) => made.extend_from_slice(tokens),
                Some(tokens) => self.expand(tokens, active, &mut made),
            }
            if let Some(first) = made.get_mut(start) {
                first.follows_space = token.follows_space || token.is_word();
            }
            if std::mem::take(&mut is_glued) && start > 0 {
                glue(&mut made, start, origin);
            }
        }
        made
    }
}

/// `##` between the tokens before `at` and those from it on.
fn glue(made: &mut Vec<Token>, at: usize, origin: &Origin) {
    if made[at - 1].is(",") {
        // GNU C drops the comma before an empty `__VA_ARGS__`.
        made.truncate(if made.len() == at { at - 1 } else { made.len() });
    } else if made.len() > at && (made[at - 1].is_word() || made[at - 1].nesting() == 0) {
        let right = made.remove(at);
        made[at - 1].text.to_mut().push_str(&right.text);
        made[at - 1].origin = origin.clone();
    }
}
