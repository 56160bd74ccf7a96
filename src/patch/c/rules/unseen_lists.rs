//! The lists that libclang does not show: those in a template's argument, in `decltype`, and in a
//! `requires` expression. Such a list follows the name of its type, so the text shows it.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::targets::Targets;
use crate::patch::c::facts::*;
use crate::patch::c::finding::Demand;
use crate::patch::c::project::key_of;
use crate::patch::c::punctuation::{Token, closing, tokens};
use crate::patch::study::Cause;
use crate::patch::text::Span;

pub fn hold(targets: &mut Targets, is_seen: impl Fn(Site) -> bool) {
    let (project, sources) = (targets.project, targets.sources);
    let is_aggregate = |record: &&Record| record.is_cpp && !record.has_constructor;
    let aggregates: Vec<&Record> = targets.records().into_iter().filter(is_aggregate).collect();
    let mut by_name: HashMap<&[u8], Key> =
        aggregates.iter().map(|record| (record.name.as_bytes(), record.key)).collect();
    for name in notes_of!(&targets.linked.notes, Note::Name) {
        if name.kind == NameKind::Typedef && aggregates.iter().any(|own| own.key == name.record) {
            by_name.insert(name.word.as_bytes(), name.record);
        }
    }
    // A template's header need not see the types that it is given.
    let files = project.concerned.iter().flat_map(|&file| project.includes.below(file)).unique();
    for file in files.take_while(|_| !aggregates.is_empty()) {
        let (text, file_key) = (&sources[file].text, key_of(sources, file));
        let code: Vec<Token> = tokens(text, 0..text.len()).collect();
        let word = |token: &Token| &text[token.span.clone()];
        let (parameters, unevaluated) = (type_parameters(text, &code), unevaluated(text, &code));
        for (at, (open, first)) in code.iter().tuple_windows().enumerate() {
            let site = Site { file: file_key, offset: open.span.start as u32 };
            if open.first != b'{' || first.first == b'}' || is_seen(site) {
                continue;
            }
            let is_unevaluated = || unevaluated.iter().any(|span| span.contains(&open.span.start));
            let (name, lead) = match &code[..at] {
                // This is a template's parameter with its default, as in `<Size size = {1, 2}>`.
                [lead @ .., name, _, sign] if sign.first == b'=' => (word(name), lead),
                [lead @ .., name] => (word(name), lead),
                [] => continue,
            };
            if let Some(&record) = by_name.get(name) {
                let before = without_scopes(lead).last();
                if before.is_some_and(|own| b"<,(=[".contains(&own.first)) || is_unevaluated() {
                    targets.apply(Demand::keep_order(record, Cause::PositionalUse).at(site));
                }
            } else if name == b"<" || (parameters.contains(name) && is_unevaluated()) {
                for record in aggregates.iter().filter(|record| record.slots.is_empty()) {
                    let reason = "this list, whose type is not shown, may be for it".to_owned();
                    targets.apply(Demand::Doubt(record.key, reason).at(site));
                }
            }
        }
    }
}

/// The code before a name, without the `outer::` in front of that name.
fn without_scopes(mut code: &[Token]) -> &[Token] {
    while let [before @ .., scope, one, two] = code
        && [one.first, two.first] == *b"::"
    {
        let is_named = scope.first.is_ascii_alphabetic() || scope.first == b'_';
        code = if is_named { before } else { &code[..code.len() - 2] };
    }
    code
}

/// The names of a file's template parameters that stand for types.
fn type_parameters<'t>(text: &'t [u8], code: &[Token]) -> HashSet<&'t [u8]> {
    let word = |token: &Token| &text[token.span.clone()];
    let is_parameter = |(before, keyword, _): &(&Token, &Token, &Token)| {
        b"<,".contains(&before.first) && matches!(word(keyword), b"class" | b"typename")
    };
    code.iter().tuple_windows().filter(is_parameter).map(|(.., name)| word(name)).collect()
}

/// The operand of each `decltype` and `sizeof`, and the body of each `requires` expression and enum.
/// In a template, those are not shown for its instances.
fn unevaluated(text: &[u8], code: &[Token]) -> Vec<Span> {
    let bracketed = |open: &Token| Some(open.span.start..closing(text, open.span.start)?);
    let operand = |at: usize| {
        let next = code.get(at + 1)?;
        match (&text[code[at].span.clone()], next.first) {
            (b"decltype" | b"sizeof", b'(') | (b"requires", b'{') => bracketed(next),
            (b"requires", b'(') => {
                let body = tokens(text, bracketed(next)?.end..text.len()).next()?;
                bracketed(&body).filter(|_| body.first == b'{')
            }
            (b"enum", _) => {
                let body = code[at..].iter().find(|token| b"{;(),=".contains(&token.first))?;
                bracketed(body).filter(|_| body.first == b'{')
            }
            _ => None,
        }
    };
    (0..code.len()).filter_map(operand).collect()
}
