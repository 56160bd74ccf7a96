//! Turns a type record into a [`TypeExpr`]. CodeView keeps no typedef in a member's type.

use super::built_in::{self, built_in};
use super::codeview::{self as cv, PointerAttributes, Qualifiers};
use super::fault::Result;
use super::leaf::{Leaf, Pointer, PointerMode};
use super::reader::text;
use super::types::Types;
use crate::model::{
    ArrayKind, Budget, BuiltinKind, Definition, PointerKind, Qualifier, RecordKind, TypeExpr,
    TypeName,
};

fn qualified_if(applies: bool, ty: TypeExpr, qualifier: Qualifier) -> TypeExpr {
    if applies { ty.qualified(qualifier) } else { ty }
}

impl Types<'_> {
    pub fn type_expr(&self, index: u32) -> Result<TypeExpr> {
        self.build(index, &mut Budget::default())
    }

    fn build(&self, index: u32, budget: &mut Budget) -> Result<TypeExpr> {
        if !budget.take_node() {
            return Ok(TypeExpr::Unknown);
        }
        Ok(match self.table.leaf(index)? {
            Leaf::BuiltIn(cv::T_PVOID) => {
                TypeExpr::builtin("std::nullptr_t", BuiltinKind::Other, self.target.pointer)
            }
            Leaf::BuiltIn(index) => {
                let plain = built_in(index).map_or(TypeExpr::Unknown, |ty| ty.type_expr());
                let is_direct = built_in::mode(index) == cv::CV_TM_DIRECT;
                if is_direct { plain } else { plain.pointer(PointerKind::Plain) }
            }
            Leaf::Modifier { inner, qualifiers } => {
                let is_volatile = qualifiers.contains(Qualifiers::VOLATILE);
                let ty = qualified_if(is_volatile, self.build(inner, budget)?, Qualifier::Volatile);
                qualified_if(qualifiers.contains(Qualifiers::CONST), ty, Qualifier::Const)
            }
            Leaf::Pointer(pointer) => self.pointer(pointer, budget)?,
            Leaf::Function { result, arguments, .. } => {
                let result = Box::new(self.build(result, budget)?);
                let parameter = |index| match index {
                    0 => Ok(TypeExpr::Ellipsis),
                    _ => self.build(index, budget),
                };
                let parameters = self.table.arguments(arguments)?.take(Budget::PARAMETERS);
                let parameters = parameters.map(parameter).collect::<Result<_>>()?;
                TypeExpr::Function { result, parameters }
            }
            Leaf::BitField { inner, .. } => self.build(inner, budget)?,
            Leaf::Array { element, bytes } => {
                let length = bytes.checked_div(self.reduce(element)?.bytes);
                self.build(element, budget)?.array(ArrayKind::C, length.filter(|&count| count > 0))
            }
            Leaf::Class(class) => {
                let definition = (&self.link(index)?).into();
                TypeExpr::Named(TypeName::new(&class.title(), Some(class.kind), definition))
            }
            Leaf::Enum(own) => {
                let definition = match self.enum_definition(index, own)? {
                    (_, found) if found.is_forward() => Definition::Declared,
                    (defined, _) => Definition::Key(defined.into()),
                };
                TypeExpr::Named(TypeName::new(&text(own.name), Some(RecordKind::Enum), definition))
            }
            Leaf::Alias { name, inner } => {
                let name = TypeName::new(&text(name), None, Definition::Missing);
                budget.typedef(name, |budget| self.build(inner, budget))?
            }
            Leaf::Other => TypeExpr::Unknown,
        })
    }

    fn pointer(&self, pointer: Pointer, budget: &mut Budget) -> Result<TypeExpr> {
        let pointee = self.build(pointer.pointee, budget)?;
        let ty = match pointer.mode {
            PointerMode::Plain => pointee.pointer(PointerKind::Plain),
            PointerMode::Reference => pointee.pointer(PointerKind::Reference),
            PointerMode::RvalueReference => pointee.pointer(PointerKind::RvalueReference),
            PointerMode::DataMember | PointerMode::FunctionMember => TypeExpr::MemberPointer {
                class: Box::new(self.build(pointer.class, budget)?),
                member: Box::new(pointee),
            },
        };
        let is_const = pointer.attributes.contains(PointerAttributes::CONST);
        Ok(qualified_if(is_const, ty, Qualifier::Const))
    }
}
