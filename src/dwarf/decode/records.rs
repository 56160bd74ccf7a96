//! Decodes one record entry into the model.

use gimli::constants as dw;

use super::decoder::Decoder;
use super::naming::text;
use super::offsets::{bit_offset, byte_offset, offset_slot, scalar_bytes};
use super::types::{self, alignment, record_kind};
use super::{generated, methods, rust};
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::Die;
use crate::dwarf::raw::{Attr, Role};
use crate::model::{
    Access, Base, BaseInfo, Draft, Element, Field, Language, Member, Record, RecordKind, Specials,
    Type, TypeExpr, Variant, Variants, go_alignment, limits,
};

impl Decoder<'_> {
    pub fn record(&mut self, die: Die) -> Result<Draft> {
        let dialect = die.view.index.dialect;
        let size = die
            .constant(Attr::ByteSize)
            .ok_or(Fault::Indescribable("it has no fixed size in bytes"))?;
        if size > limits::TYPE_BYTES {
            return Err(Fault::BadSize(size));
        }
        let mut record = Record::new(self.namer.qualified(die)?, record_kind(&die), dialect, size);
        record.naming = generated::naming(die)?;
        record.source = self.files.source_of(die)?;
        record.declaration.align = alignment(&die)?;
        // clang states what the attribute asked for, which can be less than the record has.
        if dialect.is_gcc() || dialect.language == Language::Rust {
            record.observed.align = record.declaration.align;
        }
        let members = die.children().filter(|child| child.tag() == dw::DW_TAG_member).count();
        record.reserve_members(members);

        let mut draft = Draft::new(die.identity()?, record);
        let state =
            if dialect.language == Language::Rust { rust::members_of_state(die)? } else { None };
        let children;
        (children, draft.record.observed.has_lost_members) =
            state.unwrap_or_else(|| (die.children().collect(), false));
        for child in children {
            match child.tag() {
                dw::DW_TAG_member
                    if child.flag(Attr::Declaration) || child.flag(Attr::External) => {}
                dw::DW_TAG_member => self.read_member(child, &mut draft)?,
                dw::DW_TAG_inheritance => self.read_base(child, &mut draft)?,
                dw::DW_TAG_variant_part => self.read_variants(child, &mut draft)?,
                dw::DW_TAG_subprogram if dialect.is_cpp() => {
                    methods::read_method(die, child, &mut draft.record, &mut self.namer)?;
                }
                _ => {}
            }
        }
        if die.is_template() {
            self.namer.type_arguments(die, &mut draft.record.type_arguments)?;
            draft.record.type_arguments.shrink_to_fit();
        }
        self.finish(die, &mut draft.record)?;
        Ok(draft)
    }

    /// What each language adds.
    fn finish(&mut self, die: Die, record: &mut Record) -> Result<()> {
        if record
            .variants
            .as_ref()
            .is_some_and(|variants| variants.cases.len() != record.members.len())
        {
            return Err(Fault::Indescribable("it has both variants and members of its own"));
        }
        match record.language() {
            _ if die.abbrev.has(Attr::RuntimeClass) => {
                self.request.instance_variables.finish_class(record)?
            }
            Language::C => fill_transparent_union(record),
            Language::Cpp => finish_cpp(die, record)?,
            Language::Rust => rust::finish_record(die, record, &mut self.files)?,
            Language::Go => record.declaration.align = go_alignment(&record.name),
            _ => {}
        }
        Ok(())
    }

    fn read_member(&mut self, die: Die, draft: &mut Draft) -> Result<()> {
        let name = die.name()?;
        let location = fixed_offset(die)?;
        if name.starts_with(b"_vptr") && die.flag(Attr::Artificial) {
            draft.record.observed.vptr = Some(location);
            return Ok(());
        }
        let bit_width = die
            .constant(Attr::BitSize)
            .map(|width| u32::try_from(width).map_err(|_| Fault::BadSize(width)))
            .transpose()?;
        if name.is_empty() && bit_width.is_some() {
            return Ok(());
        }
        let ty = die.ty()?;
        let mut reduced = types::reduce(ty)?;
        if let Some(record) = reduced.record {
            reduced.ty.element = draft.refer_to(self.link_to(record)?);
        }
        let field = Field { bit_width, align: alignment(&die)?, ..Field::new(0, reduced.ty) };
        let mut member =
            Member::new(text(name), self.namer.type_expr(ty)?, access(die, draft.record.kind));
        member.is_embedded = die.flag(Attr::GoEmbedded);
        let position = draft.record.members.len() as u32;
        draft.record.library_typedefs.extend(reduced.library_typedef.map(|name| (position, name)));
        self.read_position(die, &mut member, &mut draft.record);
        draft.record.push_member(member, field, bit_offset(die, location, &field)?);
        Ok(())
    }

    /// For the member that `record` is about to get.
    fn read_position(&mut self, die: Die, member: &mut Member, record: &mut Record) {
        let Some(file) = die.constant(Attr::File).and_then(|index| self.files.path(index)) else {
            return;
        };
        if record.source.as_ref().is_none_or(|source| source.file != *file) {
            record.member_files.push((record.members.len() as u32, file.clone()));
        }
        member.line = die.constant(Attr::Line).unwrap_or(0) as u32;
        member.column = die.constant(Attr::Column).unwrap_or(0).try_into().unwrap_or(0);
    }

    fn read_base(&mut self, die: Die, draft: &mut Draft) -> Result<()> {
        let is_virtual = die.flag(Attr::Virtuality);
        let class = match die.stripped_type()? {
            Some(class) if class.abbrev.role == Role::Record => {
                draft.refer_to(self.link_to(class)?)
            }
            Some(other) if die.language() == Language::Cpp => {
                return Err(Fault::Misplaced(other.tag()));
            }
            _ => Element::Unknown,
        };
        let offset = if is_virtual { None } else { Some(fixed_offset(die)?) };
        let offset_slot = die
            .block(Attr::MemberLocation)
            .and_then(|expression| offset_slot(expression, die.view.unit.file.is_big_endian));
        let access = access(die, draft.record.kind);
        let info = BaseInfo { declared_name: String::new(), access, offset_slot };
        draft.record.push_base(Base { class, is_virtual }, info, offset);
        Ok(())
    }

    fn read_variants(&mut self, part: Die, draft: &mut Draft) -> Result<()> {
        let mut variants = Variants::default();
        for child in part.children() {
            if child.tag() == dw::DW_TAG_member {
                let size = scalar_bytes(types::reduce(child.ty()?)?.ty);
                variants.tag = byte_offset(child)?.zip(size);
                continue;
            }
            for member in child.children().filter(|entry| entry.tag() == dw::DW_TAG_member) {
                self.read_member(member, draft)?;
                variants.cases.push(Variant { discriminant: discriminant(child) });
            }
        }
        draft.record.kind = RecordKind::Enum;
        draft.record.variants = Some(Box::new(variants));
        Ok(())
    }
}

/// A discriminant of 128 bits is written as a block, and only its low half is kept.
fn discriminant(variant: Die) -> Option<u64> {
    match variant.block(Attr::DiscriminantValue) {
        Some(wide) if variant.view.unit.file.is_big_endian => {
            wide.last_chunk().copied().map(u64::from_be_bytes)
        }
        Some(wide) => wide.first_chunk().copied().map(u64::from_le_bytes),
        None => variant.constant(Attr::DiscriminantValue),
    }
}

fn fixed_offset(part: Die) -> Result<u64> {
    byte_offset(part)?.ok_or_else(|| match part.language() {
        Language::Other => Fault::Indescribable("a member's offset is known only at run time"),
        _ => part.unstated(),
    })
}

/// gcc gives a `transparent_union` its size and none of its members. Those bytes are no padding.
fn fill_transparent_union(record: &mut Record) {
    if record.kind == RecordKind::Union
        && record.declaration.dialect.is_gcc()
        && record.members.is_empty()
        && record.observed.size > 0
    {
        let member =
            Member::new("(members not described)".to_owned(), TypeExpr::Unknown, Access::Public);
        record.push_member(member, Field::new(0, Type::UNKNOWN), 0);
    }
}

fn finish_cpp(die: Die, record: &mut Record) -> Result<()> {
    let declaration = &mut record.declaration;
    record.is_passed_by_address = methods::is_passed_by_address(die, declaration.specials)?;
    // A class with virtual bases has a vptr for those alone.
    declaration.introduces_virtual |=
        record.observed.vptr.is_some() && declaration.bases.is_empty();
    if die.constant(Attr::CallingConvention) == Some(dw::DW_CC_pass_by_value.0.into()) {
        declaration.specials =
            declaration.specials.defaulting(Specials::USER_DTOR | Specials::USER_COPY_CTOR);
    }
    generated::finish_cpp(die, record);
    Ok(())
}

fn access(die: Die, owner: RecordKind) -> Access {
    match die.constant(Attr::Access).map(|code| gimli::DwAccess(code as u8)) {
        Some(dw::DW_ACCESS_private) => Access::Private,
        Some(dw::DW_ACCESS_protected) => Access::Protected,
        Some(_) => Access::Public,
        // In gcc's DWARF 2, members are public unless marked, and bases private.
        None if die.view.unit.encoding.version == 2 && die.view.index.dialect.is_gcc() => {
            if die.tag() == dw::DW_TAG_member { Access::Public } else { Access::Private }
        }
        None if owner == RecordKind::Class => Access::Private,
        None => Access::Public,
    }
}
