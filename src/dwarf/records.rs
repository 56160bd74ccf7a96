//! Decodes one record entry into the model.

use gimli::{DwOp, constants as dw};

use super::bytes::Reader;
use super::die::Die;
use super::lines::Files;
use super::naming::{Namer, is_nameless, text};
use super::plan::{Attr, Role};
use super::types::{self, alignment, record_kind};
use super::{Fault, Result, methods};
use crate::model::{
    Access, Base, BaseInfo, Draft, Element, Field, Language, Link, Member, Naming, Record,
    RecordKind, Specials, Type, Variant, Variants, limits,
};

pub struct Decoder<'a> {
    pub namer: Namer,
    pub files: Files<'a>,
}

impl<'a> Decoder<'a> {
    pub fn link_to(&mut self, record: Die) -> Result<Link> {
        Ok(match record.is_defined_record() {
            true => Link::Defined(record.identity()?),
            false => Link::Declared(self.namer.qualified(record)?),
        })
    }

    pub fn decode(&mut self, die: Die<'a>) -> Result<Draft> {
        let dialect = die.view.index.dialect;
        let size = die
            .constant(Attr::ByteSize)
            .filter(|&size| size <= limits::TYPE_BYTES)
            .ok_or(Fault::BadValue)?;
        let mut record = Record::new(self.namer.qualified(die)?, record_kind(&die), dialect, size);
        record.naming = naming(die)?;
        record.source = self.files.source_of(die)?;
        record.declaration.align = alignment(&die)?;
        // clang states what the attribute asked for, which can be less than the record has.
        if dialect.is_gcc() || dialect.language == Language::Rust {
            record.observed.align = record.declaration.align;
        }
        let members = die.children().filter(|child| child.tag() == dw::DW_TAG_member).count();
        record.members.reserve_exact(members);
        record.declaration.fields.reserve_exact(members);
        record.observed.member_bits.reserve_exact(members);

        let mut draft = Draft::new(die.identity()?, record);
        for child in die.children() {
            match child.tag() {
                dw::DW_TAG_member
                    if child.flag(Attr::Declaration) || child.flag(Attr::External) => {}
                dw::DW_TAG_member => self.read_member(child, &mut draft)?,
                dw::DW_TAG_inheritance => self.read_base(child, &mut draft)?,
                dw::DW_TAG_variant_part => self.read_variants(child, &mut draft)?,
                // The hash did not cover functions, so damage in one must not decide the unit's fate.
                dw::DW_TAG_subprogram if dialect.is_cpp() => {
                    _ = methods::read_method(die, child, &mut draft.record);
                }
                _ => {}
            }
        }
        finish(die, &mut draft.record);
        Ok(draft)
    }

    fn linked_type(&mut self, of: Die, draft: &mut Draft) -> Result<Type> {
        let mut reduced = types::reduce(of.ty()?)?;
        if let Some(record) = reduced.record {
            reduced.ty.element = draft.refer_to(self.link_to(record)?);
        }

        Ok(reduced.ty)
    }

    fn read_member(&mut self, die: Die, draft: &mut Draft) -> Result<()> {
        let name = die.name()?;
        let location = byte_offset(die)?.ok_or(Fault::BadValue)?;
        if name.starts_with(b"_vptr") && die.flag(Attr::Artificial) {
            draft.record.observed.vptr = Some(location);
            return Ok(());
        }
        let bit_width = die
            .constant(Attr::BitSize)
            .map(|width| u32::try_from(width).map_err(|_| Fault::BadValue))
            .transpose()?;
        if name.is_empty() && bit_width.is_some() {
            return Ok(());
        }
        let ty = self.linked_type(die, draft)?;
        let field = Field { bit_width, align: alignment(&die)?, ..Field::new(0, ty) };
        let member =
            Member::new(text(name), self.namer.spell(die.ty()?)?, access(die, draft.record.kind));
        draft.record.push_member(member, field, bit_offset(die, location, &field)?);
        Ok(())
    }

    fn read_base(&mut self, die: Die, draft: &mut Draft) -> Result<()> {
        let is_virtual = die.flag(Attr::Virtuality);
        let class = match die.stripped_type()?.filter(|class| class.plan.role == Role::Record) {
            Some(class) => draft.refer_to(self.link_to(class)?),
            None => Element::Unknown,
        };
        let offset =
            if is_virtual { None } else { Some(byte_offset(die)?.ok_or(Fault::BadValue)?) };
        let offset_slot = die
            .block(Attr::MemberLocation)
            .and_then(|it| offset_slot(it, die.view.unit.file.is_big_endian));
        let record = &mut draft.record;
        record.declaration.bases.push(Base { class, is_virtual });
        record.bases.push(BaseInfo {
            declared_name: String::new(),
            access: access(die, record.kind),
            offset_slot,
        });
        record.observed.base_bytes.push(offset);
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
            for member in child.children().filter(|it| it.tag() == dw::DW_TAG_member) {
                self.read_member(member, draft)?;
                let discriminant = child.value(Attr::DiscriminantValue).map(|it| it.number);
                variants.cases.push(Variant { discriminant });
            }
        }
        draft.record.kind = RecordKind::Enum;
        draft.record.variants = Some(Box::new(variants));
        Ok(())
    }
}

fn naming(die: Die) -> Result<Naming> {
    let name = if die.plan.has(Attr::Name) { die.name()? } else { die.declaration()?.name()? };
    let is_generated = match die.view.index.dialect.language {
        // Closures, futures, vtables, tuples and wide pointers.
        Language::Rust => matches!(name.first(), Some(b'{' | b'(' | b'&' | b'*' | b'<')),
        // The linker describes maps, channels, slices and strings as structs.
        Language::Go => {
            name.contains(&b'<')
                || name.starts_with(b"[]")
                || !name.contains(&b'.')
                || name.starts_with(b"noalg.")
        }
        _ => {
            name.starts_with(b"<lambda")
                || name.ends_with(b".Frame")
                || name.ends_with(b"coro_frame_ty")
        }
    };
    Ok(match () {
        () if is_generated || die.flag(Attr::Artificial) => Naming::Generated,
        () if is_nameless(name) && die.node().namer == 0 => Naming::Unnamed,
        () => Naming::Named,
    })
}

fn finish(die: Die, record: &mut Record) {
    let declaration = &mut record.declaration;
    // A class with virtual bases has a vptr for those alone.
    declaration.introduces_virtual |=
        record.observed.vptr.is_some() && declaration.bases.is_empty();
    if die.constant(Attr::CallingConvention) == Some(dw::DW_CC_pass_by_value.0.into()) {
        declaration.specials =
            declaration.specials.defaulting(Specials::USER_DTOR | Specials::USER_COPY_CTOR);
    }
    if declaration.dialect.language == Language::Rust {
        // rustc states every alignment, so only one that exceeds the fields' was asked for.
        let natural = declaration.fields.iter_mut().filter_map(|field| field.align.take()).max();
        declaration.align = declaration.align.filter(|&align| align > natural.unwrap_or(1));
    }
    // Only a closure that captures a pack has two members of one name.
    let repeats_a_name =
        || record.members.windows(2).any(|it| it[0].name == it[1].name && !it[0].name.is_empty());
    let is_in_a_frame = || {
        die.scope().is_some_and(|it| it.plan.role == Role::Record)
            && record.name.contains(".coro_frame_ty::")
    };
    if declaration.dialect.is_cpp()
        && ((record.naming == Naming::Unnamed && repeats_a_name()) || is_in_a_frame())
    {
        record.naming = Naming::Generated;
    }
    if record.naming == Naming::Generated && declaration.dialect.is_cpp() {
        declaration.specials |= Specials::USER_OTHER_CTOR;
        if let Some(scope) = record.name.strip_suffix(record.kind.placeholder()) {
            record.name = format!("{scope}(lambda)");
        }
    }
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

fn scalar_bytes(ty: Type) -> Option<u64> {
    match ty.element {
        Element::Scalar(scalar) => Some(scalar.size.into()),
        _ => None,
    }
}

/// None if the offset is worked out at run time.
fn byte_offset(die: Die) -> Result<Option<u64>> {
    let offset = match die.block(Attr::MemberLocation) {
        None if die.plan.has(Attr::MemberLocation) => die.constant(Attr::MemberLocation),
        None => Some(0),
        Some([op, operand @ ..])
            if matches!(DwOp(*op), dw::DW_OP_plus_uconst | dw::DW_OP_constu) =>
        {
            Some(Reader::new(operand, 0).unsigned()?)
        }
        Some(_) => None,
    };
    Ok(offset.filter(|&offset| offset <= limits::TYPE_BYTES))
}

fn bit_offset(die: Die, location: u64, field: &Field) -> Result<u64> {
    let offset = match (die.constant(Attr::DataBitOffset), die.constant(Attr::BitOffset)) {
        (Some(offset), _) => offset,
        (None, None) => location * 8,
        // The old form counts from the high end of its unit, and is negative in a packed record.
        (None, Some(from_top)) if die.view.unit.file.is_big_endian => {
            (location * 8).wrapping_add(from_top)
        }
        (None, Some(from_top)) => {
            let unit =
                die.constant(Attr::ByteSize).or(scalar_bytes(field.ty)).ok_or(Fault::BadValue)?;
            let end = location.wrapping_add(unit).wrapping_mul(8).wrapping_sub(from_top);
            end.wrapping_sub(field.bit_width.unwrap_or(0).into())
        }
    };
    if offset / 8 <= limits::TYPE_BYTES { Ok(offset) } else { Err(Fault::BadValue) }
}

/// The N of `dup, deref, N, minus, deref, plus`.
fn offset_slot(expression: &[u8], is_big_endian: bool) -> Option<u64> {
    let mut reader =
        Reader::new(expression.strip_prefix(&[dw::DW_OP_dup.0, dw::DW_OP_deref.0])?, 0);
    match DwOp(reader.byte().ok()?) {
        dw::DW_OP_constu => reader.unsigned().ok(),
        dw::DW_OP_const1u => reader.fixed(1, is_big_endian).ok(),
        dw::DW_OP_const2u => reader.fixed(2, is_big_endian).ok(),
        dw::DW_OP_const4u => reader.fixed(4, is_big_endian).ok(),
        DwOp(op) => (dw::DW_OP_lit0.0..=dw::DW_OP_lit31.0)
            .position(|literal| literal == op)
            .map(|it| it as u64),
    }
}
