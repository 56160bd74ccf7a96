//! A stopped process, and what the debug info says about the addresses in it.

use std::ops::Range;

use super::TypeExpr;

/// Something in a process's memory whose type the debug info gives.
#[derive(Clone, Debug)]
pub struct Located {
    /// Empty unless it is a variable.
    pub name: String,
    pub ty: TypeExpr,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Place {
    /// A global or static variable, or one thread's copy of a thread-local.
    Static(Storage),
    /// A variable that is in scope in a frame. Frames are numbered thread by thread, and in each
    /// thread from the outermost.
    Local { frame: usize, storage: Storage },
    /// A local that was in scope in another sample of the process, by that sample's position.
    Remembered { moment: usize, storage: Storage },
    /// The vtable of a C++ class or of a Rust `dyn` value. The type is that of the object.
    Vtable(Range<u64>),
    /// A function that a vtable lists. The type is that of `this`.
    Method(u64),
}

#[derive(Clone, Debug)]
pub enum Storage {
    At(u64),
    /// Put together from registers and stack slots, with zeros for what is optimised out.
    Assembled(Vec<u8>),
}

/// The processors whose processes can be read. Both are little-endian, with 64-bit pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Machine {
    #[default]
    X86_64,
    Aarch64,
}

impl Machine {
    /// The DWARF number of the stack pointer.
    pub fn stack_pointer(self) -> usize {
        match self {
            Self::X86_64 => 7,
            Self::Aarch64 => 31,
        }
    }

    /// The bytes that Rust's hash tables compare at once.
    pub fn simd_group_bytes(self) -> u64 {
        match self {
            Self::X86_64 => 16,
            Self::Aarch64 => 8,
        }
    }

    /// The DWARF number of the frame pointer.
    pub fn frame_pointer(self) -> usize {
        match self {
            Self::X86_64 => 6,
            Self::Aarch64 => 29,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub pc: u64,
    /// The general registers, by their DWARF numbers.
    pub registers: [u64; 32],
    pub thread_pointer: u64,
}

pub trait ReadMemory {
    /// None unless all of them are there.
    fn bytes(&self, address: u64, length: u64) -> Option<&[u8]>;

    fn word(&self, address: u64) -> Option<u64> {
        Some(u64::from_le_bytes(*self.bytes(address, 8)?.first_chunk()?))
    }

    /// An unsigned integer of `size` bytes, of which only the low eight are read.
    fn integer(&self, address: u64, size: u64) -> Option<u64> {
        let bytes = self.bytes(address, size.min(8))?;
        Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }
}
