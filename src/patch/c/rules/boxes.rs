//! Whether a container can move behind a pointer, and how each of its uses is then written.

use std::collections::BTreeMap;

use super::targets::Targets;
use crate::patch::c::facts::*;
use crate::patch::c::project::key_of;
use crate::patch::c::punctuation::{Token, closing, tokens};
use crate::patch::lazy::{self, Method};
use crate::patch::study::{Boxing, Cause, Obstacle, Study};
use crate::patch::text::{Edit, FileId, Piece, Place, Span};

pub fn read(targets: &mut Targets) {
    let requested: Vec<_> =
        targets.declared().map(|declared| (declared.record, declared.wanted)).collect();
    for (record, wanted) in requested {
        for (member, built) in wanted.members.iter().enumerate().filter(|(_, built)| built.is_boxed)
        {
            let Some((own, study)) = targets.linked.record(record).zip(targets.study(record))
            else {
                continue;
            };
            let index = own.fields.iter().position(|field| field.name == built.name);
            let outcome = index
                .ok_or(Cause::Pinned.nowhere())
                .and_then(|index| boxing(targets, study, own, index, member));
            if let Some(study) = targets.study_mut(record) {
                study.boxings.push(outcome);
            }
        }
    }
}

fn boxing(
    targets: &Targets,
    study: &Study,
    record: &Record,
    index: usize,
    member: usize,
) -> Result<Boxing, Obstacle> {
    let (field, sources) = (&record.fields[index], targets.sources);
    let refusal = |place: Place, reason: &str| {
        Cause::LastingUse.at(place).citing(format!("`{}` {reason}", field.name))
    };
    let declared = study.body.place(field.site.offset as usize);
    let ty = written_type(targets, study, study.in_source[member])
        .filter(|_| record.is_cpp && !record.is_local);
    let ty = ty.ok_or_else(|| refusal(declared, "has a declaration that cannot be rewritten"))?;
    let wrapped =
        vec![Piece::text(format!("{}<", lazy::NAME)), Piece::Copy(ty.clone()), Piece::text(">")];
    let mut boxing = Boxing {
        member,
        methods: Vec::new(),
        edits: vec![Edit { file: declared.file, span: ty, pieces: wrapped }],
    };
    let is_own = |other: Key| targets.declaration_of(other) == targets.declaration_of(record.key);
    // A template's instances may need different things of one use, and the greatest need counts.
    let mut needs: BTreeMap<Site, Need> = BTreeMap::new();
    for note in &targets.linked.notes {
        let by_position = match note {
            Note::MemberUse(used) => {
                let need = needs.entry(used.site).or_insert(Need::Nothing);
                *need = if used.declaration == field.site { used.need.max(*need) } else { *need };
                continue;
            }
            Note::List(list)
                if is_own(list.record)
                    && list.items.iter().any(|item| item.field == Some(index as u32)) =>
            {
                list.extent.start
            }
            Note::Binding(Binding { record, site, .. })
            | Note::Positional { record, site, .. }
            | Note::Comparison(record, site)
                if is_own(*record) =>
            {
                *site
            }
            _ => continue,
        };
        return Err(refusal(
            targets.project.place(sources, by_position).unwrap_or(declared),
            "is used by its position",
        ));
    }
    for file in targets.project.includes.above([declared.file].into_iter()) {
        let (text, key) = (&sources[file].text, key_of(sources, file));
        let mut done = 0;
        for name in occurrences(text, &field.name) {
            let place = Place { file, offset: name.start };
            let method = match needs.get(&Site { file: key, offset: name.start as u32 }) {
                _ if name.start < done => continue,
                None => {
                    return Err(refusal(
                        place,
                        "is named in a macro, or in code that was not analysed",
                    ));
                }
                Some(Need::Lasting) => {
                    return Err(refusal(
                        place,
                        "gives a reference or an iterator that may outlive a write",
                    ));
                }
                Some(Need::Nothing) => continue,
                Some(Need::Initialise) => {
                    let (end, method) = entry(text, &name).ok_or_else(|| {
                        refusal(place, "is made with arguments that cannot be passed on")
                    })?;
                    done = if method.is_none() { end } else { 0 };
                    boxing.methods.extend(method);
                    continue;
                }
                Some(Need::Read) => Method::Get,
                Some(Need::Clear) => Method::Clear,
                Some(Need::Existing) => Method::Existing,
                Some(Need::Write) => Method::Edit,
            };
            if !sources[file].is_editable {
                return Err(Cause::NotEditable.at(place));
            }
            boxing.methods.push(method);
            boxing.edits.extend(call(file, name, method));
        }
    }
    Ok(boxing)
}

fn call(file: FileId, name: Span, method: Method) -> Option<Edit> {
    let pieces = vec![Piece::Copy(name.clone()), Piece::text(method.call()?)];
    Some(Edit { file, span: name, pieces })
}

/// Where a word stands in the code, macros' definitions included.
fn occurrences(text: &[u8], word: &str) -> Vec<Span> {
    let opened = |token: Token| match token.first {
        b'#' => tokens(text, token.span.start + 1..token.span.end).collect(),
        _ => vec![token],
    };
    let end = memchr::memmem::find(text, word.as_bytes()).map_or(0, |_| text.len());
    tokens(text, 0..end)
        .flat_map(opened)
        .map(|token| token.span)
        .filter(|span| text[span.clone()] == *word.as_bytes())
        .collect()
}

/// The type in a member's declaration. It is `None` unless the member stands alone and starts empty.
fn written_type(targets: &Targets, study: &Study, member: usize) -> Option<Span> {
    let (body, text) = (&study.body, &targets.sources[study.body.file].text);
    let statement = Some(&body.statements[body.statement_of(member)])
        .filter(|own| own.members.len() == 1 && own.can_split)?;
    let code: Vec<Token> = tokens(text, statement.code.clone())
        .skip_while(|token| text[token.span.clone()] == *b"mutable")
        .collect();
    let (ty, declarator) = code.split_at(
        code.iter().position(|token| token.span.start >= body.members[member].declarator.start)?,
    );
    let after_name: Vec<u8> = declarator.iter().skip(1).map(|token| token.first).collect();
    let is_plain = !ty
        .iter()
        .any(|token| text[token.span.clone()] == *b"const" && token.span.start == ty[0].span.start)
        && ty.first()?.first != b'[';
    (is_plain && [&b";"[..], b"{};", b"={};"].contains(&&after_name[..]))
        .then(|| ty[0].span.start..ty[ty.len() - 1].span.end)
}

/// Where a constructor's entry for the member ends, and what it needs. An empty entry needs nothing, and
/// neither does one that copies or moves the same member of another object.
fn entry(text: &[u8], name: &Span) -> Option<(usize, Option<Method>)> {
    let end = closing(text, name.start)?;
    let code: Vec<Token> = tokens(text, name.end..end).collect();
    let words: Vec<&[u8]> =
        code[1..code.len() - 1].iter().map(|token| &text[token.span.clone()]).collect();
    let moved = words
        .strip_prefix(&[&b"std"[..], b":", b":", b"move", b"("])
        .and_then(|rest| rest.strip_suffix(&[&b")"[..]]));
    let is_same_member =
        matches!(moved.unwrap_or(&words), [_, b".", last] if **last == text[name.clone()]);
    let is_one_value =
        code[0].first == b'(' && !code.iter().any(|token| token.first == b',' && token.depth == 1);
    if words.is_empty() || is_same_member {
        Some((end, None))
    } else {
        is_one_value.then_some((end, Some(Method::FromValue)))
    }
}
