//! What a Go binary's own tables say: its source files, and the types that it uses as interfaces.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ObjectSymbol};

use super::bytes::Bytes;
use super::file_kind::source_name;

/// The linker keeps these only in a program that can call a method by reflection.
const METHOD_CALLERS: [&str; 4] = [
    "reflect.Value.Method",
    "reflect.Value.MethodByName",
    "reflect.(*rtype).Method",
    "reflect.(*rtype).MethodByName",
];
/// The first word of the line table from Go 1.18 on, and from Go 1.20 on.
const LINE_TABLE_MAGICS: [u64; 2] = [0xffff_fff0, 0xffff_fff1];
/// The position, among the words of the line table's header, of the offset of the file names.
const FILE_NAMES_WORD: usize = 5;

pub struct GoTables {
    /// The files that the binary has code from. Empty if it does not say.
    pub files: Vec<PathBuf>,
    /// The import path and the name of each type that has an itab, the table of an interface's methods.
    pub types_in_interfaces: Vec<(String, String)>,
    pub calls_methods_by_reflection: bool,
}

impl GoTables {
    /// A file without Go's symbols gives no files and no types, and is taken to use reflection.
    pub fn read(path: &Path) -> Self {
        let bytes = Bytes::map(path).unwrap_or_default();
        let mut tables = Self {
            files: Vec::new(),
            types_in_interfaces: Vec::new(),
            calls_methods_by_reflection: false,
        };
        let mut is_go = false;
        if let Ok(file) = object::File::parse(&*bytes) {
            for symbol in file.symbols() {
                let name = source_name(&file, symbol.name_bytes().unwrap_or_default());
                let name = str::from_utf8(name).unwrap_or_default();
                tables.calls_methods_by_reflection |= METHOD_CALLERS.contains(&name);
                tables.types_in_interfaces.extend(itab_type(name));
                if name == "runtime.pclntab" {
                    is_go = true;
                    tables.files = file_names(&file, &symbol).unwrap_or_default();
                }
            }
        }
        tables.calls_methods_by_reflection |= !is_go;
        tables
    }
}

/// An itab's symbol is `go:itab.*path/to/package.Type[arguments],interface`.
fn itab_type(symbol: &str) -> Option<(String, String)> {
    let pair = symbol.strip_prefix("go:itab.").or(symbol.strip_prefix("go.itab."))?;
    let (path, name) = pair.trim_start_matches('*').split([',', '[']).next()?.rsplit_once('.')?;
    Some((percent_encoding::percent_decode_str(path).decode_utf8().ok()?.into(), name.to_owned()))
}

fn file_names(file: &object::File, line_table: &object::Symbol) -> Option<Vec<PathBuf>> {
    let section = file.section_by_index(line_table.section_index()?).ok()?;
    let start = usize::try_from(line_table.address().checked_sub(section.address())?).ok()?;
    let table = section.data().ok()?.get(start..)?;
    let number = |at: usize, size: usize| {
        let (bytes, add) =
            (table.get(at..at + size)?.iter(), |sum: u64, &byte| sum << 8 | u64::from(byte));
        Some(if file.is_little_endian() { bytes.rev().fold(0, add) } else { bytes.fold(0, add) })
    };
    if !LINE_TABLE_MAGICS.contains(&number(0, 4)?) {
        return None;
    }
    let word_size = usize::from(*table.get(7)?);
    let word = |position: usize| usize::try_from(number(8 + position * word_size, word_size)?).ok();
    let names =
        table.get(word(FILE_NAMES_WORD)?..word(FILE_NAMES_WORD + 1)?)?.split(|&byte| byte == 0);
    Some(
        names
            .filter_map(|name| str::from_utf8(name).ok())
            .filter(|name| name.ends_with(".go"))
            .map(PathBuf::from)
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_itab_names_its_type() {
        for (symbol, path, name) in [
            ("go.itab.main.Job,fmt.Stringer", "main", "Job"),
            (
                "go:itab.*example.test/a%2ev2.List[main.Job],sort.Interface",
                "example.test/a.v2",
                "List",
            ),
        ] {
            assert_eq!(super::itab_type(symbol), Some((path.to_owned(), name.to_owned())));
        }
        assert_eq!(super::itab_type("main.main"), None);
    }
}
