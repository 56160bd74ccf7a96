//! Evaluates DWARF location expressions against a frame's registers and the process's memory.

use gimli::{Encoding, EvaluationResult, Expression, Location, Piece, UnitRef, Value, ValueType};

use super::unit::Reader;
use crate::model::runtime::{ReadMemory, Storage};

/// Operations in one expression. Only a loop needs more.
const MAX_OPERATIONS: u32 = 10_000;
/// A variable that is kept in pieces is small, or it would be in memory.
const MAX_ASSEMBLED_BYTES: usize = 1 << 12;

/// Register values by DWARF number. A caller's frame knows only the registers that its callees
/// preserve.
pub type Registers = [Option<u64>; 32];

/// All that an expression may ask for.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub memory: &'a dyn ReadMemory,
    pub bias: u64,
    pub registers: &'a Registers,
    pub cfa: Option<u64>,
    pub frame_base: Option<u64>,
    /// The start of this thread's copy of the module's thread-locals.
    pub thread_block: Option<u64>,
}

impl<'a> Context<'a> {
    pub fn outside_frames(memory: &'a dyn ReadMemory, bias: u64) -> Self {
        let registers = &[None; 32];
        Self { memory, bias, registers, cfa: None, frame_base: None, thread_block: None }
    }

    pub fn register(&self, register: gimli::Register) -> Option<u64> {
        *self.registers.get(usize::from(register.0))?
    }

    /// Where a variable is. None if it is optimised out.
    pub fn locate(&self, expression: Expression<Reader>, unit: UnitRef<Reader>) -> Option<Storage> {
        let pieces = self.evaluate(expression, unit.encoding(), Some(unit), None)?;
        if let [Piece { size_in_bits: None, location: Location::Address { address }, .. }] =
            pieces[..]
        {
            return Some(Storage::At(address));
        }
        let mut bytes = Vec::new();
        for piece in pieces {
            let length = piece.size_in_bits.map_or(8, |bits| bits.div_ceil(8));
            let end = bytes.len().checked_add(length as usize)?;
            if end > MAX_ASSEMBLED_BYTES {
                return None;
            }
            if let Location::Address { address } = piece.location {
                bytes.extend(self.memory.bytes(address, length).unwrap_or_default());
            } else if let Some(value) = self.value_of(&piece) {
                bytes.extend(value.to_le_bytes());
            }
            bytes.resize(end, 0);
        }
        bytes.iter().any(|&byte| byte != 0).then_some(Storage::Assembled(bytes))
    }

    /// The number that an expression gives, as for a frame base or a saved register's place.
    pub fn number(
        &self,
        expression: Expression<Reader>,
        encoding: Encoding,
        initial: Option<u64>,
    ) -> Option<u64> {
        self.value_of(self.evaluate(expression, encoding, None, initial)?.first()?)
    }

    fn value_of(&self, piece: &Piece<Reader>) -> Option<u64> {
        match piece.location {
            Location::Address { address } => Some(address),
            Location::Register { register } => self.register(register),
            Location::Value { value } => value.to_u64(u64::MAX).ok(),
            _ => None,
        }
    }

    /// What cannot be known reads as zero, so that the other pieces of a variable are still found.
    fn evaluate<'d>(
        &self,
        expression: Expression<Reader<'d>>,
        encoding: Encoding,
        unit: Option<UnitRef<Reader>>,
        initial: Option<u64>,
    ) -> Option<Vec<Piece<Reader<'d>>>> {
        let mut evaluation = expression.evaluation(encoding);
        evaluation.set_max_iterations(MAX_OPERATIONS);
        if let Some(initial) = initial {
            evaluation.set_initial_value(initial);
        }
        let or_zero = |value: Option<u64>| Value::Generic(value.unwrap_or(0));
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => return Some(evaluation.result()),
                EvaluationResult::RequiresMemory { address, size, .. } => evaluation
                    .resume_with_memory(or_zero(self.memory.integer(address, size.into()))),
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(or_zero(self.register(register)))
                }
                EvaluationResult::RequiresFrameBase => {
                    evaluation.resume_with_frame_base(self.frame_base?)
                }
                EvaluationResult::RequiresCallFrameCfa => {
                    evaluation.resume_with_call_frame_cfa(self.cfa?)
                }
                EvaluationResult::RequiresTls(offset) => {
                    evaluation.resume_with_tls(self.thread_block?.wrapping_add(offset))
                }
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address.wrapping_add(self.bias))
                }
                EvaluationResult::RequiresIndexedAddress { index, relocate } => {
                    let bias = if relocate { self.bias } else { 0 };
                    let address = unit?.address(index).ok()?.wrapping_add(bias);
                    evaluation.resume_with_indexed_address(address)
                }
                EvaluationResult::RequiresEntryValue(_) => {
                    evaluation.resume_with_entry_value(or_zero(None))
                }
                EvaluationResult::RequiresParameterRef(_) => {
                    evaluation.resume_with_parameter_ref(0)
                }
                EvaluationResult::RequiresBaseType(_) => {
                    evaluation.resume_with_base_type(ValueType::Generic)
                }
                _ => return None,
            };
        }
    }
}
