//! A figure that a hint computes from a process's memory, in 64 bits that wrap around.

use crate::heap::process::Memory;
use crate::heap::shapes::Field;

/// What a formula is about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    /// The address of the object whose members it names.
    pub holder: u64,
    /// `self`: the pointer's value, or the address of an array.
    pub this: u64,
    /// `i`: the pointer's position in an array of them.
    pub index: u64,
}

pub type Operator = fn(u64, u64) -> Option<u64>;

#[derive(Clone, Debug)]
pub enum Formula {
    Number(u64),
    Holder,
    This,
    Index,
    Load { object: Box<Formula>, field: Field, is_signed: bool },
    Binary(Operator, Box<[Formula; 2]>),
}

impl Formula {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::binary(|left, right| Some(left.wrapping_add(right)), self, other)
    }

    /// None if it reads memory that is not there, divides by zero, or shifts by 64 bits or more.
    pub fn read(&self, memory: &Memory, frame: Frame) -> Option<u64> {
        Some(match self {
            Self::Number(number) => *number,
            Self::Holder => frame.holder,
            Self::This => frame.this,
            Self::Index => frame.index,
            Self::Load { object, field, is_signed } => {
                let bits = field.read(memory, object.read(memory, frame)?)?;
                if *is_signed && bits > field.mask >> 1 { bits | !field.mask } else { bits }
            }
            Self::Binary(operator, both) => {
                operator(both[0].read(memory, frame)?, both[1].read(memory, frame)?)?
            }
        })
    }

    pub fn reads_holder(&self) -> bool {
        match self {
            Self::Holder => true,
            Self::Number(_) | Self::This | Self::Index => false,
            Self::Load { object, .. } => object.reads_holder(),
            Self::Binary(_, both) => both.iter().any(Self::reads_holder),
        }
    }
}
