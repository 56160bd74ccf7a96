//! Facts that need a record's dependencies: what it overrides, which alignment is its own, and
//! where the vtable puts its virtual bases.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::error::LinkError;
use crate::model::{
    ByName, Declaration, Language, Naming, OffsetTable, Program, Record, RecordId, TableImage,
    Type, limits, names,
};

pub fn complete(program: &mut Program, tables: Vec<OffsetTable>) -> Result<(), LinkError> {
    let (checked, with_virtual_bases) =
        rayon::join(|| check_expansion(program), || classes_with_virtual_bases(program));
    checked?;
    let of_record = |position| {
        let id = RecordId::new(position);
        (program[id].observed.align.or(program[id].declaration.align), overrides(program, id))
    };
    let (stated, overrides): (Vec<_>, Vec<_>) =
        (0..program.records.len()).into_par_iter().map(of_record).unzip();
    program.records.par_iter_mut().zip(overrides).for_each(|(record, (overridden, introduces))| {
        drop_inherited_alignment(&mut record.declaration, &stated);
        if !record.virtual_functions.is_empty() {
            record.declaration.introduces_virtual |= introduces;
            record.declaration.overrides = overridden;
        }
    });
    if !tables.is_empty() {
        read_virtual_base_offsets(program, with_virtual_bases, &tables);
    }
    Ok(())
}

/// A symbol cannot tell two classes of one name apart, so those get no image.
pub fn images_by_class(
    program: &Program,
    images: Vec<TableImage>,
) -> HashMap<RecordId, Vec<TableImage>> {
    let may_be_dynamic =
        |record: &Record| !record.bases.is_empty() || !record.virtual_functions.is_empty();
    let canonical =
        |record: &Record| may_be_dynamic(record).then(|| names::canonical(&record.name));
    let canonical: Vec<_> = program.records.par_iter().map(canonical).collect();
    let by_name = ByName::new(&canonical, Option::as_deref);
    let mut by_class: HashMap<RecordId, Vec<TableImage>> = HashMap::default();
    for image in images {
        let namesakes: Vec<u32> = by_name.positions(&image.class).take(2).collect();
        if let [only] = namesakes[..] {
            by_class.entry(RecordId(only)).or_default().push(image);
        }
    }
    by_class
}

fn classes_with_virtual_bases(program: &Program) -> Vec<RecordId> {
    let mut has_them = Vec::with_capacity(program.records.len());
    for record in &program.records {
        has_them.push(record.declaration.bases.iter().any(|base| {
            base.is_virtual || base.class.record().is_some_and(|class| has_them[class.index()])
        }));
    }
    program.ids().filter(|id| has_them[id.index()]).collect()
}

/// Refuses a type whose complete object is too large to spell out.
fn check_expansion(program: &Program) -> Result<(), LinkError> {
    // Counts for each record's non-virtual part.
    let mut counts: Vec<(u64, u64)> = Vec::with_capacity(program.records.len());
    for record in &program.records {
        let (mut subobjects, mut parts) = (1, record.members.len() as u64);
        for base in record.declaration.bases.iter().filter(|base| !base.is_virtual) {
            let (inner, inner_parts) = base.class.record().map_or((1, 0), |id| counts[id.index()]);
            subobjects += inner;
            parts += inner_parts + 1;
        }
        for (field, member) in record.declaration.fields.iter().zip(&record.members) {
            let inner = field.ty.element.record();
            let is_inline =
                |id: &RecordId| member.name.is_empty() || program[*id].naming == Naming::Inline;
            parts += inner.filter(is_inline).map_or(0, |id| counts[id.index()].1);
        }
        for (count, limit, what) in
            [(subobjects, limits::SUBOBJECTS, "base subobjects"), (parts, limits::PARTS, "parts")]
        {
            if count > limit {
                let problem = format!("has more than {limit} {what}, which is the limit");
                return Err(LinkError::new(record, problem));
            }
        }
        counts.push((subobjects, parts));
    }
    Ok(())
}

/// Both compilers copy a type's alignment to each member of that type, and gcc on to the record
/// that holds it. Packing treats a copy differently from an attribute, so the copies go.
fn drop_inherited_alignment(declaration: &mut Declaration, stated: &[Option<u32>]) {
    if declaration.dialect.language == Language::Rust {
        return;
    }
    let stated = |id: RecordId| stated[id.index()];
    let of_type = |ty: &Type| ty.align.or_else(|| stated(ty.element.record()?));
    let bases = declaration.bases.iter().filter_map(|base| stated(base.class.record()?));
    let mut strictest = bases.max();
    for field in &mut declaration.fields {
        strictest = strictest.max(field.align);
        if field.align == of_type(&field.ty) {
            field.align = None;
        }
        if field.ty.align == field.ty.element.record().and_then(stated) {
            field.ty.align = None;
        }
    }
    // Where the record asked for more, `verify` restores that from the stated alignment.
    if declaration.dialect.is_gcc() && strictest.is_some() {
        declaration.align = None;
    }
}

/// The bases that first declared a function which it overrides, and whether it declares a new one.
fn overrides(program: &Program, id: RecordId) -> (Vec<RecordId>, bool) {
    let record = &program[id];
    let mut overrides = Vec::new();
    let mut introduces = false;
    let mut seen = HashMap::default();
    for function in &record.virtual_functions {
        seen.clear();
        let mut first_declarers = Vec::new();
        let is_declarer = |class: RecordId| {
            program[class].virtual_functions.iter().any(|other| function.overrides(other))
        };
        introduces |= !bases_declare(program, id, &is_declarer, &mut seen, &mut first_declarers);
        if !function.is_destructor() && !function.is_pure {
            overrides.extend(first_declarers);
        }
    }
    overrides.sort_unstable();
    overrides.dedup();
    (overrides, introduces)
}

/// Whether any base of `class` is a declarer. Collects the declarers that have none above them.
fn bases_declare(
    program: &Program,
    class: RecordId,
    is_declarer: &impl Fn(RecordId) -> bool,
    seen: &mut HashMap<RecordId, bool>,
    first: &mut Vec<RecordId>,
) -> bool {
    let mut any = false;
    for base in program[class].declaration.bases.iter().filter_map(|base| base.class.record()) {
        if !seen.contains_key(&base) {
            let above = bases_declare(program, base, is_declarer, seen, first);
            let here = !above && is_declarer(base);
            if here {
                first.push(base);
            }
            seen.insert(base, above || here);
        }
        any |= seen[&base];
    }
    any
}

fn read_virtual_base_offsets(
    program: &mut Program,
    classes: Vec<RecordId>,
    tables: &[OffsetTable],
) {
    let mut by_name: HashMap<String, (Vec<RecordId>, Vec<&OffsetTable>)> = HashMap::default();
    for id in classes {
        by_name.entry(names::canonical(&program[id].name)).or_default().0.push(id);
    }
    for table in tables {
        if let Some((_, found)) = by_name.get_mut(&table.class) {
            found.push(table);
        }
    }
    for (ids, tables) in by_name.into_values() {
        // A symbol cannot tell two classes of one name apart.
        if let [id] = ids[..] {
            let mut offsets = Vec::new();
            follow_slots(program, id, 0, &tables, &mut offsets, &mut HashSet::default());
            offsets.retain(|&(_, offset)| offset <= program[id].observed.size);
            program.records[id.index()].observed.virtual_bases = offsets;
        }
    }
}

/// Does what the generated code does: reads each virtual base's offset through the vptr of the
/// subobject that names it.
fn follow_slots(
    program: &Program,
    class: RecordId,
    at: u64,
    tables: &[&OffsetTable],
    offsets: &mut Vec<(RecordId, u64)>,
    found: &mut HashSet<RecordId>,
) {
    let record = &program[class];
    for (position, base) in record.declaration.bases.iter().enumerate() {
        let Some(id) = base.class.record() else { continue };
        if let Some(offset) = record.observed.base_bytes[position] {
            follow_slots(program, id, at.saturating_add(offset), tables, offsets, found);
            continue;
        }
        let read = |table: &&OffsetTable| {
            let word = (record.bases[position].offset_slot? / table.word_size).checked_sub(1)?;
            at.checked_add_signed(*table.words.get(word as usize)?)
        };
        let offset = tables.iter().filter(|table| table.subobject == at).find_map(read);
        if let Some(offset) = offset
            && found.insert(id)
        {
            offsets.push((id, offset));
            follow_slots(program, id, offset, tables, offsets, found);
        }
    }
}
