//! Records as values that a function takes or returns.

use super::Analysis;
use crate::abi::passing::{Piece, RegisterClass, Value};
use crate::model::{
    BuiltinKind, Element, Language, Record, RecordId, ScalarKind, Specials, TypeExpr,
};
use crate::verify::HiddenFact;

/// Unions inside unions can double the pieces at each level.
const STEPS: usize = 4096;

/// What each record inherits from the records that it holds.
pub struct Values<'a> {
    analysis: &'a Analysis,
    traits: Vec<Traits>,
}

#[derive(Clone, Copy, Default)]
struct Traits {
    is_non_trivial: bool,
    is_class_like: bool,
    /// A POD status was assumed, for it or for a record that it holds.
    has_assumed_tail: bool,
    is_incomplete: bool,
    is_rust_only: bool,
}

impl<'a> Values<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let (verified, mut traits) = (&analysis.verified, Vec::<Traits>::new());
        for id in verified.program.ids() {
            let record = &verified.program[id];
            let declaration = &record.declaration;
            let held = |test: fn(&Traits) -> bool| {
                declaration.dependencies().any(|part| test(&traits[part.index()]))
            };
            let is_dynamic = !record.virtual_functions.is_empty()
                || declaration.bases.iter().any(|base| base.is_virtual);
            let is_non_trivial = is_dynamic
                || declaration.specials.any(Specials::USER_COPY_CTOR | Specials::USER_DTOR)
                || held(|part| part.is_non_trivial);
            let class_like = Specials::USER_CTOR
                | Specials::USER_COPY_ASSIGN
                | Specials::NON_PUBLIC_DATA
                | Specials::REFERENCE_MEMBER;
            let is_about_tail =
                |fact: &HiddenFact| matches!(fact, HiddenFact::Pod | HiddenFact::NonPod);
            // rustc records no `repr`. These signs rule out `repr(C)`, or a twin in a C header.
            let is_rust_only = !record.observed.member_bits.is_sorted()
                || ["alloc::", "std::"].iter().any(|library| record.name.starts_with(library))
                || held(|part| part.is_rust_only);
            let own = Traits {
                is_rust_only: is_rust_only && record.language() == Language::Rust,
                is_non_trivial: record.is_passed_by_address.unwrap_or(is_non_trivial),
                is_class_like: declaration.specials.any(class_like)
                    || !declaration.bases.is_empty()
                    || held(|part| part.is_class_like),
                has_assumed_tail: verified.assumed(id).any(is_about_tail)
                    || held(|part| part.has_assumed_tail),
                is_incomplete: declaration.elements().any(|element| element == Element::Unknown)
                    || held(|part| part.is_incomplete),
            };
            traits.push(own);
        }
        Self { analysis, traits }
    }

    /// The byte at which a derived class may start, unless that rests on an assumption. Another
    /// build of the same source may lack the derived class that led to the assumption.
    pub fn certain_data_size(&self, id: RecordId) -> Option<u64> {
        self.analysis.data_size(id).filter(|_| !self.traits[id.index()].has_assumed_tail)
    }

    /// Whether it is a Rust type whose layout no other language can rely on.
    pub fn is_rust_only(&self, id: RecordId) -> bool {
        self.traits[id.index()].is_rust_only
    }

    /// None if it depends on a type that has no definition.
    pub fn value(&self, id: RecordId) -> Option<Value> {
        let Traits { is_non_trivial, is_class_like, is_incomplete, .. } = self.traits[id.index()];
        let (size, mut pieces) = (self.analysis.verified.size(id), Vec::new());
        if is_incomplete && !is_non_trivial {
            return None;
        } else if size <= Value::LARGEST_IN_REGISTERS && !is_non_trivial {
            self.add_pieces(id, 0, &mut pieces, &mut { STEPS })?;
        }
        Some(Value { size, is_non_trivial, is_class_like, pieces })
    }

    fn add_pieces(
        &self,
        id: RecordId,
        origin: u64,
        pieces: &mut Vec<Piece>,
        steps: &mut usize,
    ) -> Option<()> {
        let record = self.analysis.record(id);
        for (base, offset) in record.declaration.bases.iter().zip(&record.observed.base_bytes) {
            *steps = steps.checked_sub(1)?;
            self.add_pieces(
                base.class.record()?,
                origin.checked_add((*offset)? * 8)?,
                pieces,
                steps,
            )?;
        }
        for (member, field) in record.declaration.fields.iter().enumerate() {
            let (bytes, per_element) = match field.ty.element {
                Element::Scalar(scalar) => (scalar.size.into(), 1),
                Element::Complex(scalar) => (scalar.size.into(), 2),
                Element::Vector { size, .. } => (size.into(), 1),
                Element::Record(inner) => (self.analysis.verified.size(inner), 1),
                Element::Unknown => return None,
            };
            let start = origin.checked_add(record.observed.member_bits[member])?;
            for index in 0..field.ty.extent.count().saturating_mul(per_element) {
                *steps = steps.checked_sub(1)?;
                let bit_offset = start.checked_add(index.checked_mul(bytes * 8)?)?;
                match (field.ty.element, field.bit_width) {
                    (Element::Record(inner), _) => {
                        self.add_pieces(inner, bit_offset, pieces, steps)?
                    }
                    // A bit-field is never misaligned, and so its first bit stands for it.
                    (_, Some(_)) => {
                        pieces.push(Piece { bit_offset, bits: 1, class: RegisterClass::Integer })
                    }
                    _ => pieces.push(Piece {
                        bit_offset,
                        bits: bytes * 8,
                        class: class_of(record, member),
                    }),
                }
            }
        }
        Some(())
    }
}

fn class_of(record: &Record, member: usize) -> RegisterClass {
    let mut own = record.members[member]
        .ty
        .layers()
        .take_while(|layer| !matches!(layer, TypeExpr::Pointer(..)));
    let is_float = own.any(
        |layer| matches!(layer, TypeExpr::Builtin(builtin) if builtin.kind == BuiltinKind::Other),
    );
    match record.declaration.fields[member].ty.element {
        Element::Vector { .. } => RegisterClass::Vector,
        Element::Scalar(scalar) | Element::Complex(scalar) => match scalar.kind {
            ScalarKind::LongDouble if scalar.size > 8 => RegisterClass::LongFloat,
            ScalarKind::Pointer => RegisterClass::Integer,
            _ if is_float => RegisterClass::Float,
            _ => RegisterClass::Integer,
        },
        _ => RegisterClass::Integer,
    }
}
