//! Reads the offsets of Objective-C instance variables, which Apple's runtime keeps in symbols.

use object::{Object, ObjectSection, ObjectSymbol};

use super::opened::Image;

/// Each `Class.variable` with its offset in bytes, as the compiler laid it out.
pub fn instance_variable_offsets(image: &Image) -> Vec<(String, u64)> {
    let (Ok(data), Ok(symbols)) =
        (object::File::parse(&*image.data), object::File::parse(&*image.symbols))
    else {
        return Vec::new();
    };
    let read = |symbol: object::Symbol| {
        let name = symbol.name().ok()?.strip_prefix("_OBJC_IVAR_$_")?;
        symbol.section_index()?;
        // The variable is an `int` or a `long`, and all of Apple's targets are little-endian.
        let bytes =
            data.sections().find_map(|section| section.data_range(symbol.address(), 4).ok()?)?;
        Some((name.to_owned(), u32::from_le_bytes(bytes.try_into().ok()?).into()))
    };
    // A dSYM alone has the symbols, and none of the bytes.
    let has_bytes = |section: object::Section| {
        section.name() == Ok("__objc_const")
            && section.file_range().is_some_and(|(start, _)| start > 0)
    };
    if data.sections().any(has_bytes) {
        symbols.symbols().filter_map(read).collect()
    } else {
        Vec::new()
    }
}
