//! Finds a thread's frames, from the call frame information of each module.

use foldhash::HashSet;
use gimli::{
    BaseAddresses, CfaRule, DebugFrame, EhFrame, EhFrameHdr, FrameDescriptionEntry, LittleEndian,
    RegisterRule, UnwindContext, UnwindSection, Vendor,
};
use object::{Object, ObjectSection};

use super::location::{Context, Registers};
use super::unit::Reader;
use super::{Module, Process};
use crate::model::runtime::{Machine, ReadMemory, Thread};

/// Deeper frames are not searched.
const MAX_FRAMES: usize = 100_000;
/// A stack that cannot be unwound is searched this far.
const MAX_SCANNED_WORDS: usize = 1 << 20;
/// AArch64 may sign a return address in the bits above these.
const ADDRESS_BITS: u64 = (1 << 48) - 1;

pub struct Frame {
    /// An address inside the instruction that is running: for a caller, inside its call.
    pub pc: u64,
    pub registers: Registers,
    /// The canonical frame address, which is the caller's stack pointer.
    pub cfa: Option<u64>,
}

pub struct Stack {
    /// The innermost comes first.
    pub frames: Vec<Frame>,
    /// The last frame is the thread's first, and not merely the last that could be found.
    pub is_whole: bool,
}

struct Caller {
    /// None above the thread's first frame.
    pc: Option<u64>,
    cfa: u64,
    registers: Registers,
}

/// One module's call frame information.
struct CallFrameInfo<'d> {
    bases: BaseAddresses,
    header: Option<gimli::ParsedEhFrameHdr<Reader<'d>>>,
    eh_frame: EhFrame<Reader<'d>>,
    debug_frame: DebugFrame<Reader<'d>>,
}

impl<'d> CallFrameInfo<'d> {
    fn new(module: &'d Module, machine: Machine) -> Option<Self> {
        let file = object::File::parse(&*module.image).ok()?;
        let section = |name| {
            let section = file.section_by_name(name)?;
            Some((section.address(), section.data().ok()?))
        };
        let (header_address, header) = section(".eh_frame_hdr").unwrap_or_default();
        let (address, eh_frame) = section(".eh_frame").unwrap_or_default();
        let (_, debug_frame) = section(".debug_frame").unwrap_or_default();
        let bases = BaseAddresses::default().set_eh_frame_hdr(header_address).set_eh_frame(address);
        let mut tables = Self {
            header: EhFrameHdr::new(header, LittleEndian).parse(&bases, 8).ok(),
            bases,
            eh_frame: EhFrame::new(eh_frame, LittleEndian),
            debug_frame: DebugFrame::new(debug_frame, LittleEndian),
        };
        tables.eh_frame.set_address_size(8);
        tables.debug_frame.set_address_size(8);
        if machine == Machine::Aarch64 {
            tables.eh_frame.set_vendor(Vendor::AArch64);
            tables.debug_frame.set_vendor(Vendor::AArch64);
        }
        Some(tables)
    }

    fn caller(&self, pc: u64, context: &Context) -> Option<Caller> {
        let (bases, address) = (&self.bases, pc.wrapping_sub(context.bias));
        let entry = match self.header.as_ref().and_then(|header| header.table()) {
            Some(table) => {
                table.fde_for_address(&self.eh_frame, bases, address, EhFrame::cie_from_offset)
            }
            None => self.eh_frame.fde_for_address(bases, address, EhFrame::cie_from_offset),
        };
        if let Ok(entry) = entry {
            return self.apply(&self.eh_frame, &entry, address, context);
        }
        let entry = self.debug_frame.fde_for_address(bases, address, DebugFrame::cie_from_offset);
        self.apply(&self.debug_frame, &entry.ok()?, address, context)
    }

    fn apply(
        &self,
        section: &impl UnwindSection<Reader<'d>>,
        entry: &FrameDescriptionEntry<Reader<'d>>,
        address: u64,
        context: &Context,
    ) -> Option<Caller> {
        let mut scratch = UnwindContext::new();
        let row =
            entry.unwind_info_for_address(section, &self.bases, &mut scratch, address).ok()?;
        let evaluate = |expression: &gimli::UnwindExpression<usize>, initial| {
            context.number(expression.get(section).ok()?, entry.cie().encoding(), initial)
        };
        let cfa = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                context.register(*register)?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(expression) => evaluate(expression, None)?,
        };
        let recover = |register| match row.register(register) {
            None | Some(RegisterRule::SameValue) => context.register(register),
            Some(RegisterRule::Offset(offset)) => {
                context.memory.word(cfa.wrapping_add_signed(offset))
            }
            Some(RegisterRule::ValOffset(offset)) => Some(cfa.wrapping_add_signed(offset)),
            Some(RegisterRule::Register(other)) => context.register(other),
            Some(RegisterRule::Expression(place)) => {
                context.memory.word(evaluate(&place, Some(cfa))?)
            }
            Some(RegisterRule::ValExpression(value)) => evaluate(&value, Some(cfa)),
            Some(_) => None,
        };
        let return_address = entry.cie().return_address_register();
        let pc = match row.register(return_address) {
            Some(RegisterRule::Undefined) => None,
            _ => Some(recover(return_address)? & ADDRESS_BITS).filter(|&pc| pc != 0),
        };
        // A signal interrupts the instruction at `pc`, and a call returns to the one after it.
        let back = u64::from(!entry.is_signal_trampoline());
        let registers = std::array::from_fn(|number| recover(gimli::Register(number as u16)));
        Some(Caller { pc: pc.map(|pc| pc - back), cfa, registers })
    }
}

pub struct Unwinder<'a> {
    process: &'a Process<'a>,
    /// Parallel to the process's modules.
    tables: Vec<Option<CallFrameInfo<'a>>>,
    /// Goroutines' stacks lie side by side, so a search of one would run into the next.
    is_go: bool,
}

impl<'a> Unwinder<'a> {
    pub fn new(process: &'a Process<'a>, is_go: bool) -> Self {
        let tables =
            process.modules.iter().map(|module| CallFrameInfo::new(module, process.machine));
        Self { process, tables: tables.collect(), is_go }
    }

    /// `moment` is the process at the time when the thread had these registers.
    pub fn stack(&self, moment: &Process, thread: &Thread) -> Stack {
        let (mut frames, memory) = (Vec::new(), moment.memory);
        let is_whole = self.unwind(memory, thread.pc, thread.registers.map(Some), &mut frames);
        if !is_whole && self.process.machine == Machine::X86_64 && !self.is_go {
            self.scan(memory, &mut frames);
        }
        Stack { frames, is_whole }
    }

    /// Adds the frame at `pc` and its callers. Returns whether the thread's first was reached.
    fn unwind(
        &self,
        memory: &dyn ReadMemory,
        mut pc: u64,
        mut registers: Registers,
        frames: &mut Vec<Frame>,
    ) -> bool {
        let Process { machine, modules, .. } = *self.process;
        while frames.len() < MAX_FRAMES {
            let module = self.module_at(pc);
            let bias = module.map_or(0, |module| modules[module].bias);
            let context =
                Context { registers: &registers, ..Context::outside_frames(memory, bias) };
            let tables = module.and_then(|module| self.tables[module].as_ref());
            let is_in_code =
                |caller: &Caller| caller.pc.is_some_and(|pc| self.module_at(pc).is_some());
            let caller = tables.and_then(|tables| tables.caller(pc, &context));
            let caller = caller.or_else(|| by_frame_pointer(machine, &context).filter(is_in_code));
            let cfa = caller.as_ref().map(|caller| caller.cfa);
            if frames.last().is_some_and(|last| (last.pc, last.cfa) == (pc, cfa)) {
                break;
            }
            frames.push(Frame { pc, registers, cfa });
            let Some(caller) = caller else { break };
            let Some(caller_pc) = caller.pc else { return true };
            (pc, registers) = (caller_pc, caller.registers);
            registers[machine.stack_pointer()] = cfa;
        }
        false
    }

    fn module_at(&self, pc: u64) -> Option<usize> {
        self.process.modules.iter().position(|module| module.addresses.contains(&pc))
    }

    /// Finds the frames above a frame of a missing library, by treating every word that looks like
    /// a return address as a return address. Some words are left from calls that have returned, so
    /// these frames may be stale.
    fn scan(&self, memory: &dyn ReadMemory, frames: &mut Vec<Frame>) {
        let machine = self.process.machine;
        let (stack, base) = (machine.stack_pointer(), machine.frame_pointer());
        let Some(last) = frames.last().map(|frame| frame.registers) else { return };
        let slots =
            (last[stack].unwrap_or(u64::MAX)..u64::MAX - 8).step_by(8).take(MAX_SCANNED_WORDS);
        let mut found = HashSet::default();
        for (slot, word) in slots.map_while(|slot| Some((slot, memory.word(slot)?))) {
            if self.follows_a_call(word) && !found.contains(&Some(slot + 8)) {
                let (mut registers, known) = ([None; 32], frames.len());
                (registers[stack], registers[base]) = (Some(slot + 8), last[base]);
                self.unwind(memory, word - 1, registers, frames);
                found.extend(frames[known..].iter().map(|frame| frame.registers[stack]));
            }
        }
    }

    /// x86-64 calls with `E8` and four bytes, or with `FF /2` and up to five more.
    fn follows_a_call(&self, address: u64) -> bool {
        let before = self
            .module_at(address)
            .and_then(|_| self.process.memory.bytes(address.checked_sub(7)?, 7));
        let is_indirect = |pair: &[u8]| pair[0] == 0xff && pair[1] >> 3 & 7 == 2;
        before.is_some_and(|code| code[2] == 0xe8 || code.windows(2).any(is_indirect))
    }
}

/// For code without tables, such as the kernel's vDSO. Both processors keep the caller's frame
/// pointer where their own points, and the return address after it.
fn by_frame_pointer(machine: Machine, context: &Context) -> Option<Caller> {
    let frame = context.registers[machine.frame_pointer()]?;
    if frame < context.registers[machine.stack_pointer()]? {
        return None;
    }
    let mut registers = [None; 32];
    registers[machine.frame_pointer()] = context.memory.word(frame);
    let pc = (context.memory.word(frame.checked_add(8)?)? & ADDRESS_BITS).checked_sub(1)?;
    Some(Caller { pc: Some(pc), cfa: frame.checked_add(16)?, registers })
}
