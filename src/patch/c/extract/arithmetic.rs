//! Operators, and above all what they do to addresses.

use super::lowering::{Lowering, NOTHING, Place, Use};
use super::{bare, is_cast, without_casts};
use crate::patch::c::clang::{Cursor, Type, sys::*};
use crate::patch::c::facts::*;

impl<'u> Lowering<'_, 'u> {
    pub fn unary(&mut self, expression: Cursor<'u>, usage: Use) -> Place {
        let Some(operand) = expression.operands().pop() else { return NOTHING };
        let ty = operand.ty();
        match expression.unary_operator() {
            CXUnaryOperator_AddrOf => Place::Value(self.address_of(expression, operand)),
            CXUnaryOperator_Deref => {
                self.touch_memory(expression.ty(), usage);
                let pointer = self.value(operand);
                self.stand_at(expression);
                let (written, ty) = (expression.written_type(), expression.ty());
                self.unaligned = pointer.filter(|_| written.align() < ty.align());
                pointer.map_or(NOTHING, Place::Behind)
            }
            operator @ (CXUnaryOperator_PostInc..=CXUnaryOperator_PreDec) => {
                let place = self.place(operand, Use::Update);
                self.widen_enum(ty);
                if let Some(pointer) = self.read(place, ty).filter(|_| ty.is_pointer()) {
                    let is_forward =
                        matches!(operator, CXUnaryOperator_PostInc | CXUnaryOperator_PreInc);
                    self.stand_at(expression);
                    self.shift(pointer, is_forward);
                }
                place
            }
            CXUnaryOperator_LNot => {
                self.tested = bare(operand).identity();
                self.value(operand);
                NOTHING
            }
            CXUnaryOperator_Extension => self.place(operand, usage),
            operator => {
                self.widen_enum(bare(operand).ty());
                self.effects.acts |= operator == CXUnaryOperator_Coawait;
                Place::Value(self.value(operand))
            }
        }
    }

    fn address_of(&mut self, expression: Cursor<'u>, operand: Cursor<'u>) -> Option<Var> {
        if let Some(offset) = self.offset_from_null(operand) {
            return Some(offset);
        }
        let place = self.place(operand, Use::Address);
        let site = self.stand_at(expression);
        self.widen_enum(operand.ty());
        if let Some(field) = self.record_member(operand) {
            self.unit.note(Note::AddressTaken(field, site));
        }
        let address = self.address(place, operand.ty());
        // A pointer to a member that is a record is no address of that record yet.
        let is_untyped = |address: &Var| self.kind(*address) == Kind::Untyped;
        address.filter(|address| !expression.ty().is_member_pointer() || is_untyped(address))
    }

    /// The member that an expression names, if that member is a single record.
    fn record_member(&mut self, expression: Cursor<'u>) -> Option<FieldRef> {
        let field = bare(expression).named_by(CXCursor_MemberRefExpr)?;
        self.unit.field_ref(field).filter(|_| field.ty().is_record())
    }

    /// The member whose address an expression is, if that member is a single record.
    pub fn address_of_record_member(&mut self, expression: Cursor<'u>) -> Option<FieldRef> {
        self.record_member(without_casts(expression).addressed()?)
    }

    fn shift(&mut self, pointer: Var, is_forward: bool) {
        if self.kind(pointer) == Kind::Untyped {
            self.mark(pointer, if is_forward { Mark::Shifted } else { Mark::ShiftedBack });
        }
    }

    pub fn subscript(&mut self, expression: Cursor<'u>, usage: Use) -> Place {
        let [mut base, mut index] = expression.operands()[..] else { return NOTHING };
        if base.ty().target().is_none() {
            (base, index) = (index, base);
        }
        let is_own_array = bare(base).ty().is_array()
            && !bare(base).referenced().is_some_and(|own| own.is(CXCursor_ParmDecl));
        if !is_own_array {
            self.touch_memory(expression.ty(), usage);
        }
        self.indexed = bare(base).identity();
        let pointer =
            self.displaced(base, index, true, if is_own_array { usage } else { Use::Read });
        pointer.map_or(NOTHING, Place::Behind)
    }

    pub fn binary(&mut self, expression: Cursor<'u>, usage: Use) -> Place {
        let [left, right] = expression.operands()[..] else {
            return self.other_expression(expression);
        };
        let is_pointer = |operand: Cursor| operand.ty().target().is_some();
        let value = match expression.binary_operator() {
            CXBinaryOperator_Assign => {
                let is_byte = left.ty().is_bytes() && bare(right).ty().is_bytes();
                let right = if is_byte { bare(right) } else { right };
                let source = self.place(right, Use::Read);
                let value = self.read(source, right.ty());
                let place = self.place(left, Use::Write);
                self.stand_at(expression);
                // A loop that copies bytes may be copying an address.
                if let (true, Place::Behind(from), Place::Behind(to)) = (is_byte, source, place) {
                    let [from, to] = [from, to].map(|memory| self.cell(memory, Cell::Content));
                    self.join(Some(from), Some(to));
                }
                self.write(place, left.ty(), value);
                return if self.unit.is_cpp { place } else { Place::Value(value) };
            }
            operator @ (CXBinaryOperator_MulAssign..=CXBinaryOperator_OrAssign) => {
                return self.compound_assignment(left, right, operator);
            }
            CXBinaryOperator_Comma => {
                self.value(left);
                return self.place(right, usage);
            }
            CXBinaryOperator_PtrMemD | CXBinaryOperator_PtrMemI => {
                self.touch_memory(expression.ty(), usage);
                self.value(left);
                self.hidden_value(left.ty());
                return match self.value(right) {
                    Some(member) if !expression.ty().element().is_record() => Place::Behind(member),
                    _ => Place::Value(self.hidden_value(expression.ty())),
                };
            }
            CXBinaryOperator_Sub if is_pointer(left) && is_pointer(right) => {
                self.distance(expression, left, right)
            }
            CXBinaryOperator_Add if is_pointer(right) => {
                self.displaced(right, left, true, Use::Read)
            }
            operator @ (CXBinaryOperator_Add | CXBinaryOperator_Sub) if is_pointer(left) => {
                self.displaced(left, right, operator == CXBinaryOperator_Add, Use::Read)
            }
            operator @ (CXBinaryOperator_Cmp..=CXBinaryOperator_NE) => {
                self.comparison(expression, [left, right], operator);
                None
            }
            CXBinaryOperator_LAnd | CXBinaryOperator_LOr => {
                for operand in [left, right] {
                    self.tested = bare(operand).identity();
                    self.value(operand);
                }
                None
            }
            operator => self.integer_arithmetic(expression, [left, right], operator),
        };
        Place::Value(value)
    }

    fn compound_assignment(
        &mut self,
        left: Cursor<'u>,
        right: Cursor<'u>,
        operator: CXBinaryOperatorKind,
    ) -> Place {
        let (operand, ty) = (self.value(right), left.ty());
        let place = self.place(left, Use::Update);
        self.widen_enum(ty);
        self.stand_at(left);
        let Some(own) = self.read(place, ty) else { return place };
        let is_step = matches!(operator, CXBinaryOperator_AddAssign | CXBinaryOperator_SubAssign);
        if is_step && (ty.is_pointer() || self.unit.is_address_sized(ty)) {
            self.shift(own, operator == CXBinaryOperator_AddAssign);
        }
        if is_step && ty.leads_to_bytes() {
            self.note_fixed_step(own, right);
        }
        if !ty.is_pointer() && !ty.is_double() {
            self.flow(operand, Some(own));
        }
        place
    }

    fn comparison(
        &mut self,
        expression: Cursor<'u>,
        operands: [Cursor<'u>; 2],
        operator: CXBinaryOperatorKind,
    ) {
        self.check_assertion(expression, operands, operator);
        let is_equality = matches!(operator, CXBinaryOperator_EQ | CXBinaryOperator_NE);
        for (own, other) in [(operands[0], operands[1]), (operands[1], operands[0])] {
            let is_zero = bare(other).is(CXCursor_IntegerLiteral) && other.constant() == Some(0);
            if is_equality && is_zero {
                self.tested = bare(own).identity();
            }
            if let Some(pointer) = self.value(own).filter(|_| !is_equality && own.ty().is_pointer())
            {
                self.stand_at(expression);
                self.measure(own, pointer);
            }
        }
    }

    fn measure(&mut self, operand: Cursor<'u>, pointer: Var) {
        if let Some(field) = self.member_addressed_by(operand) {
            self.unit.note(Note::Boundary(field, self.site));
        } else if self.kind(pointer) == Kind::Untyped {
            self.mark(pointer, Mark::Measured);
        }
    }

    /// The member that `&object.member` leads to, through any casts.
    pub fn member_addressed_by(&mut self, expression: Cursor<'u>) -> Option<FieldRef> {
        let access = bare(without_casts(expression).addressed()?);
        self.unit.field_ref(access.named_by(CXCursor_MemberRefExpr)?)
    }

    /// The difference of two addresses. Where one of them is a record's, it is a member's offset.
    fn distance(
        &mut self,
        expression: Cursor<'u>,
        left: Cursor<'u>,
        right: Cursor<'u>,
    ) -> Option<Var> {
        let leads_to_record =
            |operand| without_casts(operand).ty().target().is_some_and(Type::is_record);
        let is_in_bytes = |operand: Cursor| !operand.ty().target().is_some_and(Type::is_record);
        let (mut is_offset, pointers) = (false, [left, right].map(|own| self.value(own)));
        // Adding the difference to the other address gives the record's address back.
        if leads_to_record(left)
            && is_in_bytes(left)
            && !leads_to_record(right)
            && self.member_addressed_by(right).is_none()
        {
            self.join(pointers[0], pointers[1]);
        }
        for (own, other, pointer) in [(left, right, pointers[0]), (right, left, pointers[1])] {
            let Some(pointer) = pointer else { continue };
            let site = self.stand_at(expression);
            self.measure(own, pointer);
            is_offset |= self.member_addressed_by(own).is_some()
                || (leads_to_record(own) && is_in_bytes(own));
            let array = Some(without_casts(own))
                .filter(|inner| inner.is(CXCursor_MemberRefExpr) && inner.ty().is_array());
            let is_from_outside = leads_to_record(other) && is_in_bytes(other)
                || self.member_addressed_by(other).is_some();
            if let Some(field) = array.and_then(Cursor::referenced).filter(|_| is_from_outside)
                && let Some(field) = self.unit.field_ref(field)
            {
                self.unit.note(Note::Boundary(field, site));
            }
        }
        is_offset.then(|| self.marked(Mark::Distance))
    }

    /// `base + amount` or `base - amount`, where `base` is a pointer.
    fn displaced(
        &mut self,
        base: Cursor<'u>,
        amount: Cursor<'u>,
        is_added: bool,
        usage: Use,
    ) -> Option<Var> {
        let is_in_bytes = base.ty().leads_to_bytes();
        if is_in_bytes && self.is_offset(amount) {
            self.value(base);
            return self.by_member_offset(amount, is_added);
        }
        let constant =
            amount.constant().map(|steps| if is_added { steps } else { steps.wrapping_neg() });
        if constant == Some(-1)
            && let Some(header) = self.before_data(base)
        {
            return header;
        }
        let place = self.place(base, usage);
        let pointer = self.read(place, base.ty());
        self.value(amount);
        let site = self.stand_at(amount);
        if constant == Some(0) {
            return pointer;
        }
        if let Some(field) = self.address_of_record_member(base).filter(|_| !is_in_bytes) {
            self.unit.note(Note::Overrun(field, site));
        }
        let pointer = pointer?;
        if let Some(bytes) = constant.filter(|_| is_in_bytes && self.has_size(amount)) {
            return Some(self.over_header(pointer, bytes));
        }
        self.shift(pointer, constant.map_or(is_added, |steps| steps > 0));
        if is_in_bytes {
            self.note_fixed_step(pointer, amount);
        }
        Some(pointer)
    }

    /// A step such as `24` or `i * 24` may be a record's size, written as a number.
    fn note_fixed_step(&mut self, pointer: Var, amount: Cursor<'u>) {
        let inner = bare(amount);
        let is_product =
            inner.is(CXCursor_BinaryOperator) && inner.binary_operator() == CXBinaryOperator_Mul;
        let factors = if is_product { inner.operands() } else { vec![amount] };
        let step =
            factors.into_iter().find_map(|factor| factor.constant()).filter(|step| step.abs() > 1);
        if let Some(step) = step.filter(|_| !self.has_size(amount)) {
            self.mark(pointer, Mark::FixedStep(step.unsigned_abs()));
        }
    }

    /// The memory after a header of `bytes` bytes, or with a negative count the header before it.
    fn over_header(&mut self, pointer: Var, bytes: i64) -> Var {
        let (there, back) =
            if bytes > 0 { (Cell::Tail, Cell::Head) } else { (Cell::Head, Cell::Tail) };
        let other = self.cell(pointer, there);
        self.step(Step::Cell { pointer: other, cell: back, value: pointer });
        self.mark(if bytes > 0 { pointer } else { other }, Mark::Skips(bytes.unsigned_abs()));
        other
    }

    /// `(T *)(header + 1)` leads to other memory than the header's.
    pub fn past_header(&mut self, sum: Cursor<'u>, to: Type<'u>) -> Option<Option<Var>> {
        let sum =
            Some(bare(sum)).filter(|sum| to.is_pointer() && sum.is(CXCursor_BinaryOperator))?;
        let [header, count] = sum.operands()[..] else { return None };
        let record = self.unit.record_key(header.ty().target()?)?;
        let is_converted = self.unit.kind_of(to) != Some(Kind::Record(record));
        let is_next = sum.binary_operator() == CXBinaryOperator_Add && count.constant() == Some(1);
        if !is_next || !is_converted {
            return None;
        }
        let object = self.value(header)?;
        let site = self.stand_at(sum);
        if let Some(field) = self.address_of_record_member(header) {
            self.unit.note(Note::Overrun(field, site));
        }
        let (tail, start) = (self.cell(object, Cell::Tail), self.erased(object));
        self.step(Step::Cell { pointer: tail, cell: Cell::Head, value: start });
        let converted = self.var_for(to);
        self.flow(Some(tail), converted);
        Some(converted)
    }

    /// `(Header *)data - 1` is the way back.
    fn before_data(&mut self, base: Cursor<'u>) -> Option<Option<Var>> {
        let record = self.unit.record_key(base.ty().target()?)?;
        let data = Some(bare(base)).filter(|&cast| is_cast(cast))?.operands().pop()?;
        if self.unit.kind_of(data.ty()) == Some(Kind::Record(record)) {
            return None;
        }
        let data = self.value(data)?;
        let data = self.erased(data);
        self.stand_at(base);
        let (start, header) = (self.cell(data, Cell::Head), self.new_var(Kind::Record(record)));
        self.flow(Some(start), Some(header));
        self.step(Step::Cell { pointer: header, cell: Cell::Tail, value: data });
        Some(Some(header))
    }

    fn integer_arithmetic(
        &mut self,
        expression: Cursor<'u>,
        operands: [Cursor<'u>; 2],
        operator: CXBinaryOperatorKind,
    ) -> Option<Var> {
        let is_sum = matches!(operator, CXBinaryOperator_Add | CXBinaryOperator_Sub);
        let is_address = |operand| without_casts(operand).ty().target().is_some();
        if is_sum && is_address(operands[0]) && is_address(operands[1]) {
            return self.distance(expression, operands[0], operands[1]);
        }
        if is_sum && is_address(operands[0]) && self.is_offset(operands[1]) {
            self.value(operands[0]);
            return self.by_member_offset(operands[1], operator == CXBinaryOperator_Add);
        }
        if operator == CXBinaryOperator_And && matches!(operands[1].constant(), Some(1..16)) {
            let record =
                without_casts(operands[0]).ty().target().and_then(|ty| self.unit.record_key(ty));
            record.into_iter().for_each(|record| self.unit.note(Note::Tagged(record)));
        }
        if operator == CXBinaryOperator_Sub {
            operands.iter().for_each(|&operand| self.widen_enum(bare(operand).ty()));
        }
        let values = operands.map(|operand| self.value(operand));
        self.stand_at(expression);
        if expression.ty().is_double() {
            return None;
        }
        if is_sum {
            self.check_oversized(operands);
        }
        if let Some(size) = self.folded_size(expression, values) {
            return Some(size);
        }
        if matches!(operator, CXBinaryOperator_Div | CXBinaryOperator_Rem) {
            // Dividing by zero traps.
            self.effects.reads |= operands[1].constant().is_none();
            return values[0].filter(|_| operator == CXBinaryOperator_Div);
        }
        // An element count does not flow into the length that it is a factor of, and a
        // displacement does not flow into the address that it moves.
        let counts = |side: usize| match operator {
            CXBinaryOperator_Mul => !self.is_size(values[1 - side]),
            CXBinaryOperator_Shl | CXBinaryOperator_Shr => side == 0,
            _ => !is_address(operands[1 - side]),
        };
        let sides: Vec<usize> = (0..2).filter(|&side| counts(side)).collect();
        let result = self.var_for(expression.ty())?;
        sides.into_iter().for_each(|side| self.flow(values[side], Some(result)));
        if is_sum && self.kind(result) == Kind::Untyped {
            self.shift(result, operator == CXBinaryOperator_Add);
        }
        Some(result)
    }
}
