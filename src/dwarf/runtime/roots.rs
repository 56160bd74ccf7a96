//! Picks out of one unit what a search of the heap starts from: its globals and thread-locals, the
//! locals of its running functions, and the types behind its vtables.

use std::ops::Range;

use gimli::{AttributeValue, Expression, Operation, UnitOffset, UnitRef, constants as dw};

use super::location::Context;
use super::unit::{CodeUnit, Reader};
use super::{ModuleProbe, NumberedFrame};
use crate::dwarf::decode::{Namer, text};
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, Root, View};
use crate::dwarf::raw::{Attr, Role};
use crate::model::Language;
use crate::model::runtime::{Located, Place, Storage};

type Entry<'d> = gimli::DebuggingInformationEntry<Reader<'d>>;

impl ModuleProbe<'_> {
    /// What the unit locates. After a fault, the list may be incomplete.
    pub(in crate::dwarf) fn read_unit(
        &self,
        view: View,
        root: &Root,
    ) -> (Vec<Located>, Result<()>) {
        let subjects = view.index.tables.subjects.iter().map(|&node| view.die(node));
        let subjects: Vec<Die> = subjects
            .filter(|die| matches!(die.abbrev.role, Role::Variable | Role::Function))
            .collect();
        let code = match (!subjects.is_empty()).then(|| CodeUnit::new(view, root)).transpose() {
            Ok(Some(code)) => code,
            nothing => return (Vec::new(), nothing.map(drop)),
        };
        let (unit, namer) = (code.get(), Namer::default());
        let mut search = RootFinder { module: self, view, unit, namer, found: Vec::new() };
        let is_go = subjects.first().is_some_and(|die| die.language() == Language::Go);
        let mut outcome = if is_go { search.add_go_types() } else { Ok(()) };
        for die in subjects {
            let is_function = die.abbrev.role == Role::Function;
            let added = if is_function { search.add_function(die) } else { search.add_static(die) };
            outcome = outcome.and(added);
        }
        (search.found, outcome)
    }
}

struct RootFinder<'a> {
    module: &'a ModuleProbe<'a>,
    view: View<'a>,
    unit: UnitRef<'a, Reader<'a>>,
    namer: Namer,
    found: Vec<Located>,
}

impl<'a> RootFinder<'a> {
    fn entry(&self, die: Die) -> Result<Entry<'a>> {
        Ok(self.unit.entry(UnitOffset(die.node().offset as usize))?)
    }

    fn context(&self) -> Context<'a> {
        Context::outside_frames(self.module.probe.process.memory, self.module.bias)
    }

    fn add(&mut self, name: &[u8], ty: Option<Die>, place: Place) -> Result<()> {
        let ty = self.namer.plain_type_expr(ty)?;
        self.found.push(Located { name: text(name), ty, place });
        Ok(())
    }

    fn add_variable(&mut self, variable: Die, place: Place) -> Result<()> {
        let name = variable.origin_with(Attr::Name)?.name()?;
        self.add(name, variable.origin_with(Attr::Type)?.ty()?, place)
    }

    /// Go's interfaces point to a descriptor of their value's type, as C++ objects point to a vtable.
    fn add_go_types(&mut self) -> Result<()> {
        const RUNTIME_TYPE: gimli::DwAt = gimli::DwAt(0x2904);
        let Some(descriptors) = self.module.go_descriptors else { return Ok(()) };
        for entry in self.children(&self.unit.entry(self.unit.header.root_offset())?)? {
            let stated = match entry.attr_value(RUNTIME_TYPE) {
                Some(AttributeValue::Addr(address)) => Some(address),
                other => other.and_then(|value| value.udata_value()),
            };
            let Some(stated @ 1..) = stated else { continue };
            // It is an offset from the first descriptor.
            let start = descriptors.wrapping_add(stated);
            if let Ok(position) = self.view.index.tables.find(entry.offset().0 as u64) {
                self.add(
                    b"",
                    Some(self.view.die(position)),
                    Place::Vtable(start..start.saturating_add(1)),
                )?;
            }
        }
        Ok(())
    }

    fn add_static(&mut self, variable: Die) -> Result<()> {
        for storage in self.static_storage(variable)? {
            // rustc describes a vtable as a variable whose type names the implementing type.
            if let (&Storage::At(start), Some(table)) = (&storage, variable.ty()?)
                && table.language() == Language::Rust
                && let Some(implementor) = table.reference(Attr::ContainingType)?
            {
                self.add(b"", Some(implementor), Place::Vtable(start..start.saturating_add(1)))?;
            }
            self.add_variable(variable, Place::Static(storage))?;
        }
        Ok(())
    }

    /// Where a global is, or each thread's copy of a thread-local.
    fn static_storage(&self, variable: Die) -> Result<Vec<Storage>> {
        let blocks = self.module.thread_blocks.iter();
        if !variable.abbrev.has(Attr::Location) {
            let offset = self.thread_offset_by_symbol(variable)?;
            let at = |block: &u64| Some(Storage::At(block.wrapping_add(offset?)));
            return Ok(blocks.filter_map(at).collect());
        }
        let Some(expression) = self.static_location(&self.entry(variable)?) else {
            return Ok(Vec::new());
        };
        let locate =
            |thread_block| Context { thread_block, ..self.context() }.locate(expression, self.unit);
        Ok(match locate(None) {
            Some(storage) => vec![storage],
            None => blocks.filter_map(|&block| locate(Some(block))).collect(),
        })
    }

    /// Compilers for AArch64 give a thread-local no location, but its symbol has its offset.
    fn thread_offset_by_symbol(&self, variable: Die) -> Result<Option<u64>> {
        let symbols = &self.module.thread_symbols;
        if symbols.is_empty() || variable.abbrev.has_any([Attr::ConstValue, Attr::Declaration]) {
            return Ok(None);
        }
        let name = variable.origin_with(Attr::Name)?.name()?;
        let symbol = variable.origin_with(Attr::LinkageName)?.text(Attr::LinkageName)?;
        // gcc leaves out the linkage name of a static variable in C++.
        let mangled = [format!("_ZL{}", name.len()).as_bytes(), name].concat();
        Ok(symbols.get(symbol.unwrap_or(name)).or(symbols.get(&mangled[..])).copied())
    }

    /// The variable's location if that is the same in every frame: an address or a thread's offset.
    fn static_location(&self, variable: &Entry<'a>) -> Option<Expression<Reader<'a>>> {
        let expression = variable.attr_value(dw::DW_AT_location)?.exprloc_value()?;
        let mut is_static = false;
        for operation in expression.operations(self.unit.encoding()).map_while(Result::ok) {
            match operation {
                Operation::Address { .. } | Operation::AddressIndex { .. } | Operation::TLS => {
                    is_static = true;
                }
                Operation::StackValue | Operation::FrameOffset { .. } => return None,
                _ => {}
            }
        }
        is_static.then_some(expression)
    }

    fn add_function(&mut self, function: Die) -> Result<()> {
        let (entry, probe) = (self.entry(function)?, self.module.probe);
        for code in self.code_of(&entry) {
            let first = probe.frames.partition_point(|one| one.frame.pc < code.start);
            let running = probe.frames[first..].iter().take_while(|one| one.frame.pc < code.end);
            for frame in running {
                self.add_locals(&entry, frame)?;
            }
            let first = probe.methods.partition_point(|&address| address < code.start);
            for &address in probe.methods[first..].iter().take_while(|&&at| at < code.end) {
                let mut children = self.children(&entry)?.into_iter();
                if let Some(this) = children.find(|own| own.tag() == dw::DW_TAG_formal_parameter) {
                    let ty = self.view.entry_at(this.offset().0)?.origin_with(Attr::Type)?.ty()?;
                    self.add(b"", ty, Place::Method(address))?;
                }
            }
        }
        Ok(())
    }

    /// Adds the parameters and variables that are in scope in one frame of `function`.
    fn add_locals(&mut self, function: &Entry<'a>, frame: &NumberedFrame) -> Result<()> {
        let &NumberedFrame { moment, number, ref frame } = frame;
        let (memory, registers) = (self.module.probe.moments[moment].memory, &frame.registers);
        let mut context = Context { memory, registers, cfa: frame.cfa, ..self.context() };
        let base = function.attr_value(dw::DW_AT_frame_base).and_then(|base| base.exprloc_value());
        context.frame_base = base.and_then(|base| context.number(base, self.unit.encoding(), None));
        let mut scopes = vec![function.clone()];
        while let Some(scope) = scopes.pop() {
            for child in self.children(&scope)? {
                match child.tag() {
                    dw::DW_TAG_variable | dw::DW_TAG_formal_parameter => {
                        let expression = self.local_location(&child, frame.pc);
                        if let Some(storage) =
                            expression.and_then(|at| context.locate(at, self.unit))
                        {
                            let variable = self.view.entry_at(child.offset().0)?;
                            let place = match moment.checked_sub(1) {
                                None => Place::Local { frame: number, storage },
                                Some(moment) => Place::Remembered { moment, storage },
                            };
                            self.add_variable(variable, place)?;
                        }
                    }
                    dw::DW_TAG_GNU_formal_parameter_pack => scopes.push(child),
                    dw::DW_TAG_lexical_block | dw::DW_TAG_inlined_subroutine
                        if self.code_of(&child).any(|code| code.contains(&frame.pc)) =>
                    {
                        scopes.push(child)
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The expression that says where a local is while the code at `pc` runs.
    fn local_location(&self, variable: &Entry<'a>, pc: u64) -> Option<Expression<Reader<'a>>> {
        match variable.attr_value(dw::DW_AT_location)? {
            AttributeValue::Exprloc(_) if self.static_location(variable).is_some() => None,
            AttributeValue::Exprloc(expression) => Some(expression),
            list => {
                let pc = pc.wrapping_sub(self.module.bias);
                let mut entries = self.unit.attr_locations(list).ok()??.map_while(Result::ok);
                Some(entries.find(|entry| (entry.range.begin..entry.range.end).contains(&pc))?.data)
            }
        }
    }

    /// The addresses of a function's or a block's code in the process.
    fn code_of(&self, entry: &Entry<'a>) -> impl Iterator<Item = Range<u64>> + use<'a> {
        let ranges = self.unit.die_ranges(entry).into_iter().flatten().map_while(Result::ok);
        let bias = self.module.bias;
        // The linker leaves a discarded function at address zero.
        let kept = ranges.filter(|range| range.begin != 0);
        kept.map(move |range| range.begin.wrapping_add(bias)..range.end.wrapping_add(bias))
    }

    fn children(&self, parent: &Entry) -> Result<Vec<Entry<'a>>> {
        let mut tree = self.unit.entries_tree(Some(parent.offset()))?;
        let (mut nodes, mut children) = (tree.root()?.children(), Vec::new());
        while let Some(node) = nodes.next()? {
            children.push(node.entry().clone());
        }
        Ok(children)
    }
}
