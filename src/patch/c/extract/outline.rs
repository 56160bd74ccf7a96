//! Notes where the parts of a record's declaration lie, so that its text can be moved.

use super::Extractor;
use super::records::field_name;
use crate::patch::c::clang::{Cursor, sys::*};
use crate::patch::c::facts::{Outline, Part, Role};
use crate::patch::text::Access;

impl<'u> Extractor<'u> {
    pub(super) fn outline(&mut self, record: Cursor<'u>, children: &[Cursor<'u>]) -> Outline {
        let is_part = |child: &&Cursor| {
            let parameters = CXCursor_TemplateTypeParameter..=CXCursor_TemplateTemplateParameter;
            child.is_declaration() && !parameters.contains(&child.kind())
        };
        let parts = children.iter().filter(is_part).map(|&child| self.part(child)).collect();
        Outline { extent: self.extent_of(record), parts }
    }

    fn part(&mut self, child: Cursor<'u>) -> Part {
        let extent = self.extent_of(child);
        let access = match child.access() {
            CX_CXXPrivate => Access::Private,
            CX_CXXProtected => Access::Protected,
            _ => Access::Public,
        };
        let name_offset = self.site_of(child).offset;
        let role = match child.kind() {
            CXCursor_CXXAccessSpecifier => Role::Label,
            CXCursor_FieldDecl => Role::Field { name: field_name(child), name_offset, access },
            _ if child.is_anonymous_record() => {
                Role::Field { name: String::new(), name_offset, access }
            }
            _ => {
                let is_code = |inner: &Cursor| {
                    inner.is(CXCursor_CompoundStmt) || inner.is(CXCursor_MemberRef)
                };
                let inner = child.children();
                let body = inner.iter().find(|inner| child.is_function() && is_code(inner));
                let head_end = body.map_or(extent.end, |body| self.site(body.start()).offset);
                Role::Other { provides: provided_names(child), head_end }
            }
        };
        Part { extent, role }
    }
}

/// The types, constants and static functions that a part of a class declares.
fn provided_names(part: Cursor) -> Vec<String> {
    let is_plain_method = part.is_function() && !part.is_static_method();
    if is_plain_method || part.is(CXCursor_FriendDecl) || part.is(CXCursor_StaticAssert) {
        return Vec::new();
    }
    // In C, the tags and the enumerators inside a nested struct are visible outside it too.
    let is_named_inside = |inner: &Cursor| {
        inner.is(CXCursor_EnumConstantDecl) || inner.is(CXCursor_EnumDecl) || inner.is_record()
    };
    let inner = part.children().into_iter().filter(is_named_inside).flat_map(provided_names);
    inner.chain([part.name()]).filter(|name| !name.is_empty() && !name.contains('(')).collect()
}
