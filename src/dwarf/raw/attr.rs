//! The attributes that the reader uses, numbered densely.

#![allow(non_upper_case_globals)]

use gimli::constants::*;

const DW_AT_go_embedded_field: DwAt = DwAt(0x2903);

macro_rules! attributes {
    ($($name:ident = $($code:ident)|+,)*) => {
        /// The attributes that the reader uses.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Attr { $($name,)* }

        pub const ATTRIBUTES: usize = [$(Attr::$name,)*].len();

        pub fn wanted(code: DwAt) -> Option<Attr> {
            match code {
                $($($code)|+ => Some(Attr::$name),)*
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
    Column = DW_AT_decl_column,
    LinkageName = DW_AT_linkage_name | DW_AT_MIPS_linkage_name,
    EnumClass = DW_AT_enum_class,
    Count = DW_AT_count,
    UpperBound = DW_AT_upper_bound,
    LowerBound = DW_AT_lower_bound,
    BitStride = DW_AT_bit_stride,
    DataLocation = DW_AT_data_location,
    RuntimeClass = DW_AT_APPLE_runtime_class,
    CompleteClass = DW_AT_APPLE_objc_complete_type,
    Vector = DW_AT_GNU_vector,
    Encoding = DW_AT_encoding,
    Location = DW_AT_location,
    Code = DW_AT_low_pc | DW_AT_ranges,
    External = DW_AT_external,
    Defaulted = DW_AT_defaulted,
    Deleted = DW_AT_deleted,
    Explicit = DW_AT_explicit,
    Prototyped = DW_AT_prototyped,
    RvalueThis = DW_AT_rvalue_reference,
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
    AddressBase = DW_AT_addr_base | DW_AT_GNU_addr_base,
    DwoName = DW_AT_dwo_name | DW_AT_GNU_dwo_name,
    GoEmbedded = DW_AT_go_embedded_field,
    DwoId = DW_AT_GNU_dwo_id,
}

#[derive(Clone, Copy)]
pub struct AttrSet(u64);

const _: () = assert!(ATTRIBUTES <= u64::BITS as usize);

impl AttrSet {
    pub const EMPTY: Self = Self(0);

    #[inline(always)]
    pub fn with(self, attr: Attr) -> Self {
        Self(self.0 | 1 << attr as u8)
    }

    #[inline(always)]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
