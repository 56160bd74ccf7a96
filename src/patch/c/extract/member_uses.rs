//! Sorts the uses of a container that is to move behind a pointer, by what each needs of it.
//!
//! Until the first write, a shared empty container stands in for the member. So a use may be given that
//! one only if nothing that it yields is still held when the member gets its own.

use super::Extractor;
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::{MemberUse, Need, Note, Site};
use crate::patch::c::punctuation::tokens;

/// The methods that add no element, and yield nothing that could tell one empty container from another.
const SHRINKING: &str = "front back top at value c_str data erase pop pop_back pop_front remove remove_if \
    sort unique reverse extract reset";
const ITERATING: &str = "begin end cbegin cend rbegin rend crbegin crend find lower_bound upper_bound \
    equal_range before_begin";

/// What one function does, as far as an iterator in it could outlive a write.
#[derive(Default)]
struct Walk<'u> {
    ancestors: Vec<Cursor<'u>>,
    /// Each use, with whether it yields an iterator and whether its object is constant.
    uses: Vec<(MemberUse, bool, bool)>,
    /// Where it calls the project's own code. A loop over an empty container runs no body, so the calls
    /// in loops are left out.
    calls: Vec<Site>,
    passes_iterator_on: bool,
}

impl<'u> Extractor<'u> {
    pub(super) fn find_member_uses(&mut self, declaration: Cursor<'u>) {
        let mut walk = Walk::default();
        self.walk(declaration, &mut walk);
        walk.passes_iterator_on |=
            declaration.is_function() && is_iterator(declaration.ty().result());
        for (own, _, is_constant) in &walk.uses {
            let same =
                || walk.uses.iter().filter(|(other, ..)| other.declaration == own.declaration);
            let first_iterator =
                same().filter(|(_, iterates, _)| *iterates).map(|(other, ..)| other.site).min();
            let last_use = same().map(|(other, ..)| other.site).max();
            let may_grow = same().any(|(other, ..)| other.need == Need::Write)
                || walk
                    .calls
                    .iter()
                    .any(|&call| first_iterator < Some(call) && Some(call) < last_use);
            let need = match first_iterator {
                Some(_) if walk.passes_iterator_on || (may_grow && *is_constant) => Need::Lasting,
                Some(_) if may_grow && own.need != Need::Lasting => Need::Write,
                _ => own.need,
            };
            self.note(Note::MemberUse(MemberUse { need, ..*own }));
        }
    }

    fn walk(&mut self, cursor: Cursor<'u>, walk: &mut Walk<'u>) {
        let names = [
            CXCursor_MemberRefExpr,
            CXCursor_DeclRefExpr,
            CXCursor_MemberRef,
            CXCursor_VariableRef,
        ];
        if (names.contains(&cursor.kind()) || cursor.is_declaration())
            && self.context.watched.contains(&cursor.name())
        {
            self.add_use(cursor, walk);
        } else if cursor.is(CXCursor_CallExpr) && self.calls_project(cursor) {
            let is_body = |pair: &[Cursor]| {
                let is_loop = [CXCursor_ForStmt, CXCursor_WhileStmt, CXCursor_CXXForRangeStmt]
                    .contains(&pair[0].kind());
                is_loop && pair[1].is(CXCursor_CompoundStmt)
            };
            if !walk.ancestors.windows(2).any(is_body) {
                walk.calls.push(self.site_of(cursor));
            }
            walk.passes_iterator_on |=
                cursor.arguments().iter().any(|argument| is_iterator(argument.ty()));
        }
        let is_stored = cursor.is(CXCursor_MemberRefExpr) || cursor.is(CXCursor_MemberRef);
        walk.passes_iterator_on |= is_stored
            && cursor
                .referenced()
                .is_some_and(|own| own.is(CXCursor_FieldDecl) && is_iterator(own.ty()));
        walk.ancestors.push(cursor);
        cursor.children().into_iter().for_each(|child| self.walk(child, walk));
        walk.ancestors.pop();
    }

    /// A call names no function if it is a copy that may be left out, or if it depends on a template.
    fn calls_project(&mut self, call: Cursor<'u>) -> bool {
        match call.referenced().filter(|callee| callee.is_function()) {
            Some(callee) => !self.is_system(callee),
            None => {
                // An operator's call starts with its first argument, as such a copy does.
                let first = call.arguments().first().map(|argument| self.site(argument.start()));
                first != Some(self.site(call.start())) && !self.text_of(call).starts_with(b"std::")
            }
        }
    }

    fn add_use(&mut self, name: Cursor<'u>, walk: &mut Walk<'u>) {
        // In a template, a name may have no meaning until an instance gives it one.
        let Some(declaration) = name.referenced() else { return };
        let (site, is_constant) = (self.site_of(name), name.ty().is_const());
        let text = name.position().map_or(&[][..], |at| self.unit.text(at.file));
        let mut after = tokens(text, site.offset as usize..text.len()).skip(1);
        let (mark, word) = (after.next().map(|token| token.first), after.next());
        let method = word.filter(|_| mark == Some(b'.')).map(|word| &text[word.span]);
        let is_in =
            |list: &str| list.split_whitespace().any(|listed| Some(listed.as_bytes()) == method);
        let is_map = name.ty().declaration().is_some_and(|class| class.name().contains("map"));
        let is_wrapper =
            |outer: &&Cursor| outer.is(CXCursor_ParenExpr) || outer.is(CXCursor_UnexposedExpr);
        let is_read = is_constant
            || walk.ancestors.last().filter(is_wrapper).is_some_and(|cast| cast.ty().is_const());
        let user = walk.ancestors.iter().rev().find(|outer| !is_wrapper(outer));
        let callee =
            user.filter(|user| user.is(CXCursor_CallExpr)).and_then(|call| call.referenced());
        let need = match name.kind() {
            _ if !declaration.is(CXCursor_FieldDecl) || name.is_declaration() => Need::Nothing,
            CXCursor_MemberRef => Need::Initialise,
            CXCursor_DeclRefExpr => Need::Lasting,
            _ if is_in("clear") => Need::Clear,
            _ if is_in(SHRINKING) || is_in(ITERATING) || (mark == Some(b'[') && !is_map) => {
                Need::Existing
            }
            _ if user.is_some_and(|user| user.is(CXCursor_CXXForRangeStmt)) => Need::Existing,
            _ if callee
                .is_some_and(|own| ["operator*", "operator->"].contains(&own.name().as_str())) =>
            {
                Need::Existing
            }
            _ if is_in("size empty length count contains has_value") => Need::Read,
            _ if callee.is_some_and(|callee| is_read && self.may_keep_reference(callee)) => {
                Need::Lasting
            }
            _ if !user.is_some_and(|user| {
                user.is(CXCursor_CallExpr) || user.is(CXCursor_MemberRefExpr)
            }) =>
            {
                Need::Lasting
            }
            _ if is_read => Need::Read,
            _ => Need::Write,
        };
        let need = if need == Need::Existing && is_constant { Need::Read } else { need };
        let declaration = self.site_of(declaration);
        walk.uses.push((MemberUse { declaration, site, need }, is_in(ITERATING), is_constant));
    }

    /// Whether a function that takes the container by reference could still have it after the call.
    fn may_keep_reference(&mut self, callee: Cursor<'u>) -> bool {
        let result = callee.ty().result();
        let is_view = |class: Cursor| {
            ["span", "view", "reference"].iter().any(|word| class.name().contains(word))
        };
        match self.is_standard(callee) {
            true => {
                is_iterator(result)
                    || callee.owner().is_some_and(is_view)
                    || result.declaration().is_some_and(is_view)
            }
            false => {
                callee.is(CXCursor_Constructor)
                    || (result.target().is_some() && !callee.name().starts_with("operator"))
                    || is_iterator(result)
            }
        }
    }
}

fn is_iterator(ty: Type) -> bool {
    ty.without_reference().is_record() && ty.spelling().contains("iterator")
}
