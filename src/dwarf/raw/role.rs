//! Sorts entries by what the index does with them.

use gimli::{DwTag, constants as dw};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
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
    Module,
    Other,
}

pub fn role(tag: DwTag) -> Role {
    match tag {
        dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => Role::Record,
        dw::DW_TAG_typedef | dw::DW_TAG_template_alias => Role::Typedef,
        dw::DW_TAG_enumeration_type => Role::Enumeration,
        dw::DW_TAG_member
        | dw::DW_TAG_inheritance
        | dw::DW_TAG_variant_part
        | dw::DW_TAG_variant => Role::Part,
        dw::DW_TAG_module => Role::Module,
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
