//! The variables from which a search of the heap starts: globals, thread-locals and locals.

use foldhash::{HashMap, HashSet};
use gimli::{AttributeValue, Expression, constants as dw};
use object::{Object, ObjectSymbol, SymbolKind};

use super::Process;
use super::index::has_static_storage;
use super::location::Context;
use super::sections::{Reader, Sections, text};
use super::thread_locals::ThreadBlock;
use super::types::TypeReader;
use super::units::Die;
use super::unwind::{Frame, Unwinder};
use crate::model::runtime::{Root, Storage};

/// Globals and statics, and each thread's copy of every thread-local.
pub fn globals(process: &Process, reader: &mut TypeReader) -> Vec<Root> {
    let mut thread_blocks = HashMap::default();
    let (mut roots, mut seen) = (Vec::new(), HashSet::default());
    for variable in reader.index.variables.iter().filter_map(|&at| reader.units.die(at)) {
        let (module, unit) = (variable.owner().module, variable.owner().view());
        let Some(expression) = location_at(&variable, 0) else { continue };
        let context = Context::outside_frames(process.memory, process.modules[module].bias);
        let mut places = Vec::from_iter(context.locate(expression, unit));
        if places.is_empty()
            && let Some(block) =
                thread_blocks.entry(module).or_insert_with(|| ThreadBlock::of(process, module))
        {
            let starts = process.threads.iter().map(|thread| block.start(process, thread));
            let locate =
                |thread_block| Context { thread_block, ..context }.locate(expression, unit);
            places.extend(starts.filter_map(locate));
        }
        let ty = reader.type_of(variable.inherited_type());
        for storage in places {
            // Each unit that uses an inline variable describes it.
            if !matches!(storage, Storage::At(address) if !seen.insert((address, ty))) {
                roots.push(Root { name: variable.inherited_name(), ty, storage, is_local: false });
            }
        }
    }
    roots
}

/// Compilers for AArch64 give a thread-local no location, but its symbol has its offset.
pub fn thread_locals_by_symbol(
    process: &Process,
    sections: &Sections,
    reader: &mut TypeReader,
) -> Option<Vec<Root>> {
    let (units, module) = (reader.units, sections.module);
    let (block, file) =
        (ThreadBlock::of(process, module)?, object::File::parse(&*sections.file).ok()?);
    let symbols =
        file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Tls && !symbol.is_undefined());
    let mut offsets: HashMap<_, _> =
        symbols.filter_map(|symbol| Some((symbol.name().ok()?, symbol.address()))).collect();
    let in_module = reader.index.unplaced.iter().filter(|at| units.all[at.unit].module == module);
    let mut roots = Vec::new();
    for variable in in_module.filter_map(|&at| units.die(at)) {
        let linkage_name = variable.with_origins().find_map(|die| {
            die.owner().view().attr_string(die.entry.attr_value(dw::DW_AT_linkage_name)?).ok()
        });
        let name = variable.inherited_name();
        // gcc leaves out the linkage name of a static variable in C++.
        let spellings =
            [linkage_name.map_or(name.clone(), text), format!("_ZL{}{name}", name.len())];
        let Some(offset) = spellings.iter().find_map(|spelling| offsets.remove(spelling.as_str()))
        else {
            continue;
        };
        let ty = reader.type_of(variable.inherited_type());
        for start in process.threads.iter().filter_map(|thread| block.start(process, thread)) {
            let storage = Storage::At(start.wrapping_add(offset));
            roots.push(Root { name: name.clone(), ty, storage, is_local: false });
        }
    }
    Some(roots)
}

/// The parameters and variables that are in scope in each frame of each thread.
pub fn locals(process: &Process, reader: &mut TypeReader, damage: &mut Vec<String>) -> Vec<Root> {
    let unwinder = Unwinder::new(process);
    let (mut roots, mut cut_short) = (Vec::new(), 0);
    for thread in process.threads {
        let stack = unwinder.stack(thread);
        cut_short += usize::from(!stack.is_whole);
        // An outer frame is likelier to own what an inner one borrows.
        for frame in stack.frames.iter().rev() {
            roots.extend(locals_of_frame(process, frame, reader).unwrap_or_default());
        }
    }
    if cut_short > 0 {
        let threads = process.threads.len();
        damage.push(format!(
            "the stacks of {cut_short} of {threads} threads could not be unwound to the end, so \
             what only their outer frames reach may be untyped"
        ));
    }
    roots
}

fn locals_of_frame(process: &Process, frame: &Frame, reader: &mut TypeReader) -> Option<Vec<Root>> {
    let module = frame.module?;
    let bias = process.modules[module].bias;
    let pc = frame.pc.wrapping_sub(bias);
    let function = reader.units.die(reader.index.function_at(module, pc)?)?;
    let unit = function.owner().view();
    let mut context = Context::outside_frames(process.memory, bias);
    (context.registers, context.cfa) = (&frame.registers, frame.cfa);
    let frame_base = function.entry.attr_value(dw::DW_AT_frame_base);
    let frame_base = frame_base.and_then(|value| value.exprloc_value());
    context.frame_base = frame_base.and_then(|base| context.number(base, unit.encoding(), None));

    let (mut roots, mut scopes) = (Vec::new(), vec![function]);
    while let Some(scope) = scopes.pop() {
        for child in scope.children(&[
            dw::DW_TAG_variable,
            dw::DW_TAG_formal_parameter,
            dw::DW_TAG_lexical_block,
            dw::DW_TAG_inlined_subroutine,
            dw::DW_TAG_GNU_formal_parameter_pack,
        ]) {
            if !matches!(child.tag(), dw::DW_TAG_variable | dw::DW_TAG_formal_parameter) {
                let is_pack = child.tag() == dw::DW_TAG_GNU_formal_parameter_pack;
                if is_pack || child.ranges().any(|range| (range.begin..range.end).contains(&pc)) {
                    scopes.push(child);
                }
            } else if !has_static_storage(&child)
                && let Some(expression) = location_at(&child, pc)
                && let Some(storage) = context.locate(expression, unit)
            {
                let ty = reader.type_of(child.inherited_type());
                roots.push(Root { name: child.inherited_name(), ty, storage, is_local: true });
            }
        }
    }
    Some(roots)
}

/// The expression that says where a variable is while the code at `pc` runs.
pub fn location_at<'d>(variable: &Die<'_, 'd>, pc: u64) -> Option<Expression<Reader<'d>>> {
    match variable.entry.attr_value(dw::DW_AT_location)? {
        AttributeValue::Exprloc(expression) => Some(expression),
        list => {
            let mut entries = variable.owner().view().attr_locations(list).ok()??;
            let mut entries = std::iter::from_fn(|| entries.next().ok()?);
            Some(entries.find(|entry| (entry.range.begin..entry.range.end).contains(&pc))?.data)
        }
    }
}
