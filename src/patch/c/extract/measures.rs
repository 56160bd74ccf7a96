//! `sizeof` and `offsetof`: the lengths that they give, and the code that depends on their values.

use super::lowering::{Lowering, Use};
use super::{bare, without_casts};
use crate::patch::c::clang::{Cursor, sys::*};
use crate::patch::c::facts::*;

/// A constant is followed through this many other constants, in search of a `sizeof`.
const MOST_NAMES: usize = 8;

impl<'u> Lowering<'_, 'u> {
    /// `sizeof` or `alignof`, whose operand is not evaluated.
    pub fn size(&mut self, expression: Cursor<'u>) -> Option<Var> {
        if let Some(ty) = measured_type(expression) {
            self.widen_enum(ty);
        }
        self.constant_size(expression)
    }

    fn constant_size(&mut self, expression: Cursor<'u>) -> Option<Var> {
        let bytes = expression.constant()?.try_into().ok()?;
        self.stand_at(expression);
        let size = self.new_var(Kind::Number);
        self.mark(size, Mark::SizeOf(bytes));
        self.sizes.push(size);
        Some(size)
    }

    pub fn is_size(&self, value: Option<Var>) -> bool {
        value.is_some_and(|value| self.sizes.contains(&value))
    }

    /// Arithmetic on a size and other constants gives another size, as in `sizeof a - sizeof a.tail`.
    pub fn folded_size(
        &mut self,
        expression: Cursor<'u>,
        operands: [Option<Var>; 2],
    ) -> Option<Var> {
        let is_plain = operands.iter().all(|&operand| operand.is_none() || self.is_size(operand));
        (is_plain && operands != [None, None]).then(|| self.constant_size(expression)).flatten()
    }

    /// The value of a named constant, if a `sizeof` or an `offsetof` went into it.
    pub fn measured_constant(&mut self, name: Cursor<'u>) -> Option<Var> {
        let found = measures_in(name, MOST_NAMES);
        if found.iter().any(|measure| !measure.is(CXCursor_UnaryExpr)) {
            return Some(self.marked(Mark::Distance));
        }
        found.first().and_then(|_| self.constant_size(name))
    }

    pub fn has_size(&self, expression: Cursor<'u>) -> bool {
        !measures_in(expression, MOST_NAMES).is_empty()
    }

    pub fn is_offset(&self, expression: Cursor<'u>) -> bool {
        !offset_path(without_casts(expression)).is_empty()
    }

    /// `offsetof`, wherever it is not part of the arithmetic that `by_member_offset` knows.
    pub fn offset_of(&mut self, expression: Cursor<'u>) -> Option<Var> {
        let path = offset_path(expression);
        (!path.is_empty()).then(|| self.boundaries(expression, &path))
    }

    /// `&((T *)0)->member`, as `offsetof` was once written.
    pub fn offset_from_null(&mut self, member: Cursor<'u>) -> Option<Var> {
        let path = path_from_null(member);
        (!path.is_empty()).then(|| self.boundaries(member, &path))
    }

    /// The code may treat what lies before a member differently from what lies after it.
    fn boundaries(&mut self, expression: Cursor<'u>, path: &[Cursor<'u>]) -> Var {
        let site = self.stand_at(expression);
        for field in path.iter().flat_map(|&field| super::records::holders_of(field)) {
            if let Some(field) = self.unit.field_ref(field) {
                self.unit.note(Note::Boundary(field, site));
                self.unit.note(Note::Untraceable(field.record));
            }
        }
        let offset = self.new_var(Kind::Number);
        self.mark(offset, Mark::Distance);
        offset
    }

    /// An address plus or minus a member's offset. Taking the offset away finds the record around a
    /// member, as `container_of` does, and is right in any order. Adding it leads to the member.
    pub fn by_member_offset(&mut self, offset: Cursor<'u>, is_added: bool) -> Option<Var> {
        let path = offset_path(without_casts(offset));
        let records: Vec<FieldRef> =
            path.iter().filter_map(|&field| self.unit.field_ref(field)).collect();
        records.iter().for_each(|field| self.unit.note(Note::Untraceable(field.record)));
        let member = *path.last()?;
        if !is_added {
            self.stand_at(offset);
            let object = self.new_var(Kind::Record(records.first()?.record));
            return Some(self.erased(object));
        }
        self.boundaries(offset, &path);
        let place = self.member(None, member, Use::Address);
        let address = self.address(place, member.ty())?;
        let address = self.erased(address);
        self.mark(address, Mark::Erased);
        Some(address)
    }

    /// A constant comparison of a size or an offset would change its value with the layout. Only an
    /// upper bound on a size stays true.
    pub fn check_assertion(
        &mut self,
        comparison: Cursor<'u>,
        operands: [Cursor<'u>; 2],
        operator: CXBinaryOperatorKind,
    ) {
        if !self.is_project_code || operands.iter().any(|operand| operand.constant().is_none()) {
            return;
        }
        let bounded = match operator {
            CXBinaryOperator_LT | CXBinaryOperator_LE => Some(0),
            CXBinaryOperator_GT | CXBinaryOperator_GE => Some(1),
            _ => None,
        };
        let is_true = comparison.constant() == Some(1);
        let site = self.unit.site_of(comparison);
        for (side, operand) in operands.into_iter().enumerate() {
            // A size that is the lesser side of a true comparison, or the greater side of a false one,
            // can shrink without changing the result.
            let may_shrink = bounded.is_some_and(|bounded| (bounded == side) == is_true);
            for measure in measures_in(operand, MOST_NAMES) {
                let record = match offset_path(measure).first() {
                    Some(&field) => self.unit.field_ref(field).map(|field| field.record),
                    None if may_shrink => None,
                    None => self.measured_record(measure),
                };
                self.unit
                    .facts
                    .notes
                    .extend(record.map(|record| Note::AssertedLayout(record, site)));
            }
        }
    }

    /// Something is added to a record's size, so its last member may run past its end.
    pub fn check_oversized(&mut self, operands: [Cursor<'u>; 2]) {
        for operand in operands.map(without_casts) {
            if operand.is(CXCursor_UnaryExpr)
                && let Some(record) = self.measured_record(operand)
            {
                self.unit.note(Note::OversizedAllocation(record, self.site));
            }
        }
    }

    /// `sizeof(T *)` and `alignof(T)` name the record too, and give another value.
    fn measured_record(&mut self, size: Cursor<'u>) -> Option<Key> {
        let ty = measured_type(size)?.element();
        let (bytes, each) = (size.constant()?.unsigned_abs(), ty.size().filter(|&each| each > 0)?);
        self.unit.record_key(ty).filter(|_| bytes % each == 0)
    }
}

fn measured_type(size: Cursor<'_>) -> Option<crate::patch::c::clang::Type<'_>> {
    let children = size.children();
    let named = children.iter().rev().find(|child| child.is(CXCursor_TypeRef));
    named.or(children.last()).map(|child| child.ty())
}

/// Each `sizeof` and `offsetof` in an expression, and in the constants that it names.
fn measures_in(expression: Cursor<'_>, names_left: usize) -> Vec<Cursor<'_>> {
    if expression.is(CXCursor_UnaryExpr) || !offset_path(expression).is_empty() {
        return vec![expression];
    }
    let named = expression.named_by(CXCursor_DeclRefExpr).filter(|_| names_left > 0);
    let (parts, names_left) = match named {
        Some(constant) if constant.is(CXCursor_EnumConstantDecl) => {
            (constant.operands(), names_left - 1)
        }
        Some(variable) if variable.ty().is_const() => {
            (Vec::from_iter(variable.initialiser()), names_left - 1)
        }
        _ => (expression.operands(), names_left),
    };
    parts.into_iter().flat_map(|part| measures_in(part, names_left)).collect()
}

/// The members that an `offsetof` names, outermost first. It is empty for any other expression.
fn offset_path(expression: Cursor<'_>) -> Vec<Cursor<'_>> {
    if let Some(member) = expression.addressed() {
        return path_from_null(member);
    }
    if !expression.is(CXCursor_UnexposedExpr) || !expression.ty().is_integer() {
        return Vec::new();
    }
    expression.children().into_iter().filter_map(|name| name.named_by(CXCursor_MemberRef)).collect()
}

fn path_from_null(member: Cursor<'_>) -> Vec<Cursor<'_>> {
    let (mut path, mut inner) = (Vec::new(), bare(member));
    while let Some(&base) = inner.operands().first() {
        match inner.kind() {
            CXCursor_MemberRefExpr => path.splice(0..0, inner.referenced()).for_each(drop),
            CXCursor_ArraySubscriptExpr => {}
            _ => break,
        }
        inner = without_casts(base);
    }
    let is_null = inner.is(CXCursor_IntegerLiteral) && inner.constant() == Some(0)
        || inner.is(CXCursor_CXXNullPtrLiteralExpr)
        || inner.is(CXCursor_GNUNullExpr);
    if is_null { path } else { Vec::new() }
}
