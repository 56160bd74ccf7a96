//! A plan for each abbreviation: how to step over an entry, and where each wanted attribute lies.
//!
//! Most entries have a fixed size, so that skipping one is a single addition, and reading one
//! attribute touches no other.

use gimli::{DwAt, DwForm, DwTag, Encoding, constants as dw};

use super::bytes::Reader;
use super::identity::pointer_identity;
use super::member::{MemberPlan, NameForm, REACH, Slot};
use super::{Fault, Result};

/// Compilers number abbreviations from 1, without gaps.
const MAX_CODE: u64 = 1 << 20;
const ABSENT: u8 = u8::MAX;
const VARIES: u32 = u32::MAX;

macro_rules! attributes {
    ($($name:ident = $($code:ident)|+,)*) => {
        /// The attributes that the reader uses.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Attr { $($name,)* }

        const ATTRIBUTES: usize = [$(Attr::$name,)*].len();

        fn wanted(code: DwAt) -> Option<Attr> {
            match code {
                $($(dw::$code)|+ => Some(Attr::$name),)*
                _ => None,
            }
        }
    };
}

attributes! {
    Name = DW_AT_name,
    Type = DW_AT_type,
    MemberLocation = DW_AT_data_member_location,
    Sibling = DW_AT_sibling,
    ByteSize = DW_AT_byte_size,
    BitSize = DW_AT_bit_size,
    BitOffset = DW_AT_bit_offset,
    DataBitOffset = DW_AT_data_bit_offset,
    Alignment = DW_AT_alignment,
    Declaration = DW_AT_declaration,
    Artificial = DW_AT_artificial,
    Access = DW_AT_accessibility,
    Virtuality = DW_AT_virtuality,
    VtableSlot = DW_AT_vtable_elem_location,
    Origin = DW_AT_specification | DW_AT_abstract_origin | DW_AT_extension,
    Signature = DW_AT_signature,
    File = DW_AT_decl_file,
    Line = DW_AT_decl_line,
    Count = DW_AT_count,
    UpperBound = DW_AT_upper_bound,
    LowerBound = DW_AT_lower_bound,
    Vector = DW_AT_GNU_vector,
    Encoding = DW_AT_encoding,
    Location = DW_AT_location,
    External = DW_AT_external,
    Defaulted = DW_AT_defaulted,
    Deleted = DW_AT_deleted,
    Explicit = DW_AT_explicit,
    CallingConvention = DW_AT_calling_convention,
    ContainingType = DW_AT_containing_type,
    DiscriminantValue = DW_AT_discr_value,
    ConstValue = DW_AT_const_value,
    TemplateName = DW_AT_GNU_template_name,
    Import = DW_AT_import,
    Language = DW_AT_language,
    Producer = DW_AT_producer,
    BuildFolder = DW_AT_comp_dir,
    LineTable = DW_AT_stmt_list,
    StringOffsets = DW_AT_str_offsets_base,
    SplitName = DW_AT_dwo_name | DW_AT_GNU_dwo_name,
    SplitId = DW_AT_GNU_dwo_id,
}

/// What an attribute's number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Constant,
    /// An offset in this unit.
    UnitRef,
    /// An offset in `.debug_info`.
    SectionRef,
    SupplementRef,
    SignatureRef,
    String,
    LineString,
    SupplementString,
    StringIndex,
    /// The number is the offset in this unit of a string, or of a block.
    InlineString,
    Block,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Width {
    Bytes(u8),
    /// The value is in the abbreviation.
    Implicit,
    Sixteen,
    Unsigned,
    Signed,
    String,
    /// A block after its length, which takes this many bytes; zero for LEB128.
    Block(u8),
    Indirect,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub class: Class,
    /// A negative constant is in two's complement.
    pub number: u64,
    /// The length of a block.
    pub length: u32,
}

#[derive(Clone, Copy)]
struct Spec {
    class: Class,
    width: Width,
    /// Bytes from the first attribute, or `VARIES`.
    at: u32,
    implicit: u64,
}

/// What the index does with an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// No such abbreviation.
    Missing,
    /// Not indexed, though its children may be.
    Ignored,
    /// Nothing under it matters.
    Opaque,
    Record,
    Typedef,
    Enumeration,
    /// A member, a base, or a Rust enum's variant.
    Part,
    Function,
    FunctionType,
    Variable,
    TemplateParameter,
    Other,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub tag: DwTag,
    pub role: Role,
    pub has_children: bool,
    /// It is indexed, has no children, and is no subject.
    pub is_plain_leaf: bool,
    pub member: Option<MemberPlan>,
    /// The identity of every entry of this kind, where the abbreviation alone decides it. Else 0.
    pub identity: u64,
    /// Bytes after the last attribute of varying size; all of them if there is none.
    fixed_tail: u32,
    first_spec: u32,
    /// Its range of `Plans::skips`.
    skips: (u32, u32),
    present: u64,
    slots: [u8; ATTRIBUTES],
}

impl Plan {
    const MISSING: Self = Self {
        tag: dw::DW_TAG_null,
        role: Role::Missing,
        has_children: false,
        is_plain_leaf: false,
        member: None,
        identity: 0,
        fixed_tail: 0,
        first_spec: 0,
        skips: (0, 0),
        present: 0,
        slots: [ABSENT; ATTRIBUTES],
    };

    #[inline(always)]
    pub fn has(&self, attr: Attr) -> bool {
        self.present & 1 << attr as u8 != 0
    }

    #[inline(always)]
    pub fn has_any<const N: usize>(&self, attrs: [Attr; N]) -> bool {
        self.present & attrs.iter().fold(0, |mask, &attr| mask | 1 << attr as u8) != 0
    }
}

pub struct Plans {
    /// Indexed by abbreviation code.
    plans: Vec<Plan>,
    specs: Vec<Spec>,
    /// Fixed bytes, then one attribute of varying size.
    skips: Vec<(u32, Width)>,
    encoding: Encoding,
    is_big_endian: bool,
}

impl Plans {
    pub fn parse(table: &[u8], encoding: Encoding, is_big_endian: bool) -> Result<Self> {
        let (plans, specs) = (Vec::with_capacity(256), Vec::with_capacity(1024));
        let mut plans = Self { plans, specs, skips: Vec::new(), encoding, is_big_endian };
        let mut reader = Reader::new(table, 0);
        while reader.at < table.len() {
            let code = reader.unsigned()?;
            if code == 0 {
                break;
            } else if code > MAX_CODE.min(table.len() as u64) {
                return Err(Fault::BadAbbreviation);
            }
            let plan = plans.parse_one(&mut reader).map_err(|_| Fault::BadAbbreviation)?;
            if plans.plans.len() <= code as usize {
                plans.plans.resize(code as usize + 1, Plan::MISSING);
            }
            plans.plans[code as usize] = plan;
        }
        Ok(plans)
    }

    fn parse_one(&mut self, reader: &mut Reader) -> Result<Plan> {
        let tag = DwTag(reader.unsigned()? as u16);
        let first_skip = self.skips.len() as u32;
        let mut plan = Plan {
            tag,
            role: role(tag),
            has_children: reader.byte()? != 0,
            first_spec: self.specs.len() as u32,
            ..Plan::MISSING
        };
        for position in 0..ABSENT {
            let (name, form) = (DwAt(reader.unsigned()? as u16), DwForm(reader.unsigned()? as u16));
            if name == dw::DW_AT_null && form == dw::DW_FORM_null {
                plan.skips = (first_skip, self.skips.len() as u32);
                plan.member = (tag == dw::DW_TAG_member).then(|| self.member_plan(&plan)).flatten();
                plan.is_plain_leaf = !plan.has_children
                    && matches!(plan.role, Role::Other | Role::Part | Role::Function);
                plan.identity = self.identity(&plan).unwrap_or(0);
                return Ok(plan);
            }
            let implicit =
                if form == dw::DW_FORM_implicit_const { reader.signed()? as u64 } else { 1 };
            let (class, width) = classify(form, self.encoding)?;
            let at = if self.skips.len() as u32 == first_skip { plan.fixed_tail } else { VARIES };
            self.specs.push(Spec { class, width, at, implicit });
            match width {
                Width::Bytes(size) => plan.fixed_tail += u32::from(size),
                Width::Sixteen => plan.fixed_tail += 16,
                Width::Implicit => {}
                _ => self.skips.push((std::mem::take(&mut plan.fixed_tail), width)),
            }
            if let Some(attr) = wanted(name) {
                plan.present |= 1 << attr as u8;
                plan.slots[attr as usize] = position;
            }
        }
        Err(Fault::BadAbbreviation)
    }

    fn identity(&self, plan: &Plan) -> Option<u64> {
        let size = self.spec(plan, Attr::ByteSize);
        let is_known =
            size.is_none_or(|it| it.width == Width::Implicit) && !plan.has(Attr::Signature);
        pointer_identity(plan.tag, size.map(|it| it.implicit)).filter(|_| is_known)
    }

    fn member_plan(&self, plan: &Plan) -> Option<MemberPlan> {
        use Attr::{Alignment, BitOffset, BitSize, DataBitOffset, Declaration, External};
        let is_plain =
            !plan.has_any([Alignment, BitOffset, BitSize, DataBitOffset, Declaration, External])
                && !plan.has_children;
        let is_usual = !self.is_big_endian
            && self.encoding.format.word_size() == 4
            && plan.slots[Attr::Name as usize] == 0;
        let (name, rest) = self.specs[plan.first_spec as usize..]
            .split_first()
            .filter(|_| is_plain && is_usual)?;
        let name = match (name.class, name.width) {
            (Class::String, _) => NameForm::Offset,
            (Class::StringIndex, Width::Bytes(size)) => NameForm::Index(size),
            (Class::InlineString, _) => NameForm::Inline,
            _ => return None,
        };
        let size = |spec: &Spec| match spec.width {
            Width::Bytes(size) => Some(usize::from(size)),
            Width::Implicit => Some(0),
            _ => None,
        };
        let slot = |attr: Attr, class: Class| {
            let Some((spec, before)) =
                rest.get(..usize::from(plan.slots[attr as usize])).and_then(<[Spec]>::split_last)
            else {
                return Some(Slot::default()).filter(|_| class == Class::Constant);
            };
            let at = before
                .iter()
                .map(size)
                .sum::<Option<usize>>()
                .filter(|&at| at < REACH && spec.class == class)? as u8;
            Some(match size(spec).filter(|&size| size <= 4)? {
                0 => Slot { at, mask: 0, implicit: u32::try_from(spec.implicit).ok()? },
                size => Slot { at, mask: u32::MAX >> (32 - 8 * size), implicit: 0 },
            })
        };
        let (location, access) =
            (slot(Attr::MemberLocation, Class::Constant)?, slot(Attr::Access, Class::Constant)?);
        let length = u8::try_from(rest.iter().map(size).sum::<Option<usize>>()?).ok()?;
        Some(MemberPlan { name, length, ty: slot(Attr::Type, Class::UnitRef)?, location, access })
    }

    pub fn refers_to_other_units(&self) -> bool {
        let is_far =
            |class| matches!(class, Class::SectionRef | Class::SupplementRef | Class::SignatureRef);
        self.specs.iter().any(|spec| is_far(spec.class) || spec.width == Width::Indirect)
    }

    #[inline(always)]
    pub fn get(&self, code: u64) -> Result<&Plan> {
        self.plans
            .get(code as usize)
            .filter(|plan| plan.role != Role::Missing)
            .ok_or(Fault::BadAbbreviation)
    }

    #[inline(always)]
    pub fn member(&self, code: u64) -> Option<&MemberPlan> {
        self.plans.get(code as usize)?.member.as_ref()
    }

    /// The plan for a code that `get` has accepted.
    #[inline(always)]
    pub fn known(&self, code: u32) -> &Plan {
        &self.plans[code as usize]
    }

    /// Steps from an entry's first attribute to the next entry.
    #[inline(always)]
    pub fn skip(&self, plan: &Plan, reader: &mut Reader) -> Result<()> {
        if plan.skips.0 != plan.skips.1 {
            for &(fixed, width) in &self.skips[plan.skips.0 as usize..plan.skips.1 as usize] {
                reader.at += fixed as usize;
                match width {
                    Width::String => reader.skip_short_string()?,
                    Width::Block(0) => {
                        let length = reader.unsigned()?;
                        reader.take(length)?;
                    }
                    _ => drop(self.read_varying(Class::Other, width, reader)?),
                }
            }
        }
        reader.at += plan.fixed_tail as usize;
        Ok(())
    }

    #[inline(always)]
    pub fn is_constant(&self, plan: &Plan, attr: Attr) -> bool {
        self.spec(plan, attr).is_some_and(|spec| spec.class == Class::Constant)
    }

    #[inline(always)]
    fn spec(&self, plan: &Plan, attr: Attr) -> Option<&Spec> {
        plan.has(attr)
            .then(|| &self.specs[plan.first_spec as usize + usize::from(plan.slots[attr as usize])])
    }

    /// Reads one attribute of the entry whose first attribute `reader` is at.
    #[inline(always)]
    pub fn value(&self, plan: &Plan, attr: Attr, mut reader: Reader) -> Option<Value> {
        if !plan.has(attr) {
            return None;
        }
        let position = plan.first_spec as usize + usize::from(plan.slots[attr as usize]);
        let spec = &self.specs[position];
        if spec.at == VARIES {
            return self.walk_to(plan.first_spec as usize, position, reader).ok();
        }
        reader.at += spec.at as usize;
        self.read(spec, &mut reader).ok()
    }

    fn walk_to(&self, first: usize, position: usize, mut reader: Reader) -> Result<Value> {
        for spec in &self.specs[first..position] {
            match spec.width {
                Width::Bytes(size) => reader.at += usize::from(size),
                Width::Implicit => {}
                Width::String => reader.skip_short_string()?,
                width => drop(self.read_varying(spec.class, width, &mut reader)?),
            }
        }
        self.read(&self.specs[position], &mut reader)
    }

    #[inline(always)]
    fn read(&self, spec: &Spec, reader: &mut Reader) -> Result<Value> {
        let number = match spec.width {
            Width::Bytes(size) => reader.fixed(size, self.is_big_endian)?,
            Width::Implicit => spec.implicit,
            Width::String => reader.at as u64,
            width => return self.read_varying(spec.class, width, reader),
        };
        Ok(Value { class: spec.class, number, length: 0 })
    }

    fn read_varying(&self, class: Class, width: Width, reader: &mut Reader) -> Result<Value> {
        let (start, mut length) = (reader.at as u64, 0);
        let number = match width {
            Width::Bytes(size) => reader.fixed(size, self.is_big_endian)?,
            Width::Implicit => 1,
            Width::Sixteen => reader.take(16).map(|_| 0)?,
            Width::Unsigned => reader.unsigned()?,
            Width::Signed => reader.signed()? as u64,
            Width::String => reader.string().map(|_| start)?,
            Width::Block(prefix) => {
                length = if prefix == 0 {
                    reader.unsigned()?
                } else {
                    reader.fixed(prefix, self.is_big_endian)?
                };
                let start = reader.at as u64;
                reader.take(length).map(|_| start)?
            }
            Width::Indirect => {
                return match classify(DwForm(reader.unsigned()? as u16), self.encoding)? {
                    (_, Width::Indirect) => Err(Fault::BadAbbreviation),
                    (class, width) => self.read_varying(class, width, reader),
                };
            }
        };
        Ok(Value { class, number, length: length as u32 })
    }
}

fn role(tag: DwTag) -> Role {
    match tag {
        dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => Role::Record,
        dw::DW_TAG_typedef | dw::DW_TAG_template_alias => Role::Typedef,
        dw::DW_TAG_enumeration_type => Role::Enumeration,
        dw::DW_TAG_member
        | dw::DW_TAG_inheritance
        | dw::DW_TAG_variant_part
        | dw::DW_TAG_variant => Role::Part,
        dw::DW_TAG_subprogram => Role::Function,
        dw::DW_TAG_variable => Role::Variable,
        dw::DW_TAG_template_type_parameter
        | dw::DW_TAG_template_value_parameter
        | dw::DW_TAG_GNU_template_parameter_pack
        | dw::DW_TAG_GNU_template_template_param => Role::TemplateParameter,
        dw::DW_TAG_subroutine_type => Role::FunctionType,
        dw::DW_TAG_inlined_subroutine | dw::DW_TAG_call_site | dw::DW_TAG_GNU_call_site => {
            Role::Opaque
        }
        dw::DW_TAG_lexical_block
        | dw::DW_TAG_enumerator
        | dw::DW_TAG_formal_parameter
        | dw::DW_TAG_unspecified_parameters
        | dw::DW_TAG_label
        | dw::DW_TAG_call_site_parameter
        | dw::DW_TAG_GNU_call_site_parameter
        | dw::DW_TAG_GNU_formal_parameter_pack
        | dw::DW_TAG_imported_declaration
        | dw::DW_TAG_imported_module
        | dw::DW_TAG_imported_unit => Role::Ignored,
        _ => Role::Other,
    }
}

#[inline(always)]
fn classify(form: DwForm, encoding: Encoding) -> Result<(Class, Width)> {
    let offset = Width::Bytes(encoding.format.word_size());
    let address = Width::Bytes(encoding.address_size.clamp(1, 8));
    Ok(match form {
        dw::DW_FORM_data1 | dw::DW_FORM_flag => (Class::Constant, Width::Bytes(1)),
        dw::DW_FORM_data2 => (Class::Constant, Width::Bytes(2)),
        dw::DW_FORM_data4 => (Class::Constant, Width::Bytes(4)),
        dw::DW_FORM_data8 => (Class::Constant, Width::Bytes(8)),
        dw::DW_FORM_udata => (Class::Constant, Width::Unsigned),
        dw::DW_FORM_sdata => (Class::Constant, Width::Signed),
        dw::DW_FORM_sec_offset => (Class::Constant, offset),
        dw::DW_FORM_implicit_const | dw::DW_FORM_flag_present => (Class::Constant, Width::Implicit),
        dw::DW_FORM_ref1 => (Class::UnitRef, Width::Bytes(1)),
        dw::DW_FORM_ref2 => (Class::UnitRef, Width::Bytes(2)),
        dw::DW_FORM_ref4 => (Class::UnitRef, Width::Bytes(4)),
        dw::DW_FORM_ref8 => (Class::UnitRef, Width::Bytes(8)),
        dw::DW_FORM_ref_udata => (Class::UnitRef, Width::Unsigned),
        dw::DW_FORM_ref_addr => {
            (Class::SectionRef, if encoding.version == 2 { address } else { offset })
        }
        dw::DW_FORM_GNU_ref_alt => (Class::SupplementRef, offset),
        dw::DW_FORM_ref_sup4 => (Class::SupplementRef, Width::Bytes(4)),
        dw::DW_FORM_ref_sup8 => (Class::SupplementRef, Width::Bytes(8)),
        dw::DW_FORM_ref_sig8 => (Class::SignatureRef, Width::Bytes(8)),
        dw::DW_FORM_string => (Class::InlineString, Width::String),
        dw::DW_FORM_strp => (Class::String, offset),
        dw::DW_FORM_line_strp => (Class::LineString, offset),
        dw::DW_FORM_strp_sup | dw::DW_FORM_GNU_strp_alt => (Class::SupplementString, offset),
        dw::DW_FORM_strx | dw::DW_FORM_GNU_str_index => (Class::StringIndex, Width::Unsigned),
        dw::DW_FORM_strx1 => (Class::StringIndex, Width::Bytes(1)),
        dw::DW_FORM_strx2 => (Class::StringIndex, Width::Bytes(2)),
        dw::DW_FORM_strx3 => (Class::StringIndex, Width::Bytes(3)),
        dw::DW_FORM_strx4 => (Class::StringIndex, Width::Bytes(4)),
        dw::DW_FORM_block | dw::DW_FORM_exprloc => (Class::Block, Width::Block(0)),
        dw::DW_FORM_block1 => (Class::Block, Width::Block(1)),
        dw::DW_FORM_block2 => (Class::Block, Width::Block(2)),
        dw::DW_FORM_block4 => (Class::Block, Width::Block(4)),
        dw::DW_FORM_addr => (Class::Other, address),
        dw::DW_FORM_addrx1 => (Class::Other, Width::Bytes(1)),
        dw::DW_FORM_addrx2 => (Class::Other, Width::Bytes(2)),
        dw::DW_FORM_addrx3 => (Class::Other, Width::Bytes(3)),
        dw::DW_FORM_addrx4 => (Class::Other, Width::Bytes(4)),
        dw::DW_FORM_addrx
        | dw::DW_FORM_GNU_addr_index
        | dw::DW_FORM_loclistx
        | dw::DW_FORM_rnglistx => (Class::Other, Width::Unsigned),
        dw::DW_FORM_data16 => (Class::Other, Width::Sixteen),
        dw::DW_FORM_indirect => (Class::Other, Width::Indirect),
        _ => return Err(Fault::BadAbbreviation),
    })
}
