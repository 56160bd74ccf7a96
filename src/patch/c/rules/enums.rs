//! Whether the enum of a member can be given a narrower type without any value changing.

use foldhash::HashSet;
use itertools::Itertools;

use super::gaps::Gap;
use super::targets::Targets;
use crate::patch::c::facts::*;
use crate::patch::c::finding::Finding;
use crate::patch::c::punctuation::tokens;
use crate::patch::study::{NarrowType, Narrowing};
use crate::patch::text::Edit;

pub fn read(targets: &mut Targets, gaps: &[Gap], findings: &[Finding]) {
    let requested: Vec<_> =
        targets.declared().map(|declared| (declared.record, declared.wanted)).collect();
    for (record, wanted) in requested {
        for (member, built) in wanted.members.iter().enumerate() {
            let Some(to) = built.narrow_type else { continue };
            let mut fields = targets.linked.record(record).into_iter().flat_map(|own| &own.fields);
            let field = fields.find(|field| field.name == built.name);
            let edit =
                field.and_then(|field| narrowing(targets, gaps, findings, record, field, to));
            if let (Some(edit), Some(study)) = (edit, targets.study_mut(record)) {
                study.narrowings.push(Narrowing { member, bytes: to.bytes, edit });
            }
        }
    }
}

fn narrowing(
    targets: &Targets,
    gaps: &[Gap],
    findings: &[Finding],
    owner: Key,
    field: &Field,
    to: NarrowType,
) -> Option<Edit> {
    let (FieldClass::Enum(key), linked) = (field.class, targets.linked) else { return None };
    let definitions =
        notes_of!(&linked.notes, Note::Enum).filter(|own| own.key == key).collect_vec();
    let (definition, file) =
        (definitions.first()?, targets.project.file(definitions.first()?.extent.start.file)?);
    let source = &targets.sources[file];
    let code = tokens(&source.text, definition.extent.span());
    let head = code.take_while(|token| token.first != b'{').collect_vec();
    let is_written = source.text[head.first()?.span.clone()] == *b"enum"
        && head.iter().all(|token| token.first != b':');
    let is_wide = notes_of!(&linked.notes, Note::WideEnum).contains(&key);
    // Another record that has the enum changes with it, so nothing may depend on that one's layout.
    let has_it = |record: &&Record| record.fields.iter().any(|other| other.class == field.class);
    let is_other =
        |record: &&Record| targets.declaration_of(record.key) != targets.declaration_of(owner);
    let is_depended_on = if to.may_be_shared {
        let records = findings.iter().map(|finding| finding.demand.record()).unique();
        records.flat_map(|record| linked.contents(record)).filter(is_other).any(|own| has_it(&own))
    } else {
        linked.records.values().filter(|record| is_other(record)).any(has_it)
    };
    let names = HashSet::from_iter([definition.name.as_bytes(), field.name.as_bytes()]);
    let names_it = |gap: &Gap| {
        let text = &targets.sources[gap.file].text;
        tokens(text, gap.span.clone()).any(|token| names.contains(&text[token.span]))
    };
    if !is_written || !source.is_editable || is_wide || is_depended_on || gaps.iter().any(names_it)
    {
        return None;
    }
    if definitions.iter().any(|own| !own.is_cpp) {
        return Some(Edit::insert(file, head[0].span.end, " __attribute__((packed))"));
    }
    let sign = if to.is_signed { "signed" } else { "unsigned" };
    let ty = if to.bytes == 1 { "char" } else { "short" };
    Some(Edit::insert(file, head.last()?.span.end, format!(" : {sign} {ty}")))
}
