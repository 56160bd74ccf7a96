//! Recognises the DWARF sections that types need, under each container's names for them.

/// A file can hold up to three sets of DWARF sections. The first that has units is read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Set {
    Plain,
    Split,
    /// What gcc writes in an `-flto` object, before there is any code.
    Early,
}

/// The sections that tend to be largest come first, so that the rest inflate in parallel with them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Info,
    Strings,
    Types,
    Line,
    Abbrev,
    StringOffsets,
    LineStrings,
    Addresses,
    UnitIndex,
    TypeIndex,
}

#[derive(Clone, Copy)]
pub struct SectionName {
    pub set: Set,
    pub content: Content,
}

const PREFIXES: [&str; 4] = [".debug_", ".zdebug_", "__debug_", "__zdebug_"];

impl SectionName {
    pub fn parse(name: &str) -> Option<Self> {
        let (set, name) = match (name.strip_prefix(".gnu.debuglto_"), name.strip_suffix(".dwo")) {
            (Some(name), _) => (Set::Early, name),
            (_, Some(name)) => (Set::Split, name),
            _ if name.ends_with("u_index") => (Set::Split, name),
            _ => (Set::Plain, name),
        };
        let stem = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix))?;
        let content = match stem {
            "info" => Content::Info,
            "str" => Content::Strings,
            "types" => Content::Types,
            "line" => Content::Line,
            "abbrev" => Content::Abbrev,
            // Mach-O cuts names at 16 bytes.
            "str_offsets" | "str_offs" => Content::StringOffsets,
            "line_str" => Content::LineStrings,
            "addr" => Content::Addresses,
            "cu_index" => Content::UnitIndex,
            "tu_index" => Content::TypeIndex,
            _ => return None,
        };
        Some(Self { set, content })
    }
}
