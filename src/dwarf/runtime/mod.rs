//! Finds the variables and the vtables of a stopped process.
//!
//! A [`Probe`] first learns what it can without DWARF: `unwind` finds every thread's frames, and
//! `vtables` lists the vtables' symbols. The reader's walk then shows it each unit. `roots` picks
//! the unit's variables, `location` works out where they are, and the reader's own decoder gives
//! their types.

mod goroutines;
mod location;
mod roots;
mod thread_locals;
mod unit;
mod unwind;
mod vtables;

use std::ops::Range;

use foldhash::HashMap;
use object::{Object, ObjectSymbol};

use crate::input::Bytes;
use crate::model::runtime::{Machine, ReadMemory, Thread};
use thread_locals::ThreadBlock;
use unwind::{Frame, Unwinder};
use vtables::ClassVtable;

/// An executable or a shared library, as a process has loaded it.
pub struct Module {
    pub image: Bytes,
    /// What the process adds to the file's addresses.
    pub bias: u64,
    pub addresses: Range<u64>,
    /// The file with its debug info and its full symbol table, which may be `image` itself. None if
    /// the module has no debug info, or none that is wanted.
    pub debug_file: Option<Bytes>,
}

impl Module {
    /// The address of a symbol in the process.
    fn address_of(&self, name: &str) -> Option<u64> {
        let find = |bytes: &Bytes| {
            let file = object::File::parse(&**bytes).ok()?;
            let mut symbols = file.dynamic_symbols().chain(file.symbols());
            let symbol =
                symbols.find(|symbol| symbol.is_definition() && symbol.name() == Ok(name))?;
            Some(symbol.address().wrapping_add(self.bias))
        };
        self.debug_file.iter().chain([&self.image]).find_map(find)
    }
}

/// A process that stands still.
pub struct Process<'a> {
    pub machine: Machine,
    /// The executable comes first.
    pub modules: &'a [Module],
    pub threads: &'a [Thread],
    pub memory: &'a (dyn ReadMemory + Sync),
}

pub struct Probe<'a> {
    process: &'a Process<'a>,
    /// The process, and then its stacks at other moments.
    moments: &'a [Process<'a>],
    /// The frames of all threads, sorted by `pc`.
    frames: Vec<NumberedFrame>,
    vtables: Vec<ClassVtable>,
    /// The addresses of the functions that those vtables list, sorted.
    methods: Vec<u64>,
    pub damage: Option<String>,
}

struct NumberedFrame {
    moment: usize,
    /// As `Place::Local` uses it.
    number: usize,
    frame: Frame,
}

/// A probe for the units of one module.
pub struct ModuleProbe<'a> {
    probe: &'a Probe<'a>,
    bias: u64,
    /// Where each thread keeps the module's thread-locals.
    thread_blocks: Vec<u64>,
    /// The offset of each thread-local in those blocks, by its symbol.
    thread_symbols: HashMap<&'a [u8], u64>,
    /// Where a Go module's descriptors of its types start.
    go_descriptors: Option<u64>,
}

impl<'a> Probe<'a> {
    pub fn new(moments: &'a [Process<'a>]) -> Self {
        let process = &moments[0];
        let goroutines = goroutines::parked(process);
        let unwinder = Unwinder::new(process, goroutines.is_some());
        let mut stacks: Vec<_> =
            process.threads.iter().map(|thread| unwinder.stack(process, thread)).collect();
        // Go switches between stacks, so a thread's frames never lead to its first one.
        let cut_short =
            stacks.iter().filter(|stack| !stack.is_whole && goroutines.is_none()).count();
        let damage = (cut_short > 0).then(|| {
            format!(
                "the stacks of {cut_short} of {} threads could not be unwound to the end, so what \
                 only their outer frames reach may be untyped",
                stacks.len()
            )
        });
        stacks.extend(goroutines.iter().flatten().map(|parked| unwinder.stack(process, parked)));
        let unwinder = &unwinder;
        let others = moments.iter().enumerate().skip(1).flat_map(|(moment, then)| {
            then.threads.iter().map(move |thread| (moment, unwinder.stack(then, thread)))
        });
        // An outer frame is likelier to own what an inner one borrows, so it comes first.
        let frames =
            stacks.into_iter().map(|stack| (0, stack)).chain(others).flat_map(|(moment, stack)| {
                stack.frames.into_iter().rev().map(move |frame| (moment, frame))
            });
        let numbered = |(number, (moment, frame))| NumberedFrame { moment, number, frame };
        let mut frames: Vec<_> = frames.enumerate().map(numbered).collect();
        frames.sort_by_key(|numbered| numbered.frame.pc);
        let vtables = vtables::of_classes(process);
        let mut methods: Vec<u64> =
            vtables.iter().flat_map(|vtable| vtable.functions(process)).collect();
        methods.sort_unstable();
        methods.dedup();
        Self { process, moments, frames, vtables, methods, damage }
    }

    pub fn of_module(&self, position: usize) -> ModuleProbe<'_> {
        let (process, module) = (self.process, &self.process.modules[position]);
        let block = ThreadBlock::of(process, position);
        let start = |thread| block.as_ref()?.start(process, thread);
        ModuleProbe {
            probe: self,
            bias: module.bias,
            go_descriptors: module.address_of("runtime.types"),
            thread_blocks: process.threads.iter().filter_map(start).collect(),
            thread_symbols: thread_locals::symbols(module).unwrap_or_default(),
        }
    }
}
