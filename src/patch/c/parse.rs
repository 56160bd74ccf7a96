//! Parses C and C++ files: directives out, macros expanded, and extensions respelled for the grammar.

use std::collections::{BTreeMap, BTreeSet};

use rayon::iter::Either;
use rayon::prelude::*;

use super::branches;
use super::includes::Includes;
use super::lexer::{self, Lexed, Token};
use super::macros::Macros;
use crate::patch::text::{FileId, FileKind, Grammar, Sources, Span, Tree};

/// A file is read at most this often, each time with other branches and definitions.
const MOST_VARIANTS: usize = 6;
const MOST_INCLUDE_DEPTH: usize = 8;

/// Stands for `offsetof`, with a member access as its argument.
pub const OFFSET_OF: &str = "__padscan_offsetof";
/// Stands for a type that only a compiler could tell.
pub const UNKNOWN_TYPE: &str = "__padscan_unknown";

/// The files that have a bearing on some declarations.
pub struct Project<'a> {
    pub sources: &'a Sources,
    pub includes: &'a Includes,
    lexed: BTreeMap<FileId, Lexed<'a>>,
    conditionals: BTreeMap<FileId, Vec<Span>>,
}

impl<'a> Project<'a> {
    /// Takes each file that sees one of `declaring`, and all that those include.
    pub fn new(sources: &'a Sources, includes: &'a Includes, declaring: BTreeSet<FileId>) -> Self {
        let files = includes.below(includes.above(declaring));
        let lexed: BTreeMap<FileId, Lexed> = files
            .into_par_iter()
            .map(|file| (file, lexer::lex(file, &sources[file].text)))
            .collect();
        let spans =
            |lexed| branches::conditionals(lexed).into_iter().map(|block| block.span).collect();
        let conditionals = lexed.iter().map(|(&file, lexed)| (file, spans(lexed))).collect();
        Self { sources, includes, lexed, conditionals }
    }

    pub fn has(&self, file: FileId) -> bool {
        self.lexed.contains_key(&file)
    }

    pub fn directives_in(&self, file: FileId, span: &Span) -> &[lexer::Directive<'a>] {
        let all = &self.lexed[&file].directives;
        let before = |offset: usize| all.partition_point(|directive| directive.span.start < offset);
        &all[before(span.start)..before(span.end.max(span.start))]
    }

    pub fn tokens_in(&self, file: FileId, span: &Span) -> &[Token<'a>] {
        let all = &self.lexed[&file].tokens;
        let before = |offset: usize| all.partition_point(|token| token.origin.span.start < offset);
        &all[before(span.start)..before(span.end.max(span.start))]
    }

    /// The outermost `#if` block that starts after `from` and holds `offset`.
    pub fn conditional_at(&self, file: FileId, from: usize, offset: usize) -> Option<Span> {
        let holds = |block: &&Span| block.start >= from && block.contains(&offset);
        self.conditionals[&file].iter().rfind(holds).cloned()
    }

    /// The trees, and the files that could not be read to their end.
    pub fn parse(&self) -> (Vec<Tree>, Vec<FileId>) {
        let files = self.lexed.par_iter().map(|(&file, _)| file);
        let whole = files.filter(|&file| self.sources[file].kind != FileKind::Fragment);
        whole.flat_map_iter(|file| self.parse_file(file)).partition_map(|reading| match reading {
            Ok(tree) => Either::Left(tree),
            Err(file) => Either::Right(file),
        })
    }

    fn parse_file(&self, file: FileId) -> Vec<Result<Tree, FileId>> {
        let is_cpp = self.includes.is_cpp(self.sources, file);
        let (own, around) =
            (self.includes.below([file]), self.includes.below(self.includes.above([file])));
        let (mut trees, mut variant, mut variants) = (Vec::new(), 0, 1);
        while variant < variants.min(MOST_VARIANTS) {
            let mut macros = Macros::default();
            macros.variant = variant;
            // A header may rely on macros that its includers bring.
            let is_header = |other: &&FileId| {
                !matches!(self.sources[**other].kind, FileKind::C | FileKind::Cpp)
            };
            let visible = own.iter().chain(around.difference(&own).filter(is_header));
            for other in visible.filter(|&&other| other != file) {
                let directives = self.lexed.get(other).map_or(&[][..], |lexed| &lexed.directives);
                directives.iter().for_each(|directive| macros.include(directive));
            }
            let mut tokens = Vec::new();
            let branches = self.expand(file, is_cpp, 0, &mut macros, &mut tokens);
            variants = variants.max(branches).max(macros.variants.get());
            if macros.is_exhausted() {
                return vec![Err(file)];
            }
            trees.push(tree_of(file, is_cpp, &respell(&tokens, is_cpp)).ok_or(file));
            variant += 1;
        }
        trees
    }

    /// Returns the number of readings that the file's branches need.
    fn expand<'t>(
        &'t self,
        file: FileId,
        is_cpp: bool,
        depth: usize,
        macros: &mut Macros<'t>,
        out: &mut Vec<Token<'t>>,
    ) -> usize {
        let lexed = &self.lexed[&file];
        let (unread, mut variants) = branches::unread(lexed, is_cpp, macros.variant);
        let is_read = |offset: usize| !unread.iter().any(|span| span.contains(&offset));
        let mut done = 0;
        let mut expand_to = |end: usize, macros: &Macros<'t>, out: &mut Vec<Token<'t>>| {
            let tokens =
                lexed.tokens[done..end].iter().filter(|token| is_read(token.origin.span.start));
            macros.expand(&tokens.cloned().collect::<Vec<_>>(), &mut Vec::new(), out);
            done = end;
        };
        for directive in lexed.directives.iter().filter(|directive| is_read(directive.span.start)) {
            let included = self.includes.target(file, directive.span.start);
            if included.is_some() || matches!(&*directive.name, "define" | "undef") {
                expand_to(directive.position, macros, out);
                macros.obey(directive);
            }
            if let Some(included) = included
                && depth < MOST_INCLUDE_DEPTH
                && (self.sources[included].kind == FileKind::Fragment || is_in_initialiser(out))
            {
                variants = variants.max(self.expand(included, is_cpp, depth + 1, macros, out));
            }
        }
        expand_to(lexed.tokens.len(), macros, out);
        variants
    }
}

fn is_in_initialiser(tokens: &[Token]) -> bool {
    let mut before = tokens.iter().rev().skip_while(|token| token.is("{"));
    before.next().is_some_and(|token| token.is("=") || token.is(","))
}

/// Takes out or rewrites what the grammars do not know.
fn respell<'a>(tokens: &[Token<'a>], is_cpp: bool) -> Vec<Token<'a>> {
    let (mut out, mut at) = (Vec::<Token>::with_capacity(tokens.len()), 0);
    while let Some(token) = tokens.get(at) {
        let is_at =
            |ahead: usize, text: &str| tokens.get(at + ahead).is_some_and(|next| next.is(text));
        let close = || if is_at(1, "(") { lexer::closing(tokens, at + 1) } else { None };
        let follows = |text: &str| out.last().is_some_and(|last| last.is(text));
        match &*token.text {
            "__attribute__" | "__attribute" | "__declspec" | "_Pragma" | "__pragma" => {
                at = close().unwrap_or(at);
            }
            "__extension__" | "__restrict" | "__restrict__" | "__cdecl" | "__stdcall"
            | "_Complex" => {}
            "_Atomic" if is_at(1, "(") => {
                out.push(token.respelled(UNKNOWN_TYPE));
                at = close().unwrap_or(at);
            }
            "typeof" | "__typeof" | "__typeof__" | "typeof_unqual" => {
                let inside = &tokens[at..close().unwrap_or(at)];
                if is_cpp || inside.iter().skip(2).all(Token::is_word) {
                    out.push(token.respelled(if is_cpp { "decltype" } else { "typeof" }));
                } else {
                    out.push(token.respelled(UNKNOWN_TYPE));
                    at = close().unwrap_or(at);
                }
            }
            "offsetof" | "__builtin_offsetof" if close().is_some() => {
                let end = close().unwrap_or(at);
                out.extend(offset_of(token, &tokens[at + 2..end.max(at + 2)]));
                at = end;
            }
            // A pointer to a member reads as a plain pointer.
            _ if token.is_word() && is_at(1, ":") && is_at(2, ":") && is_at(3, "*") => at += 2,
            // A bit-field with a default value reads as a plain member.
            ":" if is_cpp
                && tokens.get(at + 1).is_some_and(Token::is_number)
                && (is_at(2, "=") || is_at(2, "{")) =>
            {
                out.push(token.respelled("="));
                at += 1 + usize::from(is_at(2, "="));
            }
            // The designator in `.name{value}`.
            _ if is_cpp && token.is_word() && follows(".") && is_at(1, "{") => {
                out.extend([token.clone(), token.respelled("=")]);
            }
            _ => out.push(token.clone()),
        }
        at += 1;
    }
    out
}

/// `offsetof(T, a.b)` as `OFFSET_OF(((T *)0)->a.b)`.
fn offset_of<'a>(name: &Token<'a>, arguments: &[Token<'a>]) -> Vec<Token<'a>> {
    let comma = arguments.iter().rposition(|token| token.is(",")).unwrap_or(0);
    let mut tokens = vec![name.respelled(OFFSET_OF), name.respelled("(((")];
    tokens.extend(respell(&arguments[..comma], false));
    tokens.push(name.respelled("*)0)->"));
    tokens.extend(arguments.iter().skip(comma + 1).cloned());
    tokens.push(arguments.last().unwrap_or(name).respelled(")"));
    tokens
}

fn tree_of(file: FileId, is_cpp: bool, tokens: &[Token]) -> Option<Tree> {
    let (mut text, mut origins) = (String::new(), Vec::with_capacity(tokens.len()));
    for token in tokens {
        if token.follows_space || token.is_word() {
            text.push(if text.ends_with([';', '}']) { '\n' } else { ' ' });
        }
        origins.push((text.len(), token.origin.clone()));
        text.push_str(&token.text);
    }
    Tree::parse(file, if is_cpp { Grammar::Cpp } else { Grammar::C }, text, origins)
}
