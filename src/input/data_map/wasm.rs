//! The data segments of a linked WebAssembly module, which has no symbols for its data.

use wasmparser::{DataKind, KnownCustom, Name, Operator, Parser, Payload};

use super::{DataMap, Result};
use crate::input::bytes::Bytes;
use crate::model::statics::Section;

/// A segment does not say how its variables are aligned. No scalar or vector asks for more.
const MOST_ALIGNMENT: u64 = 16;

pub fn read(bytes: &Bytes) -> Result<DataMap> {
    let (mut segments, mut names, mut code_bytes) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::CodeSectionStart { size, .. } => code_bytes = size.into(),
            Payload::DataSection(section) => {
                segments = section.into_iter().collect::<std::result::Result<_, _>>()?;
            }
            Payload::CustomSection(section) => {
                let KnownCustom::Name(subsections) = section.as_known() else { continue };
                for subsection in subsections {
                    if let Name::Data(of_segments) = subsection? {
                        names = of_segments.into_iter().collect::<std::result::Result<_, _>>()?;
                    }
                }
            }
            _ => {}
        }
    }

    let (mut map, mut has_unplaced_data) = (DataMap::default(), false);
    for (segment, index) in segments.iter().zip(0..) {
        let name = names.iter().find(|naming| naming.index == index);
        let name = name.map_or(".data", |naming| naming.name);
        let is_thread_local = name == ".tdata";
        let address = match &segment.kind {
            DataKind::Active { offset_expr, .. } => {
                match offset_expr.get_operators_reader().read()? {
                    Operator::I32Const { value } => (value as u32).into(),
                    Operator::I64Const { value } => value as u64,
                    // The one segment of a shared library starts at the library's base.
                    _ => 0,
                }
            }
            DataKind::Passive if is_thread_local => 0,
            // In a module with threads, only its start-up code knows where a segment goes.
            DataKind::Passive => {
                has_unplaced_data = true;
                continue;
            }
        };
        map.thread_base = map.thread_base.or(is_thread_local.then_some(address));
        map.contents.push(bytes.share(segment.data));
        map.sections.push(Section {
            name: name.to_owned(),
            address,
            size: segment.data.len() as u64,
            align: MOST_ALIGNMENT,
            file_bytes: segment.data.len() as u64,
            is_writable: name != ".rodata",
            is_executable: false,
            is_thread_local,
        });
    }
    let shared = map.sections.iter().filter(|section| !section.is_thread_local);
    let implied = Section {
        name: if has_unplaced_data { "(memory)" } else { ".bss" }.to_owned(),
        address: shared.map(Section::end).max().unwrap_or(0),
        align: MOST_ALIGNMENT,
        is_writable: true,
        ..Section::default()
    };
    let code = Section { file_bytes: code_bytes, is_executable: true, ..Section::default() };
    map.sections.extend([code, implied]);
    map.ends_in_implied_section = true;
    Ok(map)
}
