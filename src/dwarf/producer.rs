//! Reads the compiler, its version and its layout flags from `DW_AT_producer`.

use gimli::{DwLang, constants as dw};

use crate::model::{Compiler, Dialect, Language};

pub fn language(code: DwLang) -> Language {
    // The numbers are C17, C23, C++17, C++20 and C++23.
    match code {
        dw::DW_LANG_C89
        | dw::DW_LANG_C
        | dw::DW_LANG_C99
        | dw::DW_LANG_C11
        | dw::DW_LANG_ObjC
        | DwLang(0x2c | 0x3e) => Language::C,
        dw::DW_LANG_C_plus_plus
        | dw::DW_LANG_C_plus_plus_03
        | dw::DW_LANG_C_plus_plus_11
        | dw::DW_LANG_C_plus_plus_14
        | dw::DW_LANG_ObjC_plus_plus
        | DwLang(0x2a | 0x2b | 0x3a) => Language::Cpp,
        dw::DW_LANG_Rust => Language::Rust,
        dw::DW_LANG_Go => Language::Go,
        _ => Language::Other,
    }
}

fn major_version(words: &str) -> Option<u16> {
    // Debian's MinGW calls itself `12-win32`.
    words.split(' ').find_map(|word| word.split_once(['.', '-'])?.0.parse().ok())
}

pub fn dialect(producer: &str, code: Option<DwLang>, dwarf_version: u16) -> Dialect {
    let is_gcc = producer.starts_with("GNU ");
    let compiler = if is_gcc { Compiler::Gcc } else { Compiler::Clang };
    // Zig calls its units C, and orders fields as it likes.
    let is_zig = producer.starts_with("zig ");
    let language = if is_zig { Language::Other } else { code.map_or(Language::C, language) };
    let mut dialect = Dialect::new(language, compiler);
    let (name, _) = producer.split_once(" -").unwrap_or((producer, ""));
    if let Some(version) = major_version(name) {
        dialect.version = version;
    } else if let Some((_, minor)) = name.split_once(" go1.").filter(|_| language == Language::Go) {
        let digits = minor.split(|next: char| !next.is_ascii_digit()).next();
        dialect.version = digits.and_then(|digits| digits.parse().ok()).unwrap_or(dialect.version);
    }
    if let Some(year) =
        name.strip_prefix("GNU C++").and_then(|rest| rest.get(..2)?.parse::<u16>().ok())
    {
        dialect.standard = year + if year > 90 { 1900 } else { 2000 };
    }
    let is_strict = dwarf_version < 5 && producer.contains("-gstrict-dwarf");
    dialect.records_alignment = !is_strict && dialect.version >= if is_gcc { 7 } else { 4 };
    dialect.records_defaulted = is_gcc && dialect.records_alignment;
    producer.split(' ').for_each(|flag| dialect.apply_flag(flag));
    dialect
}

/// A short name for the compiler, such as `GCC 12.2.0`. None for an assembler or a linker.
pub fn label(producer: &str) -> Option<String> {
    let version_after = |marker: &str| {
        let rest = producer.split_once(marker)?.1;
        let word =
            rest.split([' ', ';']).find(|word| word.starts_with(|c: char| c.is_ascii_digit()))?;
        Some(word.to_owned())
    };
    if producer.starts_with("GNU AS") || producer.starts_with("GNU GIMPLE") {
        return None;
    }
    let known =
        [("rustc version", "rustc"), ("clang version", "clang"), ("GNU ", "GCC"), (" go", "Go")];
    known.into_iter().find_map(|(marker, name)| Some(format!("{name} {}", version_after(marker)?)))
}

/// Says so if the compiler is newer than any that the rules were compared with.
pub fn unchecked_note(producer: &str) -> Option<String> {
    let (compiler, name, rest) = match producer.split_once("clang version ") {
        Some((_, rest)) => (Compiler::Clang, "clang", rest),
        None => (Compiler::Gcc, "gcc", producer.strip_prefix("GNU C")?),
    };
    let (version, newest) = (major_version(rest)?, compiler.newest_checked()?);
    (version > newest).then(|| {
        format!(
            "{name} {version} is newer than any that the rules were checked against, so those of \
             {name} {newest} stand in for its own, unchecked (`padscan conform --cc` checks them)"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::BitFieldLayout;

    #[test]
    fn gcc_states_its_standard_and_flags() {
        let producer = "GNU C++20 12.2.0 -mtune=generic -g -fpack-struct=4 -mms-bitfields";
        let read = dialect(producer, Some(dw::DW_LANG_C_plus_plus_14), 5);
        assert_eq!((read.compiler, read.version, read.standard), (Compiler::Gcc, 12, 2020));
        assert_eq!(read.default_pack, Some(4));
        assert_eq!(read.bit_field_layout, Some(BitFieldLayout::Microsoft));
        assert_eq!(label(producer).as_deref(), Some("GCC 12.2.0"));
    }

    #[test]
    fn an_abi_version_stands_for_the_gcc_that_brought_it() {
        for (flag, version) in [(0, 16), (21, 16), (20, 15), (17, 12), (16, 11), (2, 11)] {
            let producer = format!("GNU C++20 16.2.0 -fabi-version={flag}");
            assert_eq!(dialect(&producer, None, 5).abi_version(), version);
        }
    }

    #[test]
    fn only_a_compiler_newer_than_the_rules_gets_a_note() {
        for (producer, is_newer) in [
            ("GNU C++26 17.0.1 20270301 (experimental) -g", true),
            ("GNU C23 16.2.0 -g", false),
            ("Ubuntu clang version 24.0.0git (++20261201)", true),
            ("clang version 23.1.3", false),
            ("GNU AS 2.44", false),
            ("Intel(R) oneAPI DPC++/C++ Compiler 2025.0.4", false),
        ] {
            assert_eq!(unchecked_note(producer).is_some(), is_newer, "{producer}");
        }
    }

    #[test]
    fn rustc_is_not_taken_for_clang() {
        let producer = "clang LLVM (rustc version 1.95.0 (59807616e 2026-04-14))";
        assert_eq!(label(producer).as_deref(), Some("rustc 1.95.0"));
    }
}
