//! Finds a wanted type's declaration, and works out which of its lines may move.

mod body;
mod names;
mod unparsed;

use foldhash::HashMap;

use super::facts::{Key, Name, NameKind, Note, Record, UnitFacts};
use super::project::{Project, key_of};
use crate::patch::study::{Cause, Obstacle, Rule, Study, Wanted};
use crate::patch::text::{FileId, Place, Sources};

pub struct Declared<'a> {
    pub wanted: &'a Wanted,
    pub record: Key,
    pub study: Study,
    /// libclang saw the declaration. If not, only its text is known.
    pub is_analysed: bool,
}

/// A declaration that libclang did not see is read from its text, and added to the project's facts.
pub fn find_all<'a>(
    project: &mut Project,
    sources: &Sources,
    wanted: &[&'a Wanted],
) -> Vec<Result<Declared<'a>, Obstacle>> {
    let analysed = || project.units.iter().filter(|unit| unit.error.is_none());
    let mut by_file: HashMap<Key, HashMap<Key, &Record>> = HashMap::default();
    for record in analysed().flat_map(|unit| &unit.records) {
        if let Some(outline) = &record.outline {
            by_file.entry(outline.extent.start.file).or_default().insert(record.key, record);
        }
    }
    let mut typedefs: HashMap<Key, Vec<&str>> = HashMap::default();
    for note in analysed().flat_map(|unit| &unit.notes) {
        if let Note::Name(Name { word, record, kind: NameKind::Typedef }) = note {
            typedefs.entry(*record).or_default().push(word);
        }
    }
    let mut from_text = UnitFacts::default();
    let find = |&wanted: &&'a Wanted| {
        let (file, line) = wanted.position.ok_or(Cause::NotFound.nowhere())?;
        let lines = sources[file].offset_of(line)..sources[file].offset_of(line + 1);
        let is_on_line = |record: &Record| lines.contains(&(record.site.offset as usize));
        let is_candidate = |record: &&Record| {
            let has_typedef =
                typedefs.get(&record.key).is_some_and(|names| names.contains(&&*wanted.name));
            record.name == wanted.name
                || has_typedef
                || (record.name.is_empty() && is_on_line(record))
        };
        let misfit = |record: &&Record| {
            let names = record.fields.iter().map(|field| &field.name);
            let has_members = names.eq(wanted.members.iter().map(|member| &member.name));
            let distance = (record.site.offset as usize).abs_diff(lines.start);
            (if is_on_line(record) { 0 } else { distance }, !has_members, record.key)
        };
        let records =
            by_file.get(&key_of(sources, file)).into_iter().flat_map(HashMap::values).copied();
        let analysed = records.filter(is_candidate).min_by_key(misfit).map(|record| {
            let study = study(sources, file, record, wanted)?;
            Ok(Declared { wanted, record: record.key, study, is_analysed: true })
        });
        // The build may have had macros under which the file has another declaration of that name.
        let is_other = |found: &Result<Declared, Obstacle>| {
            found.as_ref().is_err_and(|obstacle| obstacle.cause == Cause::Stale)
        };
        let needs_text = analysed.as_ref().is_none_or(is_other);
        let text = needs_text.then(|| unparsed::read(sources, file, wanted, &lines)).flatten();
        let is_new = |record: &Record| {
            let holds = |site| record.outline.as_ref().is_some_and(|own| own.extent.contains(site));
            let mut known = by_file.get(&record.site.file).into_iter().flat_map(HashMap::values);
            !known.any(|own| own.name == record.name && holds(own.site))
        };
        // A macro may hide members from a reader of the text, so a misfit shows no change of the source.
        let unread = |obstacle: Obstacle| match obstacle.cause {
            Cause::Stale | Cause::Unparsed if !wanted.is_named => {
                Obstacle { cause: Cause::Unproven, ..obstacle }.citing(project.why_unseen())
            }
            Cause::Stale => Obstacle { cause: Cause::Unparsed, ..obstacle },
            _ => obstacle,
        };
        let record = match (text, analysed) {
            (Some(Ok(record)), _) if is_new(&record) => record,
            (_, Some(found)) => return found,
            (Some(Err(obstacle)), None) => return Err(unread(obstacle)),
            _ => return Err(Cause::NotFound.at(Place { file, offset: lines.start })),
        };
        let has_all_members = record.fields.len() == wanted.members.len();
        let study = study(sources, file, &record, wanted)
            .map_err(|obstacle| if has_all_members { obstacle } else { unread(obstacle) })?;
        let declared = Declared { wanted, record: record.key, study, is_analysed: false };
        let name = |word: &str| {
            Note::Name(Name { word: word.to_owned(), record: record.key, kind: NameKind::Typedef })
        };
        from_text.notes.extend(wanted.names().map(name));
        from_text.records.push(record);
        Ok(declared)
    };
    let found = wanted.iter().map(find).collect();
    project.units.push(from_text);
    found
}

fn study(
    sources: &Sources,
    file: FileId,
    record: &Record,
    wanted: &Wanted,
) -> Result<Study, Obstacle> {
    let (source, place) = (&sources[file], |offset: u32| Place { file, offset: offset as usize });
    let outline = record.outline.as_ref().ok_or(Cause::NotFound.nowhere())?;
    // libclang read the file itself, and in UTF-16 its offsets would be other ones.
    if outline.extent.end as usize > source.text.len() {
        return Err(Cause::NotEditable.at(place(0)));
    }
    if let Some(site) = record.unnamed_bit_field.filter(|site| site.file == record.site.file) {
        return Err(Cause::UnnamedBitField.at(place(site.offset)));
    }
    let mut study = Study::new(body::read(file, &source.text, outline, wanted)?, wanted)?;
    let members = wanted.members.iter().zip(study.in_source.clone());
    for (built, member) in members.filter(|(built, _)| !built.name.is_empty()) {
        let statement = &study.body.statements[study.body.statement_of(member)];
        let at = study.body.place(statement.code.start);
        let Some(field) = record.fields.iter().find(|field| field.name == built.name) else {
            let name = &built.name;
            study.doubt(at, format!("it has `{name}` only under macros that were not given"));
            continue;
        };
        let is_measured = record.size > 0;
        let has_size =
            built.scalar_bytes.is_none_or(|bytes| bytes == field.size || built.bit_width.is_some());
        let has_line = built.line == 0
            || statement.is_pinned
            || built.line == source.line_at(field.site.offset as usize);
        if !has_line || (is_measured && !(has_size && field.bit_width == built.bit_width)) {
            return Err(Cause::Stale.at(at));
        }
    }
    names::order_by_names(&mut study, &source.text, record, outline);
    // A macro that opens a struct is, as a rule, the header that it shares with others.
    if let Some(first) = study.body.statements.first()
        && first.is_pinned
        && !study.body.members[0].is_conditional
    {
        let obstacle = Cause::Pinned.at(study.body.place(first.code.start));
        study.restrict(Rule::Stay(first.members.clone()), obstacle);
    }
    Ok(study)
}
