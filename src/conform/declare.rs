//! Gives the engine a generated class as a declaration.

use super::leaf_types::CHAR;
use super::spec::{Class, Family, Kind, Special};
use crate::abi::Target;
use crate::model::{
    Base, Declaration, Dialect, Element, Field, RecordId, ScalarKind, Specials, Type, VtordispMode,
};

pub fn declare(family: &Family, at: usize, dialect: Dialect, target: &Target) -> Declaration {
    let (class, record) = (&family.classes[at], |at| Element::Record(RecordId::new(at)));
    let field = |(position, member): (usize, &super::spec::Member)| {
        let (ty, bit_width) = match member.kind {
            Kind::Leaf(leaf) => (leaf.ty(target, &dialect), None),
            Kind::Bits { ty, width, .. } => (ty.ty(target, &dialect), Some(width)),
            Kind::Class(class) => (Type::of(record(class)), None),
            Kind::Reference => (Type::scalar(ScalarKind::Reference, target.pointer), None),
            Kind::Initialised => (CHAR.ty(target, &dialect), None),
        };
        Field {
            origin: member.is_named().then_some(position as u32),
            ty: Type { extent: member.extent, ..ty },
            bit_width,
            align: member.align,
            is_packed: member.is_packed,
            no_unique_address: member.no_unique_address,
        }
    };
    Declaration {
        bases: class
            .bases
            .iter()
            .map(|base| Base { class: record(base.class), is_virtual: base.is_virtual })
            .collect(),
        fields: class.members.iter().enumerate().map(field).collect(),
        is_packed: class.is_packed,
        pack: class.pack,
        align: class.align,
        introduces_virtual: class.introduces_virtual,
        overrides: family.overridden(at).into_iter().map(RecordId::new).collect(),
        specials: specials(class, dialect),
        empty_bases: class.empty_bases,
        bit_field_layout: class.bit_field_layout,
        vtordisp: class.vtordisp.unwrap_or(VtordispMode::Default),
        ..Declaration::new(dialect, class.is_union)
    }
}

fn specials(class: &Class, dialect: Dialect) -> Specials {
    let functions = class.special.map_or(Specials::NONE, |special| match special {
        Special::Constructor => Specials::USER_DEFAULT_CTOR,
        Special::ConvertingConstructor => Specials::USER_OTHER_CTOR,
        Special::Destructor => Specials::USER_DTOR,
        Special::CopyAssignment => Specials::USER_COPY_ASSIGN,
        Special::MoveAssignment => Specials::USER_MOVE_ASSIGN,
        Special::DefaultedConstructor => Specials::DEFAULTED_DEFAULT_CTOR,
        Special::ExplicitDefaultedConstructor => {
            Specials::DEFAULTED_DEFAULT_CTOR | Specials::EXPLICIT_CTOR
        }
        Special::DefaultedCopyConstructor => Specials::DEFAULTED_OTHER_CTOR,
        Special::DefaultedDestructor => Specials::DEFAULTED_DTOR,
        Special::DefaultedAssignment => Specials::DEFAULTED_ASSIGN,
    });
    // To gcc an unnamed bit-field has an access, like any member.
    let (public, private) =
        class.members.split_at(class.private_from.unwrap_or(usize::MAX).min(class.members.len()));
    let [has_public, has_private] = [public, private]
        .map(|members| members.iter().any(|member| member.is_named() || dialect.is_gcc()));
    [
        (has_private, Specials::NON_PUBLIC_DATA),
        (has_private && has_public, Specials::MIXED_ACCESS),
        (class.has(Kind::Reference), Specials::REFERENCE_MEMBER),
        (class.has(Kind::Initialised), Specials::MEMBER_INITIALISER),
    ]
    .into_iter()
    .filter(|&(applies, _)| applies)
    .fold(functions, |all, (_, special)| all | special)
}
