//! Casts, and the conversions that the compiler adds.

use super::lowering::{Lowering, NOTHING, Place, Use, is_own_address};
use super::{bare, without_casts};
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::*;

/// A smaller constant that is cast to a pointer is a marker, such as `(void *)1`, and no address.
const LOWEST_ADDRESS: i64 = 4096;

impl<'u> Lowering<'_, 'u> {
    /// libclang shows implicit conversions, and several rarer things, as "unexposed".
    pub fn unexposed(&mut self, expression: Cursor<'u>, usage: Use) -> Place {
        let (ty, operands) = (expression.ty(), expression.operands());
        if let Some(offset) = self.offset_of(expression) {
            return Place::Value(Some(offset));
        }
        match operands[..] {
            [] => Place::Value(self.hidden_value(ty).filter(|_| !ty.is_pointer())),
            [list] if self.is_next_argument(expression, list) => {
                self.reads_further_arguments = true;
                let (list, value) = (self.value(list), self.var_for(ty));
                self.flow(list, value);
                Place::Value(value)
            }
            [operand] if operand.ty().is_same(ty) || ty.is_dependent() => {
                self.place(operand, usage)
            }
            [array] if array.ty().is_array() && ty.is_record() => self.initializer_list(array, ty),
            [operand] => self.convert(operand, ty, usage, false),
            [pointer, order, ..] if pointer.ty().is_pointer() && order.ty().is_integer() => {
                self.atomic_operation(ty, &operands)
            }
            // This is `atomic_init`, which takes no memory order.
            [pointer, _] if pointer.ty().is_pointer() && ty.is_void() => {
                self.atomic_operation(ty, &operands)
            }
            _ => self.other_expression(expression),
        }
    }

    /// A `std::initializer_list` starts with a pointer to the array of its items.
    fn initializer_list(&mut self, array: Cursor<'u>, ty: Type<'u>) -> Place {
        let (items, list) = (self.value(array), self.var_for(ty));
        let first = ty.fields().first().and_then(|&first| self.member_value(list, first));
        self.flow(items, first);
        Place::Value(list)
    }

    /// Whether it is `va_arg(list, T)`. An implicit conversion has the extent of its operand.
    fn is_next_argument(&mut self, expression: Cursor<'u>, list: Cursor<'u>) -> bool {
        is_argument_list(list) && self.unit.extent_of(expression) != self.unit.extent_of(list)
    }

    /// `operands` start with the address of the object. The others are values for it, pointers to
    /// such values, and memory orders.
    pub fn atomic_operation(&mut self, result: Type<'u>, operands: &[Cursor<'u>]) -> Place {
        self.effects.acts = true;
        let Some((&first, others)) = operands.split_first() else { return NOTHING };
        let (Some(pointer), Some(object)) = (self.value(first), first.ty().target()) else {
            return NOTHING;
        };
        for &operand in others {
            let value = self.value(operand);
            if operand.ty().target().is_some_and(|target| target.is_same(object)) {
                self.join(Some(pointer), value);
            } else if operand.ty().is_same(object) || operand.ty().is_pointer() {
                self.write(Place::Behind(pointer), object, value);
            }
        }
        let old = self.read(Place::Behind(pointer), object);
        Place::Value(old.filter(|_| result.is_same(object)))
    }

    pub fn explicit_cast(&mut self, cast: Cursor<'u>, usage: Use) -> Place {
        let Some(operand) = cast.operands().pop() else { return NOTHING };
        let (from, to) = (operand.ty(), cast.ty());
        if to.is_void() {
            self.value(operand);
            return NOTHING;
        }
        let may_reinterpret =
            !matches!(cast.kind(), CXCursor_CXXStaticCastExpr | CXCursor_CXXDynamicCastExpr);
        if from.is_same(to) {
            // `static_cast<T &&>(x)` is what `std::move` stands for.
            let is_move =
                self.unit.is_cpp && to.is_record() && !to.is_const() && is_named_object(operand);
            self.effects.moves |= is_move;
            return self
                .place(operand, if is_move && usage == Use::Read { Use::Address } else { usage });
        }
        // A cast to a reference takes the address of its operand, which is then not converted first.
        let is_to_reference = self.unit.is_cpp
            && may_reinterpret
            && !operand.is(CXCursor_UnexposedExpr)
            && (is_named_object(operand) || from.is_record() || to.is_record() || to.is_array());
        if !is_to_reference {
            self.stand_at(cast);
            return self.convert(operand, to, usage, may_reinterpret);
        }
        let place = self.place(operand, Use::Address);
        let address = self.address(place, from);
        let kind = self.unit.kind_of(to).filter(|_| is_own_address(to)).unwrap_or(Kind::Untyped);
        let converted = self.new_var(kind);
        self.stand_at(cast);
        self.flow(address, Some(converted));
        Place::Behind(converted)
    }

    /// The value of an expression that has not been converted yet, as a list's item has not.
    pub fn converted(&mut self, expression: Cursor<'u>, to: Type<'u>) -> Option<Var> {
        let from = expression.ty();
        if expression.is(CXCursor_BuiltinBitCastExpr) {
            return self.bit_cast(expression, Some(to));
        }
        if from.is_same(to) || to.is_dependent() || (from.is_array() && to.is_array()) {
            return self.value(expression);
        }
        if from.is_record() && !to.is_record() {
            // A conversion operator is called, and libclang does not show which.
            self.effects.acts = true;
            let object = self.value(expression);
            self.expose(object.filter(|_| to.leads_to_bytes()), Outsider::Hidden);
            return self.hidden_value(to);
        }
        let place = self.convert(expression, to, Use::Read, false);
        self.read(place, to)
    }

    /// In C++, only a cast that `may_reinterpret` converts between records that are not related.
    fn convert(
        &mut self,
        operand: Cursor<'u>,
        to: Type<'u>,
        usage: Use,
        may_reinterpret: bool,
    ) -> Place {
        let from = operand.ty();
        self.check_enum_conversion(operand, to);
        if from.is_integer() && to.is_pointer() {
            return Place::Value(self.pointer_from_integer(operand, to));
        }
        if let Some(tail) = self.past_header(operand, to) {
            return Place::Value(tail);
        }
        // An array that becomes a pointer may be written through that pointer.
        let is_writable_array = from.is_array() && !to.target().is_some_and(Type::is_const);
        let usage = match usage {
            _ if from.is_record() => usage,
            _ if is_writable_array && self.indexed != bare(operand).identity() => Use::Address,
            _ if from.is_array() => usage,
            _ => Use::Read,
        };
        let place = self.place(operand, usage);
        let (value, kind) = (self.read(place, from), self.unit.kind_of(to));
        if from.is_double() != to.is_double() {
            return NOTHING;
        }
        let (Some(value), Some(kind)) = (value, kind) else {
            // No address is followed through a wide enum or a vector.
            let is_lost =
                from.is_integer() && self.unit.is_address_sized(to) && !to.is_long_double();
            if let Some(value) = value.filter(|&own| is_lost && self.kind(own) == Kind::Untyped) {
                self.mark(value, Mark::Handed(Outsider::Hidden));
            }
            return Place::Value(self.var_for(to).filter(|_| !from.is_enum()));
        };
        let is_erased = to.leads_to_bytes() && from.target().is_some() && !from.leads_to_bytes();
        if is_erased && self.kind(value) == Kind::Untyped {
            self.mark(value, Mark::Erased);
        }
        if self.kind(value) == kind {
            return Place::Value(Some(value));
        }
        // No address survives in a narrow integer.
        if kind == Kind::Number && !from.is_integer() {
            return NOTHING;
        }
        let converted = self.new_var(kind);
        self.stand_at(operand);
        match (self.kind(value), kind) {
            (Kind::Record(derived), Kind::Record(base)) if self.unit.is_cpp && !may_reinterpret => {
                self.unit.note(Note::Related(derived, base));
                self.join(Some(value), Some(converted));
            }
            _ => self.flow(Some(value), Some(converted)),
        }
        Place::Value(Some(converted))
    }

    fn pointer_from_integer(&mut self, number: Cursor<'u>, to: Type<'u>) -> Option<Var> {
        let address = match number.constant() {
            Some(address) if address.unsigned_abs() < LOWEST_ADDRESS as u64 => return None,
            Some(_) => {
                self.stand_at(number);
                self.marked(Mark::FixedAddress)
            }
            None => {
                let source = without_casts(number).ty();
                let is_wide = !source.is_integer() || self.unit.is_address_sized(source);
                let value =
                    self.value(number).filter(|_| is_wide).unwrap_or_else(|| self.untyped());
                self.stand_at(number);
                self.mark(value, Mark::FromInteger);
                value
            }
        };
        let pointer = self.var_for(to);
        self.flow(Some(address), pointer);
        pointer
    }

    /// libclang gives such a cast no type. So `to` is that of the thing which it initialises, if any.
    pub fn bit_cast(&mut self, cast: Cursor<'u>, to: Option<Type<'u>>) -> Option<Var> {
        let operand = cast.operands().pop()?;
        let to = to.or_else(|| Some(cast.children_of(CXCursor_TypeRef).pop()?.ty()));
        let (value, result) = (self.value(operand), to.and_then(|to| self.var_for(to)));
        let site = self.stand_at(cast);
        let records = [Some(operand.ty()), to].map(|ty| self.unit.record_key(ty?.element()));
        records.iter().flatten().for_each(|&record| self.unit.note(Note::BitCast(record, site)));
        match to {
            None => self.expose(value, Outsider::Hidden),
            Some(_) if records == [None, None] => self.flow(value, result),
            Some(_) => {}
        }
        result
    }
}

pub(super) fn is_argument_list(expression: Cursor) -> bool {
    let inner = bare(expression);
    let element = inner.ty().target().map_or(inner.ty(), Type::element);
    let is_named_so = |ty: Type| ty.declaration().is_some_and(|own| own.name().contains("va_list"));
    is_named_so(element) || is_named_so(inner.written_type())
}

fn is_named_object(expression: Cursor) -> bool {
    let inner = super::unwrap_while(expression, |outer| outer.is(CXCursor_ParenExpr));
    match inner.kind() {
        CXCursor_DeclRefExpr => {
            !inner.referenced().is_some_and(|own| own.is(CXCursor_EnumConstantDecl))
        }
        CXCursor_MemberRefExpr | CXCursor_ArraySubscriptExpr => true,
        CXCursor_UnaryOperator => inner.unary_operator() == CXUnaryOperator_Deref,
        CXCursor_UnexposedExpr => {
            inner.ty().is_record() && inner.operands().pop().is_some_and(is_named_object)
        }
        _ => false,
    }
}
