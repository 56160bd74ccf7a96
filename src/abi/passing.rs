//! How a function takes and returns a record by value.
//!
//! The answer tells two versions of a record apart. It does not name registers, which also depend
//! on the other parameters.

use std::fmt;

use itertools::Itertools;

use super::platform::Arch;
use super::target::Target;

/// A number, a pointer or a vector inside a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub bit_offset: u64,
    pub bits: u64,
    pub class: RegisterClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterClass {
    Integer,
    Float,
    /// `long double`, which x86-64 keeps on the x87 stack.
    LongFloat,
    Vector,
}

/// What the calling conventions ask about a record.
pub struct Value {
    pub size: u64,
    /// Copying its bytes does not copy it, or it must be destroyed.
    pub is_non_trivial: bool,
    /// It has a constructor, an assignment, a base or private data, which only MSVC minds.
    pub is_class_like: bool,
    /// Empty if it has more than [`Value::LARGEST_IN_REGISTERS`] bytes.
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Argument,
    Result,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Passing {
    /// The caller makes the object, and passes a hidden pointer to it.
    ByAddress,
    InMemory,
    InRegisters(Vec<RegisterClass>),
    /// Its bytes are passed as the target passes any others of that size.
    AsBytes,
}

impl fmt::Display for Passing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = |class: &RegisterClass| match class {
            RegisterClass::Integer => "integer",
            RegisterClass::Float | RegisterClass::Vector => "floating-point",
            RegisterClass::LongFloat => "long floating-point",
        };
        match self {
            Self::ByAddress => out.write_str("through a hidden pointer"),
            Self::InMemory => out.write_str("in memory"),
            Self::AsBytes => out.write_str("as plain bytes"),
            Self::InRegisters(classes) => {
                write!(out, "in registers ({})", classes.iter().map(name).join(", "))
            }
        }
    }
}

impl Value {
    /// Eight vectors on POWER.
    pub const LARGEST_IN_REGISTERS: u64 = 128;

    pub fn passing(&self, direction: Direction, target: &Target) -> Passing {
        let is_windows = target.is_msvc() || target.long < target.pointer;
        if self.is_non_trivial
            || (target.is_msvc() && direction == Direction::Result && self.is_class_like)
        {
            return Passing::ByAddress;
        }
        let in_registers = match target.arch {
            Arch::X86_64 | Arch::X32 if !is_windows => return self.by_eightbytes(direction),
            Arch::Aarch64 | Arch::Aarch64Ilp32 | Arch::Arm | Arch::ArmV7k => self.homogeneous(4),
            Arch::PowerPc64 => self.homogeneous(8),
            Arch::S390 | Arch::S390x | Arch::Wasm32 | Arch::Wasm64 => self.homogeneous(1),
            Arch::Riscv32 | Arch::Riscv64 | Arch::LoongArch32 | Arch::LoongArch64 => {
                self.member_by_member(2)
            }
            Arch::Mips64 | Arch::MipsN32 | Arch::Sparc64 => self.member_by_member(8),
            _ => None,
        };
        in_registers.map_or(Passing::AsBytes, Passing::InRegisters)
    }

    /// System V on x86-64 gives each eight bytes a register, and an integer among them decides which.
    fn by_eightbytes(&self, direction: Direction) -> Passing {
        let is_all = |class| {
            let fills = |piece: &Piece| piece.class == class && piece.bits == self.size * 8;
            !self.pieces.is_empty() && self.pieces.iter().all(fills)
        };
        if is_all(RegisterClass::Vector) {
            return Passing::InRegisters(vec![RegisterClass::Vector]);
        } else if is_all(RegisterClass::LongFloat) && direction == Direction::Result {
            return Passing::InRegisters(vec![RegisterClass::LongFloat]);
        }
        let needs_memory = |piece: &Piece| {
            let is_whole = piece.bits.is_power_of_two() && piece.bit_offset.is_multiple_of(8);
            piece.class == RegisterClass::LongFloat
                || (is_whole && !piece.bit_offset.is_multiple_of(piece.bits))
        };
        if self.size > 16 || self.pieces.iter().any(needs_memory) {
            return Passing::InMemory;
        }
        let class_of = |start: u64| {
            let overlaps = |piece: &&Piece| {
                piece.bit_offset < start + 64 && start < piece.bit_offset + piece.bits
            };
            let mut classes =
                self.pieces.iter().filter(overlaps).map(|piece| piece.class).peekable();
            classes.peek()?;
            let has_integer = classes.any(|class| class == RegisterClass::Integer);
            Some(if has_integer { RegisterClass::Integer } else { RegisterClass::Float })
        };
        Passing::InRegisters((0..self.size * 8).step_by(64).filter_map(class_of).collect())
    }

    /// A record of at most `most` equal floats or vectors takes one register for each.
    fn homogeneous(&self, most: u64) -> Option<Vec<RegisterClass>> {
        let first = self.pieces.first().filter(|piece| piece.class != RegisterClass::Integer)?;
        let count = (self.size * 8).checked_div(first.bits)?;
        let is_uniform =
            self.pieces.iter().all(|piece| (piece.class, piece.bits) == (first.class, first.bits));
        let is_filled = |at| self.pieces.iter().any(|piece| piece.bit_offset == at * first.bits);
        (is_uniform && count <= most && (0..count).all(is_filled))
            .then(|| vec![first.class; count as usize])
    }

    /// A record of at most `most` members, with a float among them, takes one register for each.
    fn member_by_member(&self, most: usize) -> Option<Vec<RegisterClass>> {
        let classes: Vec<_> = self.pieces.iter().map(|piece| piece.class).collect();
        let is_union = self.pieces.windows(2).any(|pair| pair[0].bit_offset == pair[1].bit_offset);
        (classes.len() <= most && !is_union && classes.contains(&RegisterClass::Float))
            .then_some(classes)
    }
}
